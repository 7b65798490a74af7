#include "tools/cli/sbatch.hpp"

#include <stdexcept>
#include <utility>

#define BOOST_PROCESS_USE_STD_FS
#include <boost/process/args.hpp>
#include <boost/process/child.hpp>
#include <boost/process/exe.hpp>
#include <boost/process/io.hpp>
#include <boost/process/search_path.hpp>
#include <fmt/core.h>

#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::cli {

namespace process = boost::process;

std::string shell_quoted(std::string_view word) {
  std::string quoted = "'";
  for (const char character : word) {
    quoted += character == '\'' ? std::string(R"('\'')") : std::string(1, character);
  }
  return quoted + "'";
}

std::string shell_quoted(const Words& words) {
  Words quoted;
  for (const std::string& word : words) quoted.push_back(shell_quoted(word));
  return join(quoted, " ");
}

std::string as_log_pattern(std::string_view folder) {
  // Slurm expands no % in a pattern that has a backslash.
  const char special = contains(folder, "\\") ? '\\' : '%';
  std::string pattern;
  for (const char character : folder) pattern.append(character == special ? 2 : 1, character);
  return pattern;
}

int sbatch(const Words& arguments, const std::function<void(const std::string& job)>& on_queued) {
  const std::string program = process::search_path("sbatch");
  if (program.empty()) {
    throw std::runtime_error(
        "sbatch is not on the PATH; without Slurm, use `run --shard I/N` and then `merge`");
  }
  Words words = {"--parsable"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  process::ipstream output;
  process::child child(process::exe = program, process::args = words, process::std_out > output);

  bool queued = false;
  for (std::string line; std::getline(output, line);) {
    // "JOB" or "JOB;CLUSTER". A site's wrapper may print other lines.
    const std::string job = line.substr(0, line.find(';'));
    if (parse_integer(job) && !std::exchange(queued, true)) on_queued(job);
  }
  child.wait();
  if (!queued) {
    throw std::runtime_error(
        fmt::format("sbatch queued no job, and exited with status {}", child.exit_code()));
  }
  return child.exit_code();
}

}  // namespace tracemill::cli
