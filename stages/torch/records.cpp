#include "stages/torch/records.hpp"

#include "stages/formats/member_codec.hpp"

namespace tracemill::torch {

RecordType Operator::describe() {
  return Describe<Operator>("torch_operator")
      .column("name", &Operator::name)
      .time("start_us", &Operator::start)
      .time("duration_us", &Operator::duration)
      .column("process", &Operator::process)
      .column("thread", &Operator::thread)
      .column("sequence", &Operator::sequence, "shared by a forward operator and its backward one")
      .column("forward_thread", &Operator::forward_thread, "0 for a forward operator")
      .column("input_types", &Operator::input_types)
      .column("input_shapes", &Operator::input_shapes)
      .column("call_stack", &Operator::call_stack)
      .column("modules", &Operator::modules)
      .column("flops", &Operator::flops)
      .codec(encode_members<Operator>, decode_members<Operator>);
}

RecordType QueueTask::describe() {
  return Describe<QueueTask>("torch_queue_task")
      .column("name", &QueueTask::name)
      .time("start_us", &QueueTask::start)
      .time("duration_us", &QueueTask::duration)
      .column("process", &QueueTask::process)
      .column("thread", &QueueTask::thread)
      .column("id", &QueueTask::id, "shared by an enqueue and its dequeue")
      .column("is_dequeue", &QueueTask::is_dequeue);
}

RecordType PythonFrame::describe() {
  return Describe<PythonFrame>("python_frame")
      .column("name", &PythonFrame::name)
      .time("start_us", &PythonFrame::start)
      .time("duration_us", &PythonFrame::duration)
      .column("process", &PythonFrame::process)
      .column("thread", &PythonFrame::thread)
      .column("id", &PythonFrame::id, "unique on its thread")
      .column("parent_id", &PythonFrame::parent_id)
      .column("module_id", &PythonFrame::module_id, "which object of its class, for an nn.Module");
}

RecordType Collection::describe() {
  return Describe<Collection>("garbage_collection")
      .time("start_us", &Collection::start)
      .time("duration_us", &Collection::duration)
      .column("process", &Collection::process);
}

RecordType MemoryEvent::describe() {
  return Describe<MemoryEvent>("torch_memory_event")
      .time("time_us", &MemoryEvent::time)
      .column("action", &MemoryEvent::action, "0 allocates, 1 releases, 2 ends the streams' use")
      .column("address", &MemoryEvent::address)
      .column("bytes", &MemoryEvent::bytes, "negative for a release")
      .column("allocated_bytes", &MemoryEvent::allocated_bytes)
      .column("reserved_bytes", &MemoryEvent::reserved_bytes)
      .column("active_bytes", &MemoryEvent::active_bytes)
      .column("stream_pointer", &MemoryEvent::stream_pointer)
      .column("thread", &MemoryEvent::thread)
      .column("device", &MemoryEvent::device, "such as NPU:0")
      .column("is_workspace", &MemoryEvent::is_workspace)
      .column("is_external", &MemoryEvent::is_external, "from another allocator than torch_npu's");
}

RecordType MemoryBlock::describe() {
  return Describe<MemoryBlock>("torch_memory_block")
      .column("name", &MemoryBlock::name, "its operator")
      .column("bytes", &MemoryBlock::bytes)
      .time("allocation_time_us", &MemoryBlock::allocation_time)
      .time("release_time_us", &MemoryBlock::release_time)
      .time("active_release_time_us", &MemoryBlock::active_release_time, "when no stream used it")
      .column("allocated_at_allocation", &MemoryBlock::allocated_at_allocation, "the pool's bytes")
      .column("reserved_at_allocation", &MemoryBlock::reserved_at_allocation)
      .column("active_at_allocation", &MemoryBlock::active_at_allocation)
      .column("allocated_at_release", &MemoryBlock::allocated_at_release)
      .column("reserved_at_release", &MemoryBlock::reserved_at_release)
      .column("active_at_release", &MemoryBlock::active_at_release)
      .column("stream_pointer", &MemoryBlock::stream_pointer)
      .column("device", &MemoryBlock::device, "such as NPU:0");
}

RecordType MemoryLevel::describe() {
  return Describe<MemoryLevel>("torch_memory_level")
      .column("component", &MemoryLevel::component, "APP, PTA, GE, PTA+GE or WORKSPACE")
      .time("time_us", &MemoryLevel::time)
      .column("allocated_bytes", &MemoryLevel::allocated_bytes)
      .column("reserved_bytes", &MemoryLevel::reserved_bytes)
      .column("active_bytes", &MemoryLevel::active_bytes)
      .column("stream_pointer", &MemoryLevel::stream_pointer)
      .column("device", &MemoryLevel::device, "such as NPU:0");
}

}  // namespace tracemill::torch
