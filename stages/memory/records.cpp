#include "tracemill/ascend/memory.hpp"

namespace tracemill {

RecordType PoolEvent::describe() {
  return Describe<PoolEvent>("pool_event")
      .column("owner", &PoolEvent::owner)
      .time("time_us", &PoolEvent::time)
      .column("is_free", &PoolEvent::is_free, "1 for a free, 0 for an allocation")
      .column("address", &PoolEvent::address)
      .column("bytes", &PoolEvent::bytes, "0 for a free")
      .column("pool_used_bytes", &PoolEvent::pool_used_bytes)
      .column("pool_reserved_bytes", &PoolEvent::pool_reserved_bytes)
      .column("stream_pointer", &PoolEvent::stream_pointer)
      .column("device", &PoolEvent::device);
}

RecordType Allocation::describe() {
  const auto lifetime = [](const Allocation& block) {
    if (!block.allocation_time || !block.release_time) return Value();
    return Value::of_time(*block.release_time - *block.allocation_time);
  };
  return Describe<Allocation>("allocation")
      .column("name", &Allocation::name, "its owner")
      .column("bytes", &Allocation::bytes)
      .time("allocation_time_us", &Allocation::allocation_time)
      .time("release_time_us", &Allocation::release_time, "empty if it was not released")
      .computed("duration_us", ValueKind::time, lifetime)
      .column("used_bytes_at_allocation", &Allocation::used_bytes_at_allocation)
      .column("reserved_bytes_at_allocation", &Allocation::reserved_bytes_at_allocation)
      .column("used_bytes_at_release", &Allocation::used_bytes_at_release)
      .column("reserved_bytes_at_release", &Allocation::reserved_bytes_at_release)
      .column("stream_pointer", &Allocation::stream_pointer)
      .column("device", &Allocation::device, "such as NPU:0");
}

RecordType MemorySample::describe() {
  return Describe<MemorySample>("memory_sample")
      .column("component", &MemorySample::component, "MindSpore, GE, MindSpore+GE, APP, ...")
      .time("time_us", &MemorySample::time)
      .column("allocated_bytes", &MemorySample::allocated_bytes)
      .column("reserved_bytes", &MemorySample::reserved_bytes)
      .column("active_bytes", &MemorySample::active_bytes)
      .column("device", &MemorySample::device, "such as NPU:0");
}

}  // namespace tracemill
