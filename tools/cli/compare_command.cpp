#include <array>

#include <fmt/core.h>
#include <simdjson.h>

#include "engine/files/file.hpp"
#include "engine/run/run.hpp"
#include "stages/history/comparison.hpp"
#include "stages/history/wording.hpp"
#include "tools/cli/history_commands.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::cli {
namespace {

/// A failed run leaves the profile of the run before it, which must not pass for its own.
void require_results(const std::string& folder) {
  simdjson::dom::parser parser;
  std::string_view status;
  if (parser.load(folder + "/summary.json")["status"].get(status) == simdjson::SUCCESS &&
      status == to_string(engine::RunStatus::failed)) {
    throw std::runtime_error(
        fmt::format("the run in {} failed; its summary.json says why", folder));
  }
}

history::Night load_run(const std::string& folder) {
  if (!engine::stamp_of(fmt::format("{}/{}", folder, state_folder_name))) {
    throw UsageError(fmt::format(
        "{} is not an output folder of tracemill; make one with `tracemill run INPUT -o OUT`",
        folder));
  }
  require_results(folder);
  const std::string path = fmt::format("{}/{}", folder, history::run_profile_path);
  if (!engine::stamp_of(path)) {
    throw UsageError(
        fmt::format("{0} has no run profile; run again into it with -p full or -p cluster, or, if "
                    "it holds shards, run `tracemill merge {0}`",
                    folder));
  }
  history::Night run{folder, history::parse_run_profile(engine::read_file(path), path)};
  if (run.profile.outcome() == history::FAILED) {
    throw std::runtime_error(fmt::format("the run in {} analysed no rank", folder));
  }
  return run;
}

}  // namespace

void declare_threshold(Arguments& arguments) {
  arguments.option("threshold", "PERCENT", "the smallest change that counts; default: 2");
}

double threshold_pct(const Arguments& arguments) {
  const auto text = arguments.value("threshold");
  if (!text) return history::default_threshold_pct;
  const auto percent = parse_real(text->ends_with('%') ? text->substr(0, text->size() - 1) : *text);
  if (!percent || *percent < 0) {
    throw UsageError(fmt::format("--threshold takes a percentage like 1.5, not '{}'", *text));
  }
  return *percent;
}

int compare_command(const Words& words) {
  Arguments arguments("compare BEFORE_OUT AFTER_OUT [OPTIONS]",
                      "Says whether the second run's steps are slower than the first's, by how "
                      "much and where.\nExits with status 4 if they are.",
                      {"tracemill compare results-monday results-tuesday"});
  arguments.flag("json", "print the `regression` object of summary.json");
  declare_threshold(arguments);
  if (!arguments.parse(words)) return 0;

  const Words folders = arguments.operands(2, 2);
  const double threshold = threshold_pct(arguments);
  const std::array before = {load_run(folders[0])};
  const history::Night after = load_run(folders[1]);
  const history::Regression regression = history::judge(before, after, threshold);
  if (arguments.has("json")) {
    fmt::print("{}\n", to_json(regression));
  } else {
    for (const std::string& line : console_lines(regression)) fmt::print("{}\n", line);
  }
  const bool is_partial = before[0].profile.outcome() == history::PARTIAL ||
                          after.profile.outcome() == history::PARTIAL;
  return engine::RunReport{
      .status = is_partial ? engine::RunStatus::partial : engine::RunStatus::complete,
      .regression = regression.verdict == history::Verdict::slower}
      .exit_status();
}

}  // namespace tracemill::cli
