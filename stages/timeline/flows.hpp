// The flows that the assembler adds to a timeline.
#pragma once

#include <vector>

#include "stages/timeline/framework.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/context.hpp"

namespace tracemill::timeline {

struct Point {
  std::int64_t pid = 0;
  std::int64_t tid = 0;
  Nanoseconds time = 0;
};

/// Makes the two events of each flow, under an id that no other flow of the trace has.
class FlowMaker {
 public:
  explicit FlowMaker(SymbolPool& symbols) : intern_(symbols) {}

  /// Call this for each flow event of the trace, before the first `add`.
  void avoid(std::uint64_t id) {
    if (id >= next_id_ && id < exact_in_a_double) next_id_ = id + 1;
  }

  void add(const FlowStyle& style, const Point& from, const Point& to, std::vector<Event>& out);

 private:
  static constexpr std::uint64_t exact_in_a_double = std::uint64_t{1} << 53;

  Interner intern_;
  // Far above msprof's usual ids, yet within the 16 digits that Perfetto reads of one.
  std::uint64_t next_id_ = 9'000'000'000'000'000;
};

/// Pairs the starts of the framework's own flows with the host slices that end them.
class HostFlows {
 public:
  struct Flow {
    Point from;
    Point to;
  };

  void add(const Event& start_or_slice);

  /// The flows whose id has exactly one start and one end, by id. Reports the others.
  std::vector<Flow> take_pairs(const Context& context);

 private:
  struct End {
    std::uint64_t id;
    Point point;
    bool is_start;
  };

  std::vector<End> ends_;
};

}  // namespace tracemill::timeline
