#include "stages/history/regression.hpp"

#include <algorithm>
#include <span>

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

std::span<const Cause> largest(const Causes& causes) {
  constexpr std::size_t most_causes = 20;
  return std::span(causes).first(std::min(most_causes, causes.size()));
}

void write_times(JsonWriter& json, const Cause& cause) {
  write_number(json, "change_ms", cause.change_ms());
  write_number(json, "baseline_ms", cause.before.ms);
  write_number(json, "ms", cause.after.ms);
}

void write_calls(JsonWriter& json, const Cause& cause) {
  write_times(json, cause);
  write_number(json, "baseline_calls", cause.before.calls);
  write_number(json, "calls", cause.after.calls);
}

void write_operator(JsonWriter& json, const Cause& cause) {
  json.key("name").text(cause.item.name);
  write_calls(json, cause);
  write_number(json, "more_calls_ms", cause.more_calls_ms());
  write_number(json, "slower_calls_ms", cause.slower_calls_ms());
  write_number(json, "new_operator_ms", cause.new_operator_ms());
}

void write_shape(JsonWriter& json, const Cause& cause) {
  json.key("type").text(cause.item.name).key("input_shapes").text(cause.item.detail);
  write_calls(json.key("input_types").text(cause.item.data_types), cause);
}

void write_collective(JsonWriter& json, const Cause& cause) {
  write_calls(json.key("type").text(cause.item.name).key("group").text(cause.item.detail), cause);
}

void write_host_gap(JsonWriter& json, const Cause& cause) {
  write_times(json.key("name").text(cause.item.name).key("kind").text(cause.item.detail), cause);
}

void write_list(JsonWriter& json, std::string_view key, const Causes& causes,
                void (*write)(JsonWriter&, const Cause&)) {
  json.key(key).begin_array();
  for (const Cause& cause : largest(causes)) {
    write(json.begin_object(), cause);
    json.end_object();
  }
  json.end_array();
}

void write_causes(JsonWriter& json, const Change& change) {
  write_list(json, "causes", change.causes, write_operator);
  write_list(json, "shapes", change.shapes, write_shape);
  write_list(json, "collectives", change.collectives, write_collective);
  write_list(json, "host_gaps", change.host_gaps, write_host_gap);
}

void write_change(JsonWriter& json, const Change& change) {
  write_number(json, "baseline_ms", change.baseline_ms());
  write_texts(json, "baseline_labels", change.baseline_labels);
  write_number(json, "change_ms", change.ms());
  json.key("parts").begin_object();
  write_number(json, "compute_ms", change.parts.compute_ms);
  write_number(json, "communication_ms", change.parts.communication_ms);
  write_number(json, "waiting_ms", change.parts.waiting_ms);
  write_number(json, "idle_ms", change.parts.idle_ms);
  write_causes(json.end_object(), change);
  double other_compute_ms = change.parts.compute_ms;
  for (const Cause& cause : largest(change.causes)) other_compute_ms -= cause.change_ms();
  write_number(json, "other_compute_ms", other_compute_ms);
}

void write_standing(JsonWriter& json, const Standing& standing) {
  json.key("standing").begin_object().key("since").text(standing.since);
  write_number(json, "change_pct", standing.change.pct());
  write_change(json, standing.change);
  json.end_object();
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

std::string to_json(const Regression& regression) {
  std::string text;
  JsonWriter json(text);
  json.begin_object().key("verdict").text(to_string(regression.verdict));
  json.key("message").text(headline(regression));
  if (!regression.reason.empty()) json.key("reason").text(regression.reason);
  write_number(json, "threshold_pct", regression.threshold_pct);
  if (!regression.repeats.empty()) json.key("repeats").text(regression.repeats);
  if (regression.step_time_ms) {
    write_number(json, "step_time_ms", *regression.step_time_ms);
    json.key("steps_from").text(regression.steps_from);
  }
  if (regression.was_judged()) {
    write_number(json, "change_pct", regression.change->pct());
    write_number(json, "noise_pct", regression.change->noise_pct);
  } else {
    json.key("change_pct").null().key("noise_pct").null();
  }
  if (regression.change) {
    write_change(json, *regression.change);
  } else {
    write_causes(json, {});
  }
  json.key("incomplete_ranks").begin_array();
  for (const int rank : regression.incomplete_ranks) json.integer(rank);
  json.end_array();
  if (regression.mfu) {
    json.key("efficiency").begin_object();
    write_number(json, "mfu_pct", regression.mfu->pct);
    write_number(json, "baseline_mfu_pct", regression.mfu->baseline_pct);
    json.end_object();
  }
  if (regression.standing) write_standing(json, *regression.standing);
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
