#include <algorithm>
#include <cmath>

#include "stages/diagnosis/observation/observation.hpp"
#include "tracemill/ascend/intervals.hpp"

namespace tracemill::diagnosis {
namespace {

/// A step is borrowed if the rank was recorded for this share of it.
constexpr double least_covered_share = 0.75;

Interval span_of(const digest::Digest& digest) {
  return {digest.steps().begin()->start_ns(), digest.steps().rbegin()->end_ns()};
}

Nanoseconds shared_time(Interval a, Interval b) {
  return std::max<Nanoseconds>(std::min(a.end, b.end) - std::max(a.start, b.start), 0);
}

/// Steps found in a pattern of kernels may start at another point of it on every rank.
bool has_numbered_steps(const digest::Digest& digest) {
  return digest.steps_size() > 1 && digest.steps_from() != "pattern";
}

/// Whether a rank has no use for the lender's steps. Two patterns need to agree only where the
/// ranks work together, which ties their clocks.
bool keeps_own_steps(const JobModel& job, const Clocks& clocks, Index lender, Index rank) {
  const digest::Digest& own = *job.ranks[rank].digest;
  const digest::Digest& lent = *job.ranks[lender].digest;
  if (own.steps_from() == "iterations") return !lent.has_step_markers();
  if (own.steps_from() != "pattern" || lent.steps_from() != "pattern")
    return has_numbered_steps(own);
  if (clocks[rank].root != clocks[lender].root) return true;
  const auto first_window = [&](Index index) {
    const digest::Step& step = job.ranks[index].digest->steps(0);
    return Interval{clocks[index].common(step.start_ns()), clocks[index].common(step.end_ns())};
  };
  return own.steps_size() == lent.steps_size() &&
         shared_time(first_window(rank), first_window(lender)) >=
             least_covered_share * first_window(lender).length();
}

/// Cuts the activity at the windows' ends too, sharing out the compute of a piece that is cut.
digest::Activity cut_anew(const digest::Activity& old, const Intervals& windows) {
  digest::Activity cut;
  cut.set_start_ns(std::max(old.start_ns(), windows.front().start));
  Nanoseconds piece_end = old.start_ns();
  for (int i = 0; i < old.length_ns_size(); ++i) {
    const Interval piece{piece_end, piece_end + old.length_ns(i)};
    const Interval head{piece.start, piece.end - old.tail_ns(i)};
    piece_end = piece.end;
    for (Nanoseconds from = std::max(piece.start, cut.start_ns()); from < piece.end;) {
      const auto window = first_ending_after(windows, from);
      Interval part{from, piece.end};
      if (window != windows.end()) {
        part.end = std::min(part.end, from < window->start ? window->start : window->end);
      }
      const Nanoseconds in_head = shared_time(part, head);
      cut.add_length_ns(part.length());
      cut.add_compute_ns(
          in_head == 0 ? 0 : std::llround(1.0 * old.compute_ns(i) * in_head / head.length()));
      cut.add_tail_ns(part.length() - in_head);
      from = part.end;
    }
  }
  return cut;
}

/// Works each step's breakdown out from the activity.
void measure_steps(const JobModel& job, const Rank& rank, const Intervals& windows,
                   digest::Digest& digest) {
  Intervals communicating;
  Intervals fused;
  for (Index index = rank.first_operation; index < rank.end_operation; ++index) {
    const Operation& operation = job.operations[index];
    (job.is_fused(index) ? fused : communicating).push_back({operation.start, operation.end});
  }
  communicating = merged(std::move(communicating));
  fused = merged(std::move(fused));
  const digest::Activity& activity = digest.activity();
  Interval piece{0, activity.start_ns()};
  for (int i = 0; i < activity.length_ns_size(); ++i) {
    piece = {piece.end, piece.end + activity.length_ns(i)};
    const auto holder = index_holding(windows, piece.start);
    if (!holder) continue;
    digest::Step& step = *digest.mutable_steps(static_cast<int>(*holder));
    const Nanoseconds middle = piece.start + piece.length() / 2;
    const Nanoseconds compute =
        index_holding(fused, middle) ? piece.length() : activity.compute_ns(i);
    step.set_compute_ns(step.compute_ns() + compute);
    if (index_holding(communicating, middle)) {
      step.set_overlapped_communication_ns(step.overlapped_communication_ns() + compute);
      step.set_exposed_communication_ns(step.exposed_communication_ns() + piece.length() - compute);
    } else {
      step.set_idle_ns(step.idle_ns() + piece.length() - compute);
    }
  }
}

/// Without activity, each step gets the share of the totals that its length gives it.
void share_out_steps(const digest::Digest& old, digest::Digest& digest) {
  for (digest::Step& step : *digest.mutable_steps()) {
    for (const digest::Step& whole : old.steps()) {
      const Interval window{whole.start_ns(), whole.end_ns()};
      const auto part = [&](Nanoseconds total) {
        return std::llround(1.0 * total * shared_time(window, {step.start_ns(), step.end_ns()}) /
                            std::max<Nanoseconds>(window.length(), 1));
      };
      step.set_compute_ns(step.compute_ns() + part(whole.compute_ns()));
      step.set_exposed_communication_ns(step.exposed_communication_ns() +
                                        part(whole.exposed_communication_ns()));
      step.set_idle_ns(step.idle_ns() + part(whole.idle_ns()));
    }
  }
}

void share_out_operators(const digest::Digest& old, digest::Digest& digest) {
  double compute = 0;
  for (const digest::Step& step : old.steps()) compute += step.compute_ns();
  for (digest::OperatorType& type : *digest.mutable_operator_types()) {
    type.clear_step_calls();
    type.clear_step_total_ns();
    type.clear_step_elements();
    for (const digest::Step& step : digest.steps()) {
      const double share = compute > 0 ? step.compute_ns() / compute : 0;
      type.add_step_calls(std::llround(type.calls() * share));
      type.add_step_total_ns(std::llround(type.total_ns() * share));
    }
  }
}

/// The lender's steps that the rank was recorded in, on its own clock.
std::vector<digest::Step> steps_to_borrow(const JobModel& job, const Clocks& clocks, Index lender,
                                          Index rank) {
  const digest::Digest& lent = *job.ranks[lender].digest;
  const Interval recorded = span_of(*job.ranks[rank].digest);
  const auto own = [&](Nanoseconds time) {
    if (clocks[rank].root == clocks[lender].root) {
      return clocks[rank].own(clocks[lender].common(time));
    }
    return recorded.end - (span_of(lent).end - time);
  };
  std::vector<digest::Step> steps;
  for (const digest::Step& step : lent.steps()) {
    const Interval window{own(step.start_ns()), own(step.end_ns())};
    if (window.length() <= 0 ||
        shared_time(window, recorded) < least_covered_share * window.length()) {
      continue;
    }
    digest::Step& borrowed = steps.emplace_back();
    borrowed.set_number(step.number());
    borrowed.set_start_ns(std::max(window.start, recorded.start));
    borrowed.set_end_ns(std::min(window.end, recorded.end));
  }
  return steps;
}

}  // namespace

std::vector<std::pair<Index, digest::Digest>> borrow_steps(const JobModel& job,
                                                           const Clocks& clocks) {
  const auto credit = [](const Rank& rank) {
    const digest::Digest& digest = *rank.digest;
    const bool is_placed = !digest.steps().empty() && span_of(digest).length() > 0;
    return std::tuple(is_placed, has_numbered_steps(digest), digest.has_step_markers(),
                      digest.steps_size());
  };
  const auto lender = std::ranges::max_element(job.ranks, {}, credit);
  if (lender == job.ranks.end() || !std::get<0>(credit(*lender))) return {};

  std::vector<std::pair<Index, digest::Digest>> borrowers;
  for (Index index = 0; index < job.ranks.size(); ++index) {
    const digest::Digest& old = *job.ranks[index].digest;
    if (&old == lender->digest || old.steps().empty()) continue;
    if (keeps_own_steps(job, clocks, lender - job.ranks.begin(), index)) continue;
    std::vector<digest::Step> steps =
        steps_to_borrow(job, clocks, lender - job.ranks.begin(), index);
    const bool gains_numbers = !old.has_step_markers() && lender->digest->has_step_markers();
    if (steps.size() < (gains_numbers ? 1U : 2U)) continue;

    digest::Digest& digest = borrowers.emplace_back(index, old).second;
    digest.clear_steps();
    digest.set_has_step_markers(lender->digest->has_step_markers());
    digest.set_steps_from(lender->digest->steps_from());
    digest.set_has_host_events(false);
    Intervals windows;
    for (digest::Step& step : steps) {
      windows.push_back({step.start_ns(), step.end_ns()});
      *digest.add_steps() = std::move(step);
    }
    if (old.activity().length_ns().empty()) {
      share_out_steps(old, digest);
    } else {
      *digest.mutable_activity() = cut_anew(old.activity(), windows);
      measure_steps(job, job.ranks[index], windows, digest);
    }
    share_out_operators(old, digest);
  }
  return borrowers;
}

}  // namespace tracemill::diagnosis
