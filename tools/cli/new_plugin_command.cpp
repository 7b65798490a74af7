#include <algorithm>
#include <array>
#include <filesystem>

#include <fmt/core.h>
#include <re2/re2.h>

#include "engine/files/file.hpp"
#include "stages/builtin.hpp"
#include "tools/cli/commands.hpp"
#include "tracemill/built_in.hpp"
#include "tracemill/text.hpp"

namespace tracemill::embedded {
std::span<const EmbeddedFile> plugin_template();
}

namespace tracemill::cli {
namespace {

namespace fs = std::filesystem;

/// The name that the template's files use.
constexpr const char* template_name = "my_plugin";

bool is_taken(const std::string& name) {
  // CMake's own targets, and YAML's word for nothing.
  constexpr auto reserved = std::to_array<std::string_view>(
      {"all", "clean", "help", "install", "package", "test", "null"});
  Registry registry;
  register_builtin_stages(registry);
  return registry.find(name) != nullptr || std::ranges::find(reserved, name) != reserved.end();
}

/// It names the project, the library and the stage type.
std::string plugin_name(const fs::path& folder) {
  const fs::path normal = fs::absolute(folder).lexically_normal();
  std::string name = to_lower((normal / "").parent_path().filename().string());
  RE2::GlobalReplace(&name, RE2("[^a-z0-9]+", RE2::Latin1), "_");
  RE2::GlobalReplace(&name, "^[0-9_]+|_$", "");
  if (name.empty()) return template_name;
  return is_taken(name) ? name + "_plugin" : name;
}

std::string with_name(std::string_view text, const std::string& name) {
  std::string result(text);
  RE2::GlobalReplace(&result, template_name, name);
  return result;
}

}  // namespace

int new_plugin_command(const Words& words) {
  Arguments arguments("new-plugin DIR",
                      "Writes a plugin project with a stage, a test and a pipeline.",
                      {"tracemill new-plugin core_times"});
  if (!arguments.parse(words)) return 0;
  const fs::path folder = arguments.operands(1, 1).front();
  if (folder.empty()) throw UsageError("DIR is empty; name a folder for the project");
  const std::string name = plugin_name(folder);

  for (const EmbeddedFile& file : embedded::plugin_template()) {
    const fs::path path = folder / with_name(file.name, name);
    if (fs::exists(fs::symlink_status(path))) {
      throw UsageError(path.string() + " exists already; choose a new folder");
    }
  }
  engine::make_folders(folder);
  for (const EmbeddedFile& file : embedded::plugin_template()) {
    engine::File written(folder / with_name(file.name, name), engine::File::Mode::replace);
    written.write(with_name(file.content, name));
    written.close();
  }
  fmt::print("Wrote the plugin {} to {}. Its README.md says how to build, test and run it.\n", name,
             printable(folder.string()));
  return 0;
}

}  // namespace tracemill::cli
