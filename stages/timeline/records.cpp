// The table views of the timeline's records, and how they are stored.
#include <charconv>
#include <stdexcept>

#include "proto/timeline.pb.h"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/span_store.hpp"

namespace tracemill {
namespace {

template <class Record>
Value flow_id_of(const Record& record) {
  return record.flow_id == no_flow ? Value() : Value::of_text(std::to_string(record.flow_id));
}

/// Lets a computed column set its field, when a record is stored as columns.
template <class Record>
void restore_from(RecordType& type, std::string_view column,
                  void (*set)(Record&, std::string_view text, Interner&)) {
  type.fields.at(find_column(type.columns, column).value()).set =
      [set](void* record, const Value& cell, Interner& intern) {
        if (!cell.is_null()) set(*static_cast<Record*>(record), cell.text(), intern);
      };
}

template <class Record>
void set_flow_id(Record& record, std::string_view text, Interner& /*intern*/) {
  std::from_chars(text.data(), text.data() + text.size(), record.flow_id);
}

template <class Message>
Message parse_stored(std::string_view bytes) {
  Message message;
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    throw std::runtime_error("a stored timeline record is corrupt; run again with --force");
  }
  return message;
}

std::string encode_event(const Event& event) {
  stored_timeline::Event stored;
  stored.set_start_ns(event.start);
  stored.set_duration_ns(event.duration);
  stored.set_pid(event.pid);
  stored.set_tid(event.tid);
  stored.set_name(std::string(event.name.view()));
  stored.set_category(std::string(event.category.view()));
  if (event.flow_id != no_flow) stored.set_flow_id(event.flow_id);
  stored.set_extra_args(std::string(event.extra_args.view()));
  stored.set_phase(static_cast<unsigned char>(event.phase));
  stored.set_source(event.source.load());
  stored.set_args_tail(event.args_tail);
  stored.set_is_sealed(event.seal == event.fingerprint());
  return stored.SerializeAsString();
}

Event decode_event(std::string_view bytes, Interner& intern) {
  const auto stored = parse_stored<stored_timeline::Event>(bytes);
  Event event{.start = stored.start_ns(),
              .duration = stored.duration_ns(),
              .pid = stored.pid(),
              .tid = stored.tid(),
              .name = intern(stored.name()),
              .category = intern(stored.category()),
              .flow_id = stored.has_flow_id() ? stored.flow_id() : no_flow,
              .extra_args = intern(stored.extra_args()),
              .source = restore_span(stored.source()),
              .phase = static_cast<char>(stored.phase()),
              .args_tail = static_cast<std::uint16_t>(stored.args_tail())};
  if (stored.is_sealed()) event.seal = event.fingerprint();
  return event;
}

std::string encode_launch(const Launch& launch) {
  stored_timeline::Launch stored;
  stored.set_name(std::string(launch.name.view()));
  stored.set_start_ns(launch.start);
  stored.set_duration_ns(launch.duration);
  stored.set_pid(launch.pid);
  stored.set_tid(launch.tid);
  stored.set_layer(static_cast<std::uint32_t>(launch.layer));
  stored.set_is_mstx(launch.is_mstx);
  stored.set_launch_name(std::string(launch.launch_name.view()));
  stored.set_launch_start_ns(launch.launch_start);
  stored.set_launch_tid(launch.launch_tid);
  return stored.SerializeAsString();
}

Launch decode_launch(std::string_view bytes, Interner& intern) {
  const auto stored = parse_stored<stored_timeline::Launch>(bytes);
  return {.name = intern(stored.name()),
          .start = stored.start_ns(),
          .duration = stored.duration_ns(),
          .pid = stored.pid(),
          .tid = stored.tid(),
          .layer = static_cast<Layer>(stored.layer()),
          .is_mstx = stored.is_mstx(),
          .launch_name = intern(stored.launch_name()),
          .launch_start = stored.launch_start_ns(),
          .launch_tid = stored.launch_tid()};
}

}  // namespace

