// Talking to Slurm's sbatch.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "tools/cli/arguments.hpp"

namespace tracemill::cli {

/// As a shell reads it back into the same word, whatever it holds.
std::string shell_quoted(std::string_view word);
std::string shell_quoted(const Words& words);

/// A folder's path as part of the file name pattern of --output.
std::string as_log_pattern(std::string_view folder);

/// Runs sbatch and returns its exit status, which with --wait is the job's. `on_queued` gets the
/// job's id as soon as it has one. Throws if sbatch is missing or queues nothing.
int sbatch(const Words& arguments, const std::function<void(const std::string& job)>& on_queued);

}  // namespace tracemill::cli
