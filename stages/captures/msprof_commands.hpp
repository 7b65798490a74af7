// The commands that turn a raw capture into an export.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tracemill::captures {

/// The attribute of a raw capture that holds the path of its PROF folder.
constexpr std::string_view prof_folder_attribute = "prof_folder";

using Command = std::vector<std::string>;

/// To be run in order.
std::vector<Command> msprof_commands(const std::string& program, const std::string& prof_folder);

/// As a user would type them.
std::string as_shell_text(const std::vector<Command>& commands);

}  // namespace tracemill::captures
