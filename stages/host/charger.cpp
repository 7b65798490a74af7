#include "stages/host/charger.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/core.h>

namespace tracemill::host {
namespace {

/// An idle device starts a task within this time of its handover, clock error included.
constexpr Nanoseconds launch_latency = 100'000;
/// A device takes no longer to go from one queued task to the next.
constexpr Nanoseconds task_switch = 5'000;
/// Anything shorter is the ordinary cost of getting to the next launch.
constexpr Nanoseconds long_piece = 2'000'000;

std::string_view kind_of(Activity activity) {
  switch (activity) {
    case Activity::sync:
      return idle_kind::sync;
    case Activity::data:
      return idle_kind::data;
    case Activity::compilation:
    case Activity::collection:
      return idle_kind::pause;
    default:
      return idle_kind::launch;
  }
}

void extend_to_end_of_call(Handover& handover, const LaunchCalls& calls) {
  const auto own = calls.find(handover.thread);
  if (own == calls.end()) return;
  if (const auto call = index_holding(own->second, handover.time)) {
    handover.time = own->second[*call].end;
  }
}

}  // namespace

bool Gap::is_queued() const {
  return time.length() <= task_switch || (next && next->time <= time.start);
}

std::vector<Gap> gaps_between(const Intervals& idle, const std::vector<Handover>& handovers,
                              const LaunchCalls& calls) {
  std::vector<Gap> gaps;
  gaps.reserve(idle.size());
  auto next = handovers.begin();
  for (const Interval time : idle) {
    Gap& gap = gaps.emplace_back(Gap{.time = time});
    // The two ends are rounded apart, but never by as much as a kernel lasts.
    constexpr Nanoseconds rounding = 500;
    while (next != handovers.end() && next->task_start < time.end - rounding) ++next;
    // A task can have two, of the framework and of CANN, and is on its way only after the later.
    for (auto one = next; one != handovers.end() && one->task_start == next->task_start; ++one) {
      if (one->task_start > time.end + task_switch) break;
      if (!gap.next || one->time > gap.next->time) gap.next = *one;
    }
    if (gap.next && time.length() > task_switch) extend_to_end_of_call(*gap.next, calls);
  }
  return gaps;
}

Charger::Charger(std::vector<Work> work, bool sees_framework, SymbolPool& symbols)
    : work_(std::move(work)), sees_framework_(sees_framework), intern_(symbols) {}

void Charger::advance_to(Nanoseconds time) {
  std::erase_if(under_way_, [time](const Work* work) { return work->time.end <= time; });
  for (; next_ < work_.size() && work_[next_].time.start <= time; ++next_) {
    if (work_[next_].time.end > time) under_way_.push_back(&work_[next_]);
  }
}

/// While the thread that launches is busy, the others may be far ahead of it, or waiting for it.
const Work* Charger::most_telling(const Gap& gap) const {
  const auto weight = [&](const Work* work) {
    const bool stops_all = work->activity >= Activity::compilation;
    const bool launches =
        gap.next && work->thread == gap.next->thread && work->activity > Activity::range;
    // The name settles ties, so that the order of the layers does not.
    return std::tuple(stops_all, launches, work->activity, work->time.start, -work->time.end,
                      work->name.view());
  };
  return under_way_.empty() ? nullptr : std::ranges::max(under_way_, {}, weight);
}

/// It is the operator that asked for a synchronisation that a user can change.
Symbol Charger::name_with_caller(const Work& sync) {
  const Work* caller = nullptr;
  for (const Work* work : under_way_) {
    const bool is_operator = work->activity == Activity::operation || work->name == "aten::item";
    if (is_operator && work->thread == sync.thread && work->name != sync.name) caller = work;
  }
  if (caller == nullptr) return sync.name;
  Symbol& name = sync_names_[{sync.name, caller->name}];
  if (name.empty()) name = intern_(fmt::format("{} in {}", sync.name.view(), caller->name.view()));
  return name;
}

void Charger::cut_into_pieces(const Gap& gap, Nanoseconds end) {
  for (Nanoseconds time = gap.time.start; time < end;) {
    advance_to(time);
    Piece piece{.time = {time, end}};
    if (next_ < work_.size()) piece.time.end = std::min(end, work_[next_].time.start);
    for (const Work* work : under_way_) piece.time.end = std::min(piece.time.end, work->time.end);
    if (const Work* work = most_telling(gap)) {
      piece.activity = work->activity;
      piece.name = work->activity == Activity::sync ? name_with_caller(*work) : work->name;
    }
    time = piece.time.end;
    if (!pieces_.empty() && pieces_.back().activity == piece.activity &&
        pieces_.back().name == piece.name) {
      pieces_.back().time.end = time;
    } else {
      pieces_.push_back(piece);
    }
  }
}

/// Between operators the interpreter is on its way to the next one, unless it takes long.
void Charger::join_short_pieces_to_next() {
  const auto is_between = [](const Piece& piece) { return piece.activity <= Activity::range; };
  for (auto first = pieces_.begin(); first != pieces_.end();) {
    first = std::find_if(first, pieces_.end(), is_between);
    const auto end = std::find_if_not(first, pieces_.end(), is_between);
    if (first != end && std::prev(end)->time.end - first->time.start < long_piece) {
      const auto neighbour = end != pieces_.end() || first == pieces_.begin() ? end : first - 1;
      const bool is_launch =
          neighbour != pieces_.end() && kind_of(neighbour->activity) == idle_kind::launch;
      const Symbol name = is_launch ? neighbour->name : intern_("(between operators)");
      for (; first != end; ++first) *first = {first->time, Activity::launching, name};
    }
    first = end;
  }
}

/// A host that had not waited would have been this far ahead, and its next launches in time.
void Charger::charge_refill_to(const Work& sync, Nanoseconds waited) {
  const auto own = std::ranges::find(pieces_, Activity::sync, &Piece::activity);
  const Symbol name = own != pieces_.end() ? own->name : sync.name;
  for (Piece& piece : pieces_) {
    if (piece.activity == Activity::sync) continue;
    const bool is_ordinary = piece.activity > Activity::range && piece.activity < Activity::sync &&
                             piece.time.length() < long_piece;
    waited -= piece.time.length();
    if (waited < 0) return;
    if (is_ordinary) piece = {piece.time, Activity::sync, name};
  }
}

IdleStretch Charger::stretch_of(const Piece& piece) {
  std::string_view kind = kind_of(piece.activity);
  Symbol name = piece.name;
  if (piece.activity == Activity::range) {
    kind = piece.time.length() < long_piece ? idle_kind::other : idle_kind::pause;
  } else if (piece.activity == Activity::none) {
    kind = sees_framework_ ? idle_kind::unexplained : idle_kind::other;
    name = intern_(sees_framework_ ? "(nothing recorded)" : "(outside CANN)");
  }
  return {piece.time.start, piece.time.length(), intern_(kind), name};
}

void Charger::charge(const Gap& gap, std::vector<IdleStretch>& stretches) {
  Nanoseconds end = gap.time.start;
  pieces_.clear();
  if (!gap.is_queued()) {
    advance_to(gap.time.start);
    const Work* const first = most_telling(gap);
    const bool starts_in_sync = first != nullptr && first->activity == Activity::sync;
    // A host that is in one call through the whole gap launched nothing: the device runs a graph.
    const bool is_in_call =
        starts_in_sync || (first != nullptr && first->activity == Activity::runtime);
    const bool waits_on = is_in_call && !gap.next && first->time.end > gap.time.end + task_switch;
    if (!waits_on) {
      end = gap.next ? std::min(gap.next->time, gap.time.end) : gap.time.end;
      cut_into_pieces(gap, end);
      join_short_pieces_to_next();
      if (starts_in_sync) charge_refill_to(*first, gap.time.start - first->time.start);
      if (gap.time.end - end < launch_latency) end = pieces_.back().time.end = gap.time.end;
    }
  }
  const std::size_t earlier = stretches.size();
  for (const Piece& piece : pieces_) {
    const IdleStretch stretch = stretch_of(piece);
    if (stretches.size() > earlier && stretches.back().kind == stretch.kind &&
        stretches.back().name == stretch.name) {
      stretches.back().duration += stretch.duration;
    } else {
      stretches.push_back(stretch);
    }
  }
  if (end < gap.time.end) {
    stretches.push_back(
        {end, gap.time.end - end, intern_(idle_kind::other), intern_(between_queued_kernels)});
  }
}

}  // namespace tracemill::host
