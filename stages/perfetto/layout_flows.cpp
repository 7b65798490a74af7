// A Chrome trace's flows join points in time, and Perfetto's join slices.

#include "stages/perfetto/layout.hpp"

namespace tracemill::perfetto {
namespace {

constexpr Layout::SliceId no_slice = std::numeric_limits<Layout::SliceId>::max();

}  // namespace

void Layout::add_flow_event(const Event& event) {
  const std::uint32_t category =
      flow_categories_.try_emplace(event.category, flow_categories_.size()).first->second;
  flow_events_.push_back({event.start, event.flow_id, thread_number(event), category,
                          event.phase == phase::flow_start, event.phase == phase::flow_end});
}

// An operator's tasks start with it, on threads after its own, and are no longer than it is.
std::vector<std::optional<Layout::Collective>> Layout::find_meetings() {
  if (plan_.meetings.empty()) return {};
  sort_slices();
  std::vector<const Thread*> candidates;
  for (const Thread& thread : threads_) {
    if (layers_.kind(thread.pid) == Layer::communication) candidates.push_back(&thread);
  }
  std::vector<std::optional<Collective>> found;
  for (const TracePlan::Meeting& meeting : plan_.meetings) {
    std::optional<Collective>& best = found.emplace_back();
    std::tuple<bool, Nanoseconds, std::int64_t> best_fit;
    for (const Thread* thread : candidates) {
      const std::vector<Slice>& slices = thread->slices;
      for (auto slice = std::ranges::lower_bound(
               slices, meeting.start - TracePlan::Meeting::tolerance, {}, &Slice::start);
           slice != slices.end() && slice->start <= meeting.start + TracePlan::Meeting::tolerance;
           ++slice) {
        const std::tuple fit(slice->start != meeting.start, slice->start - slice->end, thread->tid);
        if (best && fit >= best_fit) continue;
        best = Collective{slice->id, thread->pid, thread->tid};
        best_fit = fit;
      }
    }
  }
  return found;
}

// Each event goes to the slice that started last among those that hold its time, ends included.
void Layout::bind_flow_events() {
  std::ranges::sort(flow_events_, {},
                    [](const FlowEvent& event) { return std::pair(event.place, event.time); });
  for (auto event = flow_events_.begin(); event != flow_events_.end();) {
    const std::uint32_t thread = event->place;
    const std::vector<Slice>& slices = threads_[thread].slices;
    auto next = slices.begin();
    std::vector<const Slice*> open;
    for (; event != flow_events_.end() && event->place == thread; ++event) {
      for (; next != slices.end() && next->start <= event->time; ++next) {
        if (next->end >= event->time) open.push_back(&*next);
      }
      while (!open.empty() && open.back()->end < event->time) open.pop_back();
      const bool is_bound = !open.empty() && slice_tracks_[open.back()->id] != 0;
      event->place = is_bound ? open.back()->id : no_slice;
    }
  }

  const auto flow_of = [](const FlowEvent& event) {
    return std::pair<std::uint32_t, std::uint64_t>(+event.category, event.id);
  };
  std::ranges::sort(flow_events_, {}, [&](const FlowEvent& event) {
    return std::tuple(flow_of(event), event.time, event.is_end - event.is_start, event.place);
  });
  flows_.reserve(flows_.size() + flow_events_.size());
  for (auto first = flow_events_.begin(); first != flow_events_.end();) {
    const auto last = std::find_if(first, flow_events_.end(), [&](const FlowEvent& event) {
      return flow_of(event) != flow_of(*first);
    });
    join_flow({first, last});
    first = last;
  }
  flow_events_ = std::vector<FlowEvent>();
  std::ranges::sort(flows_, {}, [](const FlowEnd& end) { return std::pair(end.slice, end.flow); });
}

// An id may be used again, and where clocks disagree an end comes before its start.
void Layout::join_flow(std::span<const FlowEvent> events) {
  const auto is_start = [](const FlowEvent& event) { return event.is_start != 0; };
  const auto first_start = std::ranges::find_if(events, is_start);
  SliceId from = first_start == events.end() ? no_slice : first_start->place;
  if (std::ranges::all_of(events, is_start)) loose_flow_events_ += events.size();
  for (const FlowEvent& event : events) {
    if (!is_start(event) && (from == no_slice || event.place == no_slice)) {
      ++loose_flow_events_;
    } else if (!is_start(event) && from != event.place) {
      const std::uint64_t flow = id_in_rank(plan_.rank, ++flow_count_);
      attach_flow(from, flow);
      attach_flow(event.place, flow);
    }
    if (event.is_end == 0) from = event.place;
  }
}

void Layout::get_flows(SliceId slice, std::vector<std::uint64_t>& flows) const {
  flows.clear();
  for (auto end = std::ranges::lower_bound(flows_, slice, {}, &FlowEnd::slice);
       end != flows_.end() && end->slice == slice; ++end) {
    flows.push_back(end->flow);
  }
}

}  // namespace tracemill::perfetto
