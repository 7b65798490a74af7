#include "stages/timeline/flows.hpp"

namespace tracemill::timeline {
namespace {

constexpr ProblemKind unmatched_host_flow{"unmatched_host_flow", Severity::note};

}  // namespace

void FlowMaker::add(const FlowStyle& style, const Point& from, const Point& to,
                    std::vector<Event>& out) {
  const Symbol name = intern_(style.name);
  const Symbol category = intern_(style.category);
  for (const auto& [point, phase] : {std::pair(from, phase::flow_start), {to, phase::flow_end}}) {
    out.push_back({.start = point.time,
                   .pid = point.pid,
                   .tid = point.tid,
                   .name = name,
                   .category = category,
                   .flow_id = next_id_,
                   .phase = phase});
  }
  ++next_id_;
}

void HostFlows::add(const Event& start_or_slice) {
  const Event& event = start_or_slice;
  ends_.push_back({event.flow_id, {event.pid, event.tid, event.start}, event.is_flow()});
}

std::vector<HostFlows::Flow> HostFlows::take_pairs(const Context& context) {
  std::vector<End> ends = std::move(ends_);
  context.sort(ends, [](const End& a, const End& b) { return a.id < b.id; });

  std::vector<Flow> flows;
  std::uint64_t unmatched = 0;
  for (auto first = ends.begin(); first != ends.end();) {
    const auto last =
        std::find_if(first, ends.end(), [&](const End& end) { return end.id != first->id; });
    if (last - first != 2 || first[0].is_start == first[1].is_start) {
      ++unmatched;
    } else if (first->is_start) {
      flows.push_back({first[0].point, first[1].point});
    } else {
      flows.push_back({first[1].point, first[0].point});
    }
    first = last;
  }
  if (unmatched > 0) {
    context.report(unmatched_host_flow, {},
                   "left out a flow between host events that lacks exactly one start and one end",
                   unmatched);
  }
  return flows;
}

}  // namespace tracemill::timeline
