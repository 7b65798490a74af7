#include <fmt/core.h>
#include <simdjson.h>

#include "engine/files/file.hpp"
#include "stages/captures/source.hpp"
#include "stages/history/pages.hpp"
#include "stages/history/wording.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/temporary_folder.hpp"
#include "tools/cli/workbench.hpp"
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

/// Two top levels may be of different roles, and nothing in them would show it.
void warn_of_several_jobs(const std::string& output, const std::string& shown_as) {
  simdjson::dom::parser parser;
  simdjson::dom::array jobs;
  if (parser.load(output + "/summary.json")["jobs"].get(jobs) != simdjson::SUCCESS ||
      jobs.size() < 2)
    return;
  history::notify_on_console(
      fmt::format("{} holds {} jobs, and only the newest that has all its ranks is compared; to "
                  "choose one, give its own folder",
                  shown_as, jobs.size()));
}

history::RunProfile read_profile(const std::string& folder) {
  require_results(folder);
  warn_of_several_jobs(folder, folder);
  const std::string path = fmt::format("{}/{}", folder, history::run_profile_path);
  if (!engine::stamp_of(path)) {
    throw UsageError(
        fmt::format("{0} has no run profile; run again into it with -p full or -p cluster, or, if "
                    "it holds shards, run `tracemill merge {0}`",
                    folder));
  }
  return history::parse_run_profile(engine::read_file(path), path);
}

/// `cluster`, without the results that a comparison does not read.
engine::Pipeline profiling_pipeline(Workbench& workbench) {
  std::string text = "extends: cluster\nsinks:\n";
  for (const engine::PipelineStage& stage : workbench.load_pipeline("cluster").stages) {
    if (stage.section == "sinks" && stage.type->name != "run_profile_writer") {
      text += fmt::format("  {}: null\n", stage.name);
    }
  }
  engine::PipelineDocument document(embedded::pipelines());
  document.load_text(text, "compare");
  return check_pipeline(document, workbench.registry());
}

/// Thrown with the exit status, so that the temporary folder goes.
struct Interrupted {
  int status;
};

history::RunProfile profile_captures(const std::string& input, const Arguments& arguments) {
  const TemporaryFolder output;
  Workbench workbench(arguments);
  engine::RunSettings settings = settings_from(arguments);
  settings.inputs = {input};
  settings.output = output.path();
  ProgressDisplay display;
  settings.on_progress = [&display](const engine::Progress& now) {
    display.show(now, display.elapsed_seconds());
  };
  const engine::Pipeline pipeline = profiling_pipeline(workbench);
  const engine::RunReport report = engine::run_pipeline(pipeline, AscendCaptures(), settings);
  display.clear();
  if (report.interrupted_by != 0) throw Interrupted{report.exit_status()};
  print_problems(report, true);
  warn_of_several_jobs(output.path(), input);
  // The run's status does not tell: a partial one counts as failed, since it writes only the
  // profile.
  const std::string path = fmt::format("{}/{}", output.path(), history::run_profile_path);
  if (!engine::stamp_of(path)) return history::failed_profile();
  history::RunProfile profile = history::parse_run_profile(engine::read_file(path), path);
  if (profile.outcome() == history::COMPLETE && report.status != engine::RunStatus::complete) {
    profile.set_outcome(history::PARTIAL);
  }
  return profile;
}

history::Night load_run(const std::string& folder, const Arguments& arguments) {
  const bool is_output =
      engine::stamp_of(fmt::format("{}/{}", folder, state_folder_name)).has_value();
  history::Night run{folder,
                     is_output ? read_profile(folder) : profile_captures(folder, arguments)};
  if (run.profile.outcome() == history::FAILED) {
    throw std::runtime_error(fmt::format("no rank of {} could be analysed", folder));
  }
  return run;
}

void write_whole_file(const std::string& path, std::string_view content) {
  engine::File file(path, engine::File::Mode::replace);
  file.write(content);
  file.close();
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

int compare_command(const Words& words) try {
  Arguments arguments(
      "compare BEFORE AFTER [OPTIONS]",
      "Says whether the second run is slower than the first, by how much and where. Each is an\n"
      "output folder or a folder of captures. Exits with status 4 if it is slower.",
      {"tracemill compare results-monday results-tuesday",
       "tracemill compare /data/before /data/after --html changes.html"});
  arguments.flag("json", "print the `regression` object of summary.json")
      .option("csv", "FILE", "write every change as a table")
      .option("html", "FILE", "write every change as a page");
  declare_threshold(arguments);
  arguments.option("threads", "N", "for reading captures, as for run")
      .option("memory", "SIZE", "likewise");
  if (!arguments.parse(words)) return 0;

  const Words folders = arguments.operands(2, 2);
  const double threshold = threshold_pct(arguments);
  history::Night before = load_run(folders[0], arguments);
  const auto [after, regression] =
      history::compare_runs(std::move(before), load_run(folders[1], arguments), threshold);
  if (arguments.has("json")) {
    fmt::print("{}\n", to_json(regression));
  } else {
    for (const std::string& line : console_lines(regression)) fmt::print("{}\n", line);
  }
  if (const auto path = arguments.value("csv")) write_whole_file(*path, comparison_csv(regression));
  if (const auto path = arguments.value("html")) {
    write_whole_file(*path, comparison_page(regression, after.label));
  }
  const bool is_partial = after.profile.outcome() == history::PARTIAL;
  return engine::RunReport{
      .status = is_partial ? engine::RunStatus::partial : engine::RunStatus::complete,
      .regression = regression.verdict == history::Verdict::slower}
      .exit_status();
} catch (const Interrupted& interrupted) {
  return interrupted.status;
}

}  // namespace tracemill::cli
