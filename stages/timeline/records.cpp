// The table views of the timeline's records.
#include "tracemill/ascend/timeline.hpp"

namespace tracemill {
namespace {

template <class Record>
Value flow_id_of(const Record& record) {
  return record.flow_id == no_flow ? Value() : Value::of_text(std::to_string(record.flow_id));
}

}  // namespace

RecordType Event::describe() {
  return Describe<Event>("event")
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
          "args", ValueKind::text, [](const Event& event) { return Value::of_text(event.args()); },
          "a JSON object, read from the source file on demand");
}

RecordType HostRange::describe() {
  return Describe<HostRange>("host_range")
      .column("name", &HostRange::name)
      .time("start_us", &HostRange::start)
      .time("duration_us", &HostRange::duration)
      .column("thread", &HostRange::thread)
      .computed("flow_id", ValueKind::text, flow_id_of<HostRange>)
      .column("is_stack", &HostRange::is_stack, "1 for a Python function")
      .column("custom_info", &HostRange::custom_info)
      .column("args", &HostRange::args, "a JSON object, from MindSpore 2.5 only");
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
      .column("is_mstx", &Launch::is_mstx, "1 for an mstx range and the host event that marked it");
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
