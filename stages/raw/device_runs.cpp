#include "stages/raw/device_runs.hpp"

#include <algorithm>
#include <optional>
#include <span>

#include <fmt/core.h>

#include "stages/raw/batches.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::raw {
namespace {

constexpr ProblemKind few_unpaired{"raw_unpaired_marks", Severity::note};
constexpr ProblemKind many_unpaired{"raw_marks_missing", Severity::damage};

enum MarkKind : std::uint8_t { task_start = 0, task_end = 1, subtask_start = 34, subtask_end = 35 };

/// A start or an end.
struct Mark {
  Tick tick;
  std::uint32_t context;
  std::uint16_t stream;
  std::uint16_t task;
  std::uint8_t type;
  bool is_end;

  std::uint64_t ids() const {
    return std::uint64_t{stream} << 48 | std::uint64_t{task} << 32 | context;
  }
};

std::optional<Mark> decode_mark(const Record& record, bool wide) {
  const auto [kind, entry, stream, task] = decode_header(record, wide, true);
  if (kind == task_start || kind == task_end) {
    return Mark{record.u64(8), none, stream, task, entry, kind == task_end};
  }
  if (kind == subtask_start || kind == subtask_end) {
    return Mark{record.u64(8), record.u16(18), stream, task, record.u8(16), kind == subtask_end};
  }
  return std::nullopt;
}

std::optional<Flip> decode_flip(const Record& record) {
  constexpr std::uint8_t flip = 14;
  if (const std::uint8_t kind = record.u8(1); kind != flip) {
    record.report(not_decoded, fmt::format("left a record of kind {} undecoded", kind));
    return std::nullopt;
  }
  const std::uint16_t task = record.u16(22);
  const bool may_be_late = task != 0 && task != 0xFFFF;
  return Flip{record.u64(8), static_cast<std::uint16_t>(record.u16(16) & 0x7FF),
              may_be_late ? task + 1U : 0};
}

/// The starts and ends of one task and context, each in tick order.
void pair_marks(std::span<const Mark> starts, std::span<const Mark> ends,
                std::vector<DeviceRun>& runs) {
  const auto add = [&runs](const Mark& start, const Mark& end) {
    runs.push_back({start.tick, end.tick, start.context, 0, start.stream, start.task, start.type});
  };
  const auto is_in_order = [](const Mark& start, const Mark& end) {
    return start.tick <= end.tick;
  };
  if (std::ranges::equal(starts, ends, is_in_order)) {
    for (std::size_t index = 0; index < starts.size(); ++index) add(starts[index], ends[index]);
    return;
  }
  auto end = ends.begin();
  for (auto start = starts.begin(); start != starts.end(); ++start) {
    while (end != ends.end() && end->tick < start->tick) ++end;
    if (end == ends.end()) return;
    if (start + 1 == starts.end() || end->tick < start[1].tick) add(*start, *end++);
  }
}

std::vector<DeviceRun> read_pairs(const Context& context, bool wide) {
  std::vector<Mark> marks = read_series(
      context, layout::marks, [wide](const Record& record) { return decode_mark(record, wide); });
  context.sort(marks, [](const Mark& a, const Mark& b) {
    if (a.ids() != b.ids()) return a.ids() < b.ids();
    return a.is_end != b.is_end ? b.is_end : a.tick < b.tick;
  });
  std::vector<DeviceRun> runs;
  runs.reserve(marks.size() / 2);
  for (auto first = marks.begin(); first != marks.end();) {
    const auto last = std::find_if(first, marks.end(),
                                   [&](const Mark& mark) { return mark.ids() != first->ids(); });
    const auto ends = std::ranges::find(first, last, true, &Mark::is_end);
    pair_marks({first, ends}, {ends, last}, runs);
    first = last;
  }
  if (const std::size_t unpaired = marks.size() - 2 * runs.size(); unpaired > 0) {
    context.report(is_large_share(unpaired, marks.size()) ? many_unpaired : few_unpaired,
                   place_of(context.capture(), layout::marks),
                   fmt::format("left out {} with only a start or an end; kept {}",
                               counted(unpaired, "task"), with_thousands(runs.size())));
  }
  return runs;
}

}  // namespace

bool has_wide_ids(const Context& context) {
  const std::vector<std::uint8_t> flags = read_series(
      context, layout::id_width, [](const Record& record) { return std::optional(record.u8(24)); });
  return !flags.empty() && flags.back() == 1;
}

// The stream's field has bits to spare. They say which bits it has swapped with the task's.
TaskHeader decode_header(const Record& record, bool has_wide_ids, bool is_mark) {
  const unsigned kind = record.u16(0) & 0x3F;
  const unsigned entry = record.u16(0) >> 10;
  const auto header = [&](unsigned stream, unsigned task) {
    return TaskHeader{static_cast<std::uint8_t>(kind), static_cast<std::uint8_t>(entry),
                      static_cast<std::uint16_t>(stream), static_cast<std::uint16_t>(task)};
  };
  const unsigned stream = record.u16(4);
  const unsigned task = record.u16(6);
  if (has_wide_ids) {
    const bool never_swaps = is_mark && (entry == 3 || entry == 4);
    if ((stream & 0x8000) == 0 || never_swaps) return header(stream & 0x7FFF, task);
    return header(task & 0x7FFF, (task & 0x8000) | (stream & 0x7FFF));
  }
  if ((stream & 0x1000) != 0) return header(stream & 0x7FF, (task & 0x1FFF) | (stream & 0xE000));
  if ((stream & 0x2000) != 0) return header(task & 0x7FF, (task & 0xF000) | (stream & 0xFFF));
  return header(stream & 0x7FF, task);
}

std::vector<DeviceRun> read_device_runs(const Context& context, bool has_wide_ids) {
  std::vector<DeviceRun> runs = read_pairs(context, has_wide_ids);
  const std::vector<Flip> flips = read_series(context, layout::scheduler, decode_flip);
  if (!flips.empty()) {
    // Tasks and sub-tasks are sequences of their own.
    context.sort(runs, [](const DeviceRun& a, const DeviceRun& b) {
      return std::tuple(a.context == none, a.stream, a.tick) <
             std::tuple(b.context == none, b.stream, b.tick);
    });
    const auto tasks = std::ranges::find(runs, none, &DeviceRun::context);
    assign_batches(std::span(runs.begin(), tasks), flips, 1);
    assign_batches(std::span(tasks, runs.end()), flips, 1);
    context.sort(runs, [](const DeviceRun& a, const DeviceRun& b) { return a.ids() < b.ids(); });
  }
  const std::size_t unknown =
      std::erase_if(runs, [](const DeviceRun& run) { return run.type_name().empty(); });
  if (unknown > 0) {
    context.report(is_large_share(unknown, unknown + runs.size()) ? bad_record : not_decoded,
                   place_of(context.capture(), layout::marks),
                   fmt::format("left out {} of an unknown type", counted(unknown, "task")));
  }
  return runs;
}

}  // namespace tracemill::raw
