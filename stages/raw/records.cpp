#include "stages/raw/records.hpp"

#include "stages/formats/member_codec.hpp"

namespace tracemill::raw {

std::string Call::level_name() const {
  switch (level) {
    case level::acl:
      return "acl";
    case level::model:
      return "model";
    case level::node:
      return "node";
    case level::communication:
      return "communication";
    case level::runtime:
      return "runtime";
    default:
      return std::to_string(level);
  }
}

RecordType Call::describe() {
  return Describe<Call>("raw_call")
      .time("start_us", &Call::start)
      .time("duration_us", &Call::duration)
      .computed(
          "level", ValueKind::text,
          [](const Call& call) { return Value::of_text(call.level_name()); },
          "acl, model, node, communication or runtime")
      .column("type", &Call::type_name)
      .column("item", &Call::item_name, "what it is about, such as a kernel")
      .column("thread", &Call::thread)
      .column("connection", &Call::connection, "its number, from 1")
      .column("is_early", &Call::is_early, "1 if it ended before profiling began")
      .codec(encode_members<Call>, decode_members<Call>);
}

RecordType Run::describe() {
  return Describe<Run>("raw_run")
      .time("start_us", &Run::start)
      .time("duration_us", &Run::duration)
      .column("name", &Run::name)
      .column("type", &Run::type, "a task's as the timeline shows it, or an operator's")
      .column("host_type", &Run::host_type, "UNKNOWN if the host has no record of the task")
      .column("connection", &Run::connection, "that of the call that launched it, or -1")
      .column("stream", &Run::stream)
      .column("batch", &Run::batch, "how often the stream's task ids had started again")
      .column("task", &Run::task)
      .column("context", &Run::context, "4294967295 unless it is a sub-task")
      .column("is_operator", &Run::is_operator, "1 for a communication operator")
      .codec(encode_members<Run>, decode_members<Run>);
}

tasks::CommunicationTask communication_task(const StepInfo& step, Interval time, bool is_master) {
  const auto rank = [](std::uint32_t number) {
    return number == none ? std::nullopt : std::optional(number);
  };
  return {.start = time.start,
          .duration = time.length(),
          .type = step.name,
          .transport = step.transport,
          .link = step.link,
          .bytes = step.bytes,
          .plane = step.plane,
          .source = rank(step.source),
          .target = rank(step.target),
          .is_payload = step.is_payload,
          .is_master = is_master};
}

}  // namespace tracemill::raw
