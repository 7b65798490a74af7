#include <algorithm>
#include <filesystem>

#include <fmt/core.h>
#include <simdjson.h>

#include "stages/captures/source.hpp"
#include "stages/history/names.hpp"
#include "stages/history/publish.hpp"
#include "stages/history/wording.hpp"
#include "tools/cli/commands.hpp"
#include "tracemill/past_output.hpp"
#include "tracemill/text.hpp"

namespace tracemill::cli {
namespace {

namespace fs = std::filesystem;

constexpr int failed_status = 1;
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

/// How a run ended, which the stage that records the night is too early to know.
struct Ending {
  bool is_complete = false;
  bool was_recorded = false;
  bool has_results = false;
  Words problems;  // the damage; that of the ranks only if the job itself has none
};

void add_damage(simdjson::dom::element holder, const std::string& prefix, Words& problems) {
  for (const simdjson::dom::element problem : holder["problems"].get_array()) {
    if (std::string_view(problem["severity"]) != "damage") continue;
    const std::string_view file = problem["file"];
    problems.push_back(fmt::format("{}{}{}{}", prefix, file, file.empty() ? "" : ": ",
                                   std::string_view(problem["message"])));
  }
}

Ending read_ending(const fs::path& output) {
  simdjson::dom::parser parser;
  const simdjson::dom::element summary = parser.load(output / "summary.json");
  Ending ending{.is_complete = std::string_view(summary["status"]) == "complete",
                .was_recorded = summary["regression"].is_object(),
                .has_results = summary["regression"]["step_time_ms"].is_number()};
  add_damage(summary, "", ending.problems);
  if (!ending.problems.empty()) return ending;
  for (const simdjson::dom::element rank : summary["ranks"].get_array()) {
    add_damage(rank, fmt::format("rank {}: ", std::int64_t(rank["rank"])), ending.problems);
  }
  return ending;
}

std::optional<history::RecordedNight> find_night(const Request& request) {
  if (!exists(request.store / history::database_name)) return std::nullopt;
  for (history::RecordedNight& night : history::Store(request.store).nights(request.job)) {
    if (night.label == request.label) return std::move(night);
  }
  return std::nullopt;
}

void tell_refusals(const Words& paths) {
  for (const std::string& path : paths) {
    history::notify_on_console(fmt::format("{}: {}", path, history::foreign_page_message));
  }
}

/// Records a night that broke down before the pipeline could, and adds what went wrong to one that
/// the pipeline did record.
void record_problems(const Request& request, const Ending& ending) {
  constexpr std::size_t most_problems = 3;
  history::Store store(request.store);
  history::Night night = ending.was_recorded
                             ? store.load(request.job, request.label)
                             : history::Night{request.label, history::failed_profile()};
  if (night.profile.outcome() == history::COMPLETE) night.profile.set_outcome(history::PARTIAL);
  for (std::size_t index = 0; index < std::min(most_problems, ending.problems.size()); ++index) {
    night.profile.add_problems(ending.problems[index]);
  }
  const history::Judgement judgement =
      store.record(request.job, std::move(night), request.output(), request.threshold_pct);
  const Words refused = publish(store, request.job, judgement, request.force);
  if (!ending.was_recorded) {
    tell_refusals(refused);
    if (!request.quiet) {
      for (const std::string& line : details(judgement.regression))
        fmt::print("{}\n", printable(line));
    }
    return;
  }
  replace_output_file(request.output(), history::night_markdown_name,
                      to_markdown(request.job, judgement, history::now_ns()));
  replace_output_file(request.output(), history::night_metrics_name,
                      to_prometheus(request.job, judgement, history::now_ns()));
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
void say_if_nothing_is_new(const history::RecordedNight& earlier, const Request& request) {
  const std::optional<history::RecordedNight> now = find_night(request);
  if (!now || now->captured_ns != earlier.captured_ns || now->step_time_ms != earlier.step_time_ms)
    return;
  fmt::print("Nothing new arrived: these captures were already recorded as {}{}.\n",
             printable(request.label),
             now->captured_ns
                 ? ", and are " + history::age_in_words(*now->captured_ns, history::now_ns())
                 : "");
}

/// Returns the exit status.
int run_night(const Arguments& arguments, const Request& request) {
  // This also refuses an unusable store before the work.
  const std::optional<history::RecordedNight> earlier = find_night(request);
  std::optional<OutputBackup> backup;
  if (earlier && earlier->step_time_ms) backup.emplace(request.output());

  int status = failed_status;
  Ending ending;
  try {
    status = run_command_until(run_words(arguments, request), expect_lost_ranks);
    if (status > first_signal_status) return status;
    ending = read_ending(request.output());
  } catch (const UsageError&) {
    if (backup) backup->restore();
    throw;
  } catch (const std::exception& error) {
    history::notify_on_console(error.what());
    ending.problems = {error.what()};
  }

  if (backup && !ending.has_results) {
    backup->restore();
    history::notify_on_console(
        fmt::format("this run gave no results, so {} keeps those that it had", request.label));
    return failed_status;
  }
  if (backup) backup->drop();
  if (!ending.is_complete) record_problems(request, ending);
  if (backup && !request.quiet) say_if_nothing_is_new(*earlier, request);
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

int accept_command(const Words& words) {
  Arguments arguments(
      "accept --store DIR [--job NAME]",
      "Takes the pace of the job's latest night for its normal one. That ends a "
      "standing regression\nor a creep, and ranks that were missing are no longer expected.",
      {"tracemill accept --store /srv/tracemill --job llama"});
  arguments.option("store", "DIR", "the folder of the history")
      .option("job", "NAME", "the series of nights; default: default");
  if (!arguments.parse(words)) return 0;
  arguments.operands(0, 0);
  const fs::path folder = arguments.required("store");
  const std::string job = arguments.value("job").value_or(std::string(history::default_job_name));
  if (!exists(folder / history::database_name)) {
    throw UsageError(
        fmt::format("{} is no store: it has no {}", folder.string(), history::database_name));
  }

  history::Store store(folder);
  const std::vector<history::RecordedNight> nights = store.nights(job);
  const auto latest = std::find_if(nights.rbegin(), nights.rend(), [](const auto& night) {
    return night.step_time_ms.has_value();
  });
  if (latest == nights.rend()) {
    throw UsageError(fmt::format("the job '{}' has no night with results; the store has: {}", job,
                                 join(store.jobs(), ", ")));
  }
  const auto record_again = [&](const history::RecordedNight& row, bool accepted) {
    history::Night night = store.load(job, row.label);
    night.accepted = accepted;
    return store.record(job, std::move(night), fs::path(store.folder()) / row.folder,
                        row.threshold_pct);
  };
  history::Judgement current = record_again(*latest, true);
  // A later night without results repeats what has just been accepted.
  if (!current_night(nights).step_time_ms) current = record_again(current_night(nights), false);
  tell_refusals(publish(store, job, current, false));
  fmt::print("Accepted {}, the step time of {}, as the normal one of {}.\n",
             history::milliseconds(*latest->step_time_ms), printable(latest->label),
             printable(job));
  return 0;
}

}  // namespace tracemill::cli
