#include <algorithm>
#include <filesystem>

#include <fmt/core.h>
#include <simdjson.h>

#include "stages/captures/source.hpp"
#include "stages/history/names.hpp"
#include "stages/history/publish.hpp"
#include "stages/history/series.hpp"
#include "stages/history/wording.hpp"
#include "tools/cli/commands.hpp"
#include "tracemill/past_output.hpp"
#include "tracemill/text.hpp"

namespace tracemill::cli {
namespace {

namespace fs = std::filesystem;

constexpr int failed_status = 1;
constexpr int partial_status = 3;
constexpr int first_signal_status = 128;

struct Request {
  Words inputs;
  fs::path store;
  std::string job;
  std::string label;
  double threshold_pct = 0;
  std::optional<std::int64_t> keep;
  bool force = false;
  bool quiet = false;

  fs::path output() const { return store / job / label; }
};

std::string default_label(const Request& request) {
  try {
    const fs::path no_output = request.store / history::database_name;
    return history::capture_date(AscendCaptures().discover(request.inputs, no_output).captures);
  } catch (const UsageError&) {
    throw;
  } catch (const std::exception&) {
    // The run will say what is wrong; the failed night needs a name meanwhile.
    return history::utc_date(history::now_ns());
  }
}

Request read_request(const Arguments& arguments, const Words& words) {
  Request request{.inputs = arguments.operands(1, words.size()),
                  .store = arguments.required("store"),
                  .job = arguments.value("job").value_or(std::string(history::default_job_name)),
                  .threshold_pct = threshold_pct(arguments),
                  .keep = arguments.number("keep", 1),
                  .force = arguments.has("force"),
                  .quiet = arguments.has("quiet")};
  if (const auto fault = history::job_name_fault(request.job)) throw UsageError(*fault);
  request.label = arguments.has("label") ? *arguments.value("label") : default_label(request);
  if (const auto fault = history::label_fault(request.label)) throw UsageError(*fault);
  return request;
}

Words run_words(const Arguments& arguments, const Request& request) {
  Words words = flags_for_run(arguments);
  words.insert(
      words.end(),
      {"--pipeline=" + arguments.value("pipeline").value_or("nightly"),
       "--output=" + request.output().string(), "--set=history.store=" + request.store.string(),
       "--set=history.job=" + request.job, "--set=history.label=" + request.label});
  if (arguments.has("threshold")) {
    words.push_back(fmt::format("--set=history.threshold_pct={}", request.threshold_pct));
  }
  if (request.force) words.emplace_back("--set=history.force=true");
  words.emplace_back("--");
  words.insert(words.end(), request.inputs.begin(), request.inputs.end());
  return words;
}

/// How a run, or one of its jobs, ended: the stage that records a night is too early to know.
struct Ending {
  std::string folder;  // relative to OUT
  std::string series;  // empty unless a night was recorded
  bool is_complete = false;
  bool has_results = false;
  Words problems;  // the damage; that of the ranks only if the job itself has none
  Words job_folders;
};

void add_damage(simdjson::dom::element holder, const std::string& prefix, Words& problems) {
  for (const simdjson::dom::element problem : holder["problems"].get_array()) {
    if (std::string_view(problem["severity"]) != "damage") continue;
    const std::string_view file = problem["file"];
    problems.push_back(fmt::format("{}{}{}{}", prefix, file, file.empty() ? "" : ": ",
                                   std::string_view(problem["message"])));
  }
}

Ending read_ending(const fs::path& output, const std::string& folder) {
  simdjson::dom::parser parser;
  const simdjson::dom::element summary = parser.load(output / folder / "summary.json");
  Ending ending{.folder = folder,
                .series = summary["series"].is_string()
                              ? std::string(std::string_view(summary["series"]))
                              : "",
                .is_complete = std::string_view(summary["status"]) == "complete",
                .has_results = summary["regression"]["step_time_ms"].is_number()};
  for (const simdjson::dom::element job : summary["jobs"].get_array()) {
    ending.job_folders.emplace_back(std::string_view(job["folder"]));
  }
  add_damage(summary, "", ending.problems);
  if (!ending.problems.empty()) return ending;
  for (const simdjson::dom::element rank : summary["ranks"].get_array()) {
    add_damage(rank, fmt::format("rank {}: ", std::int64_t(rank["rank"])), ending.problems);
  }
  return ending;
}

/// Records the night with the first few of `problems`.
history::Judgement record_with(const Words& problems, history::Night night, const Ending& ending,
                               const Request& request, history::Store& store) {
  constexpr std::size_t most_problems = 3;
  for (std::size_t index = 0; index < std::min(most_problems, problems.size()); ++index) {
    night.profile.add_problems(problems[index]);
  }
  return store.record(ending.series, std::move(night), request.output() / ending.folder,
                      request.threshold_pct);
}

/// Adds what went wrong to a night that the pipeline recorded.
void amend(const Ending& job, bool is_also_on_top, const Request& request, history::Store& store) {
  history::Night night = store.load(job.series, request.label);
  if (night.profile.outcome() == history::COMPLETE) night.profile.set_outcome(history::PARTIAL);
  const history::Judgement judgement =
      record_with(job.problems, std::move(night), job, request, store);
  publish(store, job.series, judgement, request.force);  // the run has told of any refusal
  const auto replace = [&](const char* name, const std::string& content) {
    replace_output_file(request.output(), (fs::path(job.folder) / name).lexically_normal(),
                        content);
    if (is_also_on_top) replace_output_file(request.output(), name, content);
  };
  replace(history::night_markdown_name, to_markdown(job.series, judgement, history::now_ns()));
  replace(history::night_metrics_name, to_prometheus(job.series, judgement, history::now_ns()));
}

/// Records a failure for each series that the run should have reached and did not. False if there
/// is none.
bool record_failures(const Ending& run, const std::vector<Ending>& recorded, const Request& request,
                     history::Store& store) {
  Words failed = expected_series(store, request.job, request.label);
  if (recorded.empty() && failed.empty()) failed = {request.job};
  // Once roles appear, the series without one has ended, not failed.
  if (!recorded.empty()) std::erase(failed, request.job);
  for (const Ending& job : recorded) std::erase(failed, job.series);
  for (const std::string& series : failed) {
    const Words problems = recorded.empty()
                               ? run.problems
                               : Words{"no results of this role, which the night before had"};
    const history::Judgement judgement = record_with(
        problems, {request.label, history::failed_profile()},
        {.folder = recorded.empty() ? "." : fmt::format("{}/{}", jobs_folder_name, series),
         .series = series},
        request, store);
    history::tell_refusals(publish(store, series, judgement, request.force));
    if (!recorded.empty()) history::notify_on_console(fmt::format("{}: {}", series, problems[0]));
    if (request.quiet) continue;
    for (const std::string& line : details(judgement.regression))
      fmt::print("{}\n", printable(line));
  }
  return !failed.empty();
}

/// A lost rank at either end shows only once the links have been read and set against the night
/// before. The job's stages then run again, so that all the results know of it.
bool expect_lost_ranks(const engine::RunReport& report, engine::RunSettings& settings) {
  const bool has_lost_ranks = std::ranges::count(report.problems, "ranks_lost", &Problem::code) > 0;
  if (!has_lost_ranks || report.interrupted_by != 0 || !settings.lost_ranks.empty()) return false;
  for (const engine::JobReport& job : report.jobs) {
    simdjson::dom::parser parser;
    simdjson::dom::array ranks;
    const fs::path summary = fs::path(settings.output) / job.info.folder / "summary.json";
    if (parser.load(summary)["regression"]["incomplete_ranks"].get(ranks) != simdjson::SUCCESS)
      continue;
    for (const std::int64_t rank : ranks) {
      if (std::ranges::count(job.outcomes, rank, &CaptureOutcome::rank) > 0) continue;
      settings.lost_ranks[job.info.name].push_back(static_cast<int>(rank));
    }
  }
  settings.force = false;  // the captures are done
  return !settings.lost_ranks.empty();
}

/// Captures that stay the same also give the same default label.
void say_if_nothing_is_new(const history::RecordedNight& earlier, history::Store& store) {
  const history::Night now = store.load(earlier.job, earlier.label);
  const bool is_dated = earlier.captured_ns.has_value();
  // A store of version 1 has the time to the second.
  if (now.step_time_ms != earlier.step_time_ms ||
      history::utc_time(now.profile.captured_ns()) !=
          history::utc_time(earlier.captured_ns.value_or(0))) {
    return;
  }
  fmt::print(
      "Nothing new arrived: these captures were already recorded as {}{}.\n",
      printable(earlier.label),
      is_dated ? ", and are " + history::age_in_words(now.profile.captured_ns(), history::now_ns())
               : "");
}

/// Returns the exit status.
int run_night(const Arguments& arguments, const Request& request) {
  std::vector<history::RecordedNight> earlier;
  if (exists(request.store / history::database_name)) {
    history::Store store(request.store);  // an unusable one is refused before the work
    earlier = nights_labelled(store, request.job, request.label);
    std::erase_if(earlier, [](const history::RecordedNight& night) { return !night.step_time_ms; });
  }
  std::optional<OutputBackup> backup;
  if (!earlier.empty()) backup.emplace(request.output());

  int status = failed_status;
  Ending run;
  std::vector<Ending> recorded;
  try {
    status = run_command_until(run_words(arguments, request), expect_lost_ranks);
    if (status > first_signal_status) return status;
    run = read_ending(request.output(), ".");
    for (const std::string& folder : run.job_folders) {
      Ending job = read_ending(request.output(), folder);
      if (!job.series.empty()) recorded.push_back(std::move(job));
    }
  } catch (const UsageError&) {
    if (backup) backup->restore();
    throw;
  } catch (const std::exception& error) {
    history::notify_on_console(error.what());
    run.problems = {error.what()};
  }

  if (backup && std::ranges::none_of(recorded, &Ending::has_results)) {
    backup->restore();
    history::notify_on_console(
        fmt::format("this run gave no results, so {} keeps those that it had", request.label));
    return failed_status;
  }
  if (backup) backup->drop();
  history::Store store(request.store);
  for (const Ending& job : recorded) {
    if (!job.is_complete) amend(job, job.folder != "." && job.series == run.series, request, store);
  }
  if (record_failures(run, recorded, request, store) && status == 0) status = partial_status;
  if (backup && !request.quiet) say_if_nothing_is_new(earlier.front(), store);
  return status;
}

/// The night's verdict matters more than the disk, so a failure here only warns.
void prune_old_outputs(const Request& request) {
  try {
    history::Store store(request.store);
    Words spared = request.inputs;
    spared.push_back(request.output());
    const Words removed = prune(store, request.job, *request.keep, spared);
    publish_index(store);
    if (!request.quiet && !removed.empty())
      fmt::print("Removed the outputs of {}.\n", join(removed, ", "));
  } catch (const std::exception& error) {
    fmt::print(stderr, "tracemill: --keep: {}\n", printable(error.what()));
  }
}

}  // namespace

int nightly_command(const Words& words) {
  Arguments arguments(
      "nightly INPUT... --store DIR [OPTIONS]",
      "Analyses the captures into DIR/NAME/LABEL, records them in DIR/history.db, and compares\n"
      "them with the job's recent nights. Exits with status 4 if the job has become slower.",
      {"tracemill nightly /data/latest --store /srv/tracemill --job llama --keep 14"});
  arguments.option("store", "DIR", "the folder of the history; made if need be")
      .option("job", "NAME", "the series of nights to compare with; default: default")
      .option("label", "LABEL", "this night's name; default: the date of the captures")
      .option("keep", "N", "remove the job's output folders from before its newest N nights");
  declare_threshold(arguments);
  arguments.option("pipeline,p", "PIPELINE", "a YAML file that extends nightly");
  declare_run_flags(arguments);
  if (!arguments.parse(words)) return 0;

  const Request request = read_request(arguments, words);
  const int status = run_night(arguments, request);
  if (request.keep && status != failed_status && status < first_signal_status) {
    prune_old_outputs(request);
  }
  return status;
}

}  // namespace tracemill::cli
