#include "tools/synth/writers/database_memory.hpp"

#include "tools/synth/writers/database_file.hpp"

namespace tracemill::synth {
namespace {

constexpr int hccl_module = 3;
constexpr std::int64_t stored_stream = 0x357c'95f0;

}  // namespace

DatabaseMemory::DatabaseMemory(const Capture& capture)
    : capture_(capture), file_(*capture.database()) {
  file_.table("ENUM_MODULE", "id INTEGER PRIMARY KEY, name TEXT")
      .add(hccl_module, std::string_view("HCCL"));
}

void DatabaseMemory::allocate(std::string_view owner, std::int64_t bytes, const Level& level) {
  blocks_.push_back({file_.string(owner), bytes, level});
  add_level(level);
}

void DatabaseMemory::release(const Level& level) {
  const auto [owner, bytes, first] = blocks_.back();
  blocks_.pop_back();
  const Nanoseconds end = capture_.epoch_time(level.time);
  const Nanoseconds life = level.time - first.time;
  file_
      .table("OP_MEMORY",
             "name INTEGER, size INTEGER, allocationTime INTEGER, releaseTime INTEGER, "
             "activeReleaseTime INTEGER, duration INTEGER, activeDuration INTEGER, "
             "allocationTotalAllocated INTEGER, allocationTotalReserved INTEGER, "
             "allocationTotalActive INTEGER, releaseTotalAllocated INTEGER, "
             "releaseTotalReserved INTEGER, releaseTotalActive INTEGER, streamPtr INTEGER, "
             "deviceId INTEGER")
      .add(owner, bytes, end - life, end, end, life, life, first.in_use, first.reserved,
           first.in_use, level.in_use, level.reserved, level.in_use, stored_stream,
           capture_.device());
  add_level(level);
}

void DatabaseMemory::add_level(const Level& level) {
  DatabaseTable& table = file_.table(
      "MEMORY_RECORD",
      "component INTEGER, timestamp INTEGER, totalAllocated INTEGER, totalReserved INTEGER, "
      "totalActive INTEGER, streamPtr INTEGER, deviceId INTEGER");
  for (const std::string_view component : {"PTA", "PTA+GE"}) {
    table.add(file_.string(component), capture_.epoch_time(level.time), level.in_use,
              level.reserved, level.in_use, stored_stream, capture_.device());
  }
}

void DatabaseMemory::sample(Nanoseconds time, std::int64_t reserved) {
  const Nanoseconds now = capture_.epoch_time(time);
  const int device = capture_.device();
  file_
      .table("NPU_MEM",
             "type INTEGER, ddr NUMERIC, hbm NUMERIC, timestampNs INTEGER, deviceId INTEGER")
      .add(file_.string("app"), 0, reserved, now, device);
  file_
      .table("NPU_MODULE_MEM",
             "moduleId INTEGER, timestampNs INTEGER, totalReserved NUMERIC, deviceId INTEGER")
      .add(hccl_module, now, 400 * mebibyte, device);
  if (capture_.is_torch()) return;
  file_
      .table("NPU_OP_MEM",
             "timestampNs INTEGER, totalAllocate NUMERIC, totalReserve NUMERIC, deviceId INTEGER")
      .add(now, mebibyte, 20 * mebibyte, device);
}

}  // namespace tracemill::synth