RecordType Event::describe() {
  RecordType type =
      Describe<Event>("event")
          .column("name", &Event::name)
          .column("category", &Event::category)
          .computed(
              "phase", ValueKind::text,
              [](const Event& event) {
                return Value::of_view({&event.phase, 1});
              },
              "X for a slice, i an instant, C a counter, M metadata, s and f the ends of a flow")
          .column("pid", &Event::pid, "the layer")
          .column("tid", &Event::tid, "the thread or stream")
          .time("start_us", &Event::start)
          .time("duration_us", &Event::duration)
          .computed("flow_id", ValueKind::text, flow_id_of<Event>)
          .computed(
              "args", ValueKind::text,
              [](const Event& event) { return Value::of_text(event.args()); },
              "a JSON object, read from the source file on demand")
          .codec(encode_event, decode_event);
  // The first release stored events as columns.
  restore_from<Event>(type, "flow_id", set_flow_id<Event>);
  restore_from<Event>(type, "phase", [](Event& event, std::string_view text, Interner& /*intern*/) {
    if (!text.empty()) event.phase = text.front();
  });
  restore_from<Event>(type, "args", [](Event& event, std::string_view text, Interner& intern) {
    if (text != "{}") event.extra_args = intern(text);
  });
  return type;
}

RecordType HostRange::describe() {
  RecordType type = Describe<HostRange>("host_range")
                        .column("name", &HostRange::name)
                        .time("start_us", &HostRange::start)
                        .time("duration_us", &HostRange::duration)
                        .column("thread", &HostRange::thread)
                        .computed("flow_id", ValueKind::text, flow_id_of<HostRange>)
                        .column("is_stack", &HostRange::is_stack, "1 for a Python function")
                        .column("custom_info", &HostRange::custom_info)
                        .column("args", &HostRange::args, "a JSON object, from MindSpore 2.5 only");
  restore_from<HostRange>(type, "flow_id", set_flow_id<HostRange>);
  return type;
}

RecordType CpuOperator::describe() {
  return Describe<CpuOperator>("cpu_operator")
      .column("name", &CpuOperator::name)
      .column("type", &CpuOperator::type)
      .time("start_us", &CpuOperator::start)
      .time("duration_us", &CpuOperator::duration)
      .column("thread", &CpuOperator::thread);
}

RecordType OperatorShapes::describe() {
  return Describe<OperatorShapes>("operator_shapes")
      .column("name", &OperatorShapes::name)
      .column("input_shapes", &OperatorShapes::input_shapes)
      .column("input_types", &OperatorShapes::input_types);
}

RecordType Launch::describe() {
  return Describe<Launch>("launch")
      .column("name", &Launch::name, "of the slice that was launched")
      .time("start_us", &Launch::start)
      .time("duration_us", &Launch::duration)
      .column("pid", &Launch::pid)
      .column("tid", &Launch::tid)
      .column("launch_name", &Launch::launch_name, "of the host event that launched it")
      .time("launch_start_us", &Launch::launch_start)
      .column("launch_tid", &Launch::launch_tid)
      .column("is_mstx", &Launch::is_mstx, "1 for an mstx range and the host event that marked it")
      .codec(encode_launch, decode_launch);
}

RecordType StepWindow::describe() {
  return Describe<StepWindow>("step_window")
      .column("step", &StepWindow::step)
      .time("start_us", &StepWindow::start)
      .time("end_us", &StepWindow::end)
      .time("marker_start_us", &StepWindow::marker_start)
      .time("marker_end_us", &StepWindow::marker_end)
      .column("marked", &StepWindow::marked, "0 for the one step of a capture without markers")
      .column("splits_tables", &StepWindow::splits_tables, "1 if tables are split by step")
      .column("selected", &StepWindow::selected, "0 if the option `steps` leaves it out");
}

RecordType StepTime::describe() {
  return Describe<StepTime>("step_time")
      .column("step", &StepTime::step)
      .time("computing_us", &StepTime::computing)
      .time("not_overlapped_us", &StepTime::not_overlapped, "communication while nothing computed")
      .time("overlapped_us", &StepTime::overlapped)
      .time("communication_us", &StepTime::communication)
      .time("free_us", &StepTime::free)
      .time("stage_us", &StepTime::stage)
      .time("bubble_us", &StepTime::bubble, "sending and receiving between pipeline stages")
      .time("not_overlapped_excluding_receive_us", &StepTime::not_overlapped_excluding_receive)
      .time("preparing_us", &StepTime::preparing, "until the device first had work");
}

}  // namespace tracemill
