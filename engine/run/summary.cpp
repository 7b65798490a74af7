#include <algorithm>

#include "engine/run/outcomes.hpp"
#include "tracemill/built_in.hpp"
#include "tracemill/json_writer.hpp"

namespace tracemill::engine {
namespace {

constexpr int summary_format = 1;

void write_problems(JsonWriter& json, std::span<const Problem> problems) {
  json.key("problems").begin_array();
  for (const Problem& problem : problems) {
    json.new_line().begin_object();
    json.key("severity").text(problem.severity == Severity::damage ? "damage" : "note");
    json.key("code").text(problem.code).key("stage").text(problem.stage);
    json.key("file").text(problem.place.file);
    if (problem.place.line != 0)
      json.key("line").integer(static_cast<std::int64_t>(problem.place.line));
    if (problem.place.byte)
      json.key("byte").integer(static_cast<std::int64_t>(*problem.place.byte));
    json.key("message").text(problem.message);
    json.key("count").integer(static_cast<std::int64_t>(problem.count)).end_object();
  }
  json.end_array();
}

SummaryKeys added_keys(const JobResults& job, const Capture* capture, SummaryKeys defaults) {
  const auto found = job.summary.find(capture);
  SummaryKeys keys = found != job.summary.end() ? found->second : SummaryKeys();
  keys.merge(defaults);
  return keys;
}

void write_rank(JsonWriter& json, const CaptureOutcome& outcome, const JobInfo& job,
                const SummaryKeys& added) {
  const Capture* capture = outcome.capture;
  json.new_line().begin_object().key("rank").integer(outcome.rank);
  const bool found = capture != nullptr;
  json.key("host").value(found && !capture->host.empty() ? Value::of_view(capture->host) : Value());
  json.key("device").value(found && capture->device >= 0 ? Value::of_integer(capture->device)
                                                         : Value());
  json.key("capture").value(found ? Value::of_view(capture->name) : Value());
  json.key("status").text(to_string(outcome.status)).key("job").text(job.name);
  json.key("in_job").boolean(outcome.in_job && job.is_main);
  for (const auto& [key, value] : added) json.key(key).raw(value);
  write_problems(json, outcome.problems);
  json.end_object();
}

void write_jobs(JsonWriter& json, std::span<const JobReport> jobs) {
  json.key("jobs").begin_array();
  for (const JobReport& job : jobs) {
    const JobInfo& info = job.info;
    json.new_line().begin_object().key("name").text(info.name).key("role").text(info.role);
    json.key("folder").text(info.folder).key("main").boolean(info.is_main);
    json.key("status").text(to_string(job.status));
    json.key("assessment").raw(info.assessment.empty() ? "null" : info.assessment).end_object();
  }
  json.end_array();
}

}  // namespace

std::string summary_json(const Pipeline& pipeline, const RunSettings& settings, RunStatus status,
                         const JobResults& results, std::span<const JobReport> jobs) {
  std::string text;
  JsonWriter json(text);
  json.begin_object().key("format").integer(summary_format).key("status").text(to_string(status));
  json.key("version").text(version()).key("pipeline").text(pipeline.name);
  for (const auto& [key, value] : added_keys(results, nullptr, settings.summary_defaults)) {
    json.new_line().key(key).raw(value);
  }
  write_jobs(json.new_line(), jobs);
  write_problems(json.new_line(), results.problems);

  std::vector<std::pair<const CaptureOutcome*, const JobInfo*>> ranks;
  for (const JobReport& job : jobs) {
    for (const CaptureOutcome& outcome : job.outcomes) ranks.emplace_back(&outcome, &job.info);
  }
  std::ranges::stable_sort(ranks, {}, [](const auto& rank) { return rank.first->rank; });
  json.new_line().key("ranks").begin_array();
  for (const auto& [outcome, job] : ranks) {
    const SummaryKeys& defaults = settings.rank_summary_defaults;
    const Capture* capture = outcome->capture;
    write_rank(json, *outcome, *job,
               capture != nullptr ? added_keys(results, capture, defaults) : defaults);
  }
  json.end_array().end_object();
  return text + '\n';
}

}  // namespace tracemill::engine
