#include "stages/history/regression.hpp"

#include "stages/history/wording.hpp"
#include "tracemill/json_writer.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::history {
namespace {

void write_number(JsonWriter& json, std::string_view key, double number) {
  constexpr int nanosecond_places = 6;
  // Adding zero turns -0 into 0.
  json.key(key).real(round_to(number, nanosecond_places) + 0.0);
}

void write_texts(JsonWriter& json, std::string_view key, const std::vector<std::string>& texts) {
  json.key(key).begin_array();
  for (const std::string& text : texts) json.text(text);
  json.end_array();
}

void write_cause(JsonWriter& json, const Cause& cause) {
  json.begin_object().key("name").text(cause.name);
  write_number(json, "change_ms", cause.change_ms());
  write_number(json, "more_calls_ms", cause.more_calls_ms);
  write_number(json, "slower_calls_ms", cause.slower_calls_ms);
  write_number(json, "new_operator_ms", cause.new_operator_ms);
  write_number(json, "baseline_calls", cause.baseline_calls);
  write_number(json, "calls", cause.calls);
  json.end_object();
}

void write_change(JsonWriter& json, const Change& change) {
  write_number(json, "baseline_ms", change.baseline_ms);
  write_texts(json, "baseline_labels", change.baseline_labels);
  write_number(json, "change_ms", change.ms());
  write_number(json, "change_pct", change.pct());
  write_number(json, "noise_pct", change.noise_pct);
  json.key("parts").begin_object();
  write_number(json, "compute_ms", change.parts.compute_ms);
  write_number(json, "communication_ms", change.parts.communication_ms);
  write_number(json, "waiting_ms", change.parts.waiting_ms);
  write_number(json, "idle_ms", change.parts.idle_ms);
  json.end_object().key("causes").begin_array();
  for (const Cause& cause : change.causes) write_cause(json, cause);
  json.end_array();
  write_number(json, "other_compute_ms", change.other_compute_ms);
}

void write_memory(JsonWriter& json, const MemoryChange& memory) {
  json.key("memory").begin_object();
  json.key("peak_bytes").integer(memory.bytes);
  json.key("baseline_peak_bytes").integer(memory.baseline_bytes);
  write_number(json, "change_pct", memory.pct);
  json.key("grew").boolean(memory.grew).end_object();
}

void write_creep(JsonWriter& json, const Creep& creep) {
  json.key("creep").begin_object().key("since").text(creep.since);
  json.key("nights").integer(static_cast<std::int64_t>(creep.nights));
  write_number(json, "change_pct", creep.pct);
  json.end_object();
}

void write_recurrence(JsonWriter& json, const Recurrence& recurrence) {
  json.begin_object().key("kind").text(recurrence.is_link ? "link" : "host");
  json.key("name").text(recurrence.name);
  write_texts(json, "findings", recurrence.findings);
  write_texts(json, "labels", recurrence.labels);
  json.end_object();
}

}  // namespace

std::string_view to_string(Verdict verdict) {
  switch (verdict) {
    case Verdict::baseline:
      return "baseline";
    case Verdict::unchanged:
      return "unchanged";
    case Verdict::slower:
      return "slower";
    case Verdict::faster:
      return "faster";
    case Verdict::not_comparable:
      break;
  }
  return "not_comparable";
}

std::string to_json(const Regression& regression) {
  std::string text;
  JsonWriter json(text);
  json.begin_object().key("verdict").text(to_string(regression.verdict));
  json.key("message").text(headline(regression));
  if (!regression.reason.empty()) json.key("reason").text(regression.reason);
  write_number(json, "threshold_pct", regression.threshold_pct);
  if (regression.step_time_ms) write_number(json, "step_time_ms", *regression.step_time_ms);
  if (regression.change) {
    write_change(json, *regression.change);
  } else {
    json.key("change_pct").null().key("noise_pct").null().key("causes").begin_array().end_array();
  }
  if (!regression.since.empty()) json.key("since").text(regression.since);
  if (regression.memory) write_memory(json, *regression.memory);
  if (regression.creep) write_creep(json, *regression.creep);
  json.key("recurring").begin_array();
  for (const Recurrence& recurrence : regression.recurring) write_recurrence(json, recurrence);
  json.end_array();
  write_texts(json, "notes", regression.notes);
  json.end_object();
  return text;
}

}  // namespace tracemill::history
