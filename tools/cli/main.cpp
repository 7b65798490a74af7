#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>

#include <fmt/core.h>
#include <malloc.h>

#include "engine/config/pipeline.hpp"
#include "tools/cli/commands.hpp"
#include "tools/synth/command.hpp"
#include "tracemill/built_in.hpp"
#include "tracemill/text.hpp"

namespace tracemill::cli {
namespace {

struct Command {
  std::string_view name;
  int (*run)(const Words&);
  std::string_view summary;
};

constexpr Command commands[] = {
    {"run", run_command, "analyse the captures of a job"},
    {"merge", merge_command, "finish a run that was split with --shard"},
    {"submit", submit_command, "spread a run over a Slurm cluster"},
    {"verify", verify_command, "compare the decoding of raw data with msprof's export of it"},

    {"nightly", nightly_command, "record a night and compare it with the nights before"},
    {"accept", accept_command, "take a job's present pace for its normal one"},
    {"compare", compare_command, "say whether one run is slower than another, and where"},

    {"validate", validate_command, "check a pipeline"},
    {"graph", graph_command, "draw a pipeline as Mermaid"},
    {"stages", stages_command, "show the stage types that a pipeline may use"},
    {"new-plugin", new_plugin_command, "start a project for stages of your own"},

    {"synth", synth::run_command, "simulate a job to try it on"},
};

void print_help(std::FILE* stream) {
  fmt::print(stream,
             "tracemill analyses Ascend profiler captures, hundreds of ranks at a time.\n\n"
             "Usage: tracemill COMMAND [ARGUMENTS]\n\nCommands:\n");
  for (const Command& command : commands)
    fmt::print(stream, "  {:<12}{}\n", command.name, command.summary);
  fmt::print(stream, R"(
`tracemill COMMAND --help` describes each, and `tracemill --version` prints the version.

Examples:
  tracemill synth job --ranks 8
  tracemill run job -o results
  tracemill nightly /data/latest --store /srv/tracemill --job llama

Exit status: 0 complete, 1 failed, 2 wrong command line or pipeline, 3 partial,
4 slower than the baseline, 130 or 143 interrupted.
)");
}

int dispatch(const Words& words) {
  if (words.empty()) {
    print_help(stderr);
    return 2;
  }
  const std::string& name = words.front();
  if (name == "help" && words.size() > 1) return dispatch({words[1], "--help"});
  if (name == "--help" || name == "-h" || name == "help") {
    print_help(stdout);
    return 0;
  }
  if (name == "--version") {
    fmt::print("tracemill {}\n", version());
    return 0;
  }
  Words names;
  for (const Command& command : commands) {
    if (command.name == name) return command.run({words.begin() + 1, words.end()});
    names.emplace_back(command.name);
  }
  const std::string hint = suggestion(name, names);
  throw UsageError(
      fmt::format("unknown command '{}'{}", name, hint.empty() ? "; see tracemill --help" : hint));
}

void print_error(std::string_view prefix, std::string_view message) {
  std::fputs(fmt::format("{}{}\n", prefix, printable(message)).c_str(), stderr);
}

int run(const Words& words) {
  try {
    return dispatch(words);
  } catch (const engine::PipelineError& error) {
    for (const std::string& line : error.lines()) print_error("", line);
    return 2;
  } catch (const UsageError& error) {
    print_error("tracemill: ", error.what());
    return 2;
  } catch (const std::exception& error) {
    // By its text, since Boost's errors and the standard ones have no other type in common.
    const bool needs_files = contains(error.what(), std::generic_category().message(EMFILE));
    print_error("tracemill: ", std::string(error.what()) +
                                   (needs_files ? "; raise the limit with `ulimit -n`" : ""));
    return 1;
  }
}

/// Results that did not reach standard output are lost, unless its reader chose to stop.
int after_flushing(int status) {
  errno = 0;
  if ((std::fflush(stdout) == 0 && std::ferror(stdout) == 0) || errno == EPIPE) return status;
  print_error("tracemill: cannot write to standard output",
              errno == 0 ? "" : ": " + std::generic_category().message(errno));
  return status == 0 || status == 3 ? 1 : status;
}

}  // namespace
}  // namespace tracemill::cli

int main(int argc, char** argv) {
  // Past a file size limit, writes should fail like those to a full disk and not kill the run.
  std::signal(SIGXFSZ, SIG_IGN);
  // Batches and buffers of a megabyte or so come and go all the time. By default each would be
  // mapped afresh, and faulted in page by page.
  mallopt(M_MMAP_THRESHOLD, 2 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  return tracemill::cli::after_flushing(tracemill::cli::run({argv + 1, argv + argc}));
}
