// When the device ran each task: its starts and ends, paired.
#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "stages/raw/codes.hpp"
#include "stages/raw/series.hpp"
#include "stages/raw/settings.hpp"

namespace tracemill::raw {

struct DeviceRun {
  Tick tick = 0;  // of its start
  Tick end_tick = 0;
  std::uint32_t context = none;  // only a sub-task has one
  std::uint32_t batch = 0;
  std::uint16_t stream = 0;
  std::uint16_t task = 0;
  std::uint8_t type = 0;  // in Table::subtask for a sub-task, else in Table::queue_entry

  auto ids() const { return std::tuple(stream, task, context); }
  std::string_view type_name() const {
    return listed_name(context == none ? Table::queue_entry : Table::subtask, type);
  }
};

/// The first bytes of a device's record of a task.
struct TaskHeader {
  std::uint8_t kind = 0;
  std::uint8_t entry = 0;
  std::uint16_t stream = 0;
  std::uint16_t task = 0;
};

/// Whether the capture has the wide form of stream and task ids.
bool has_wide_ids(const Context& context);
TaskHeader decode_header(const Record& record, bool has_wide_ids, bool is_mark);

/// Whether `count` of `all` are more than the start and the end of profiling explain.
constexpr bool is_large_share(std::size_t count, std::size_t all) {
  constexpr std::size_t few = 16;
  constexpr std::size_t one_in = 20;
  return count > 0 && (count == all || (count > few && count > all / one_in));
}

/// By their ids, then by their starts.
std::vector<DeviceRun> read_device_runs(const Context& context, bool has_wide_ids);

}  // namespace tracemill::raw
