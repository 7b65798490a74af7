#include <algorithm>
#include <chrono>
#include <filesystem>

#include <fmt/core.h>

#include "stages/captures/source.hpp"
#include "stages/history/names.hpp"
#include "stages/history/publish.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/history_commands.hpp"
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
    const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
    return history::utc_date(now.count());
  }
}

Request read_request(const Arguments& arguments, const Words& words) {
  Request request{.inputs = arguments.operands(1, words.size()),
                  .store = arguments.required("store"),
                  .job = arguments.value("job").value_or(std::string(history::default_job_name)),
                  .threshold_pct = threshold_pct(arguments),
                  .keep = arguments.number("keep", 1)};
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
  words.emplace_back("--");
  words.insert(words.end(), request.inputs.begin(), request.inputs.end());
  return words;
}

/// The pipeline records the night, unless it broke down before it got that far.
void record_failure_if_unrecorded(const Request& request) {
  history::Store store(request.store);
  const std::vector<history::RecordedNight> nights = store.nights(request.job);
  if (std::ranges::count(nights, request.label, &history::RecordedNight::label) > 0) return;
  const history::Night night{request.label, history::failed_profile()};
  publish(store, request.job, night,
          store.record(request.job, night, request.output(), request.threshold_pct));
}

/// The night's verdict matters more than the disk, so a failure here only warns.
void prune_old_outputs(const Request& request, bool quiet) {
  try {
    history::Store store(request.store);
    Words spared = request.inputs;
    spared.push_back(request.output());
    const Words removed = prune(store, request.job, *request.keep, spared);
    publish_index(store);
    if (!quiet && !removed.empty()) fmt::print("Removed the outputs of {}.\n", join(removed, ", "));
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
  if (exists(request.store / history::database_name)) {
    const history::Store refused_before_the_work_if_unusable(request.store);
  }
  int status = failed_status;
  try {
    status = run_command(run_words(arguments, request));
  } catch (const UsageError&) {
    throw;
  } catch (const std::exception& error) {
    fmt::print(stderr, "tracemill: {}\n", printable(error.what()));
  }
  if (status > first_signal_status) return status;

  record_failure_if_unrecorded(request);
  if (request.keep && status != failed_status) prune_old_outputs(request, arguments.has("quiet"));
  return status;
}

}  // namespace tracemill::cli
