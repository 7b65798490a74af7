#include "stages/diagnosis/causes/segments.hpp"

#include <algorithm>
#include <numeric>

#include <absl/container/flat_hash_map.h>

namespace tracemill::diagnosis {
namespace {

/// A rank stops for an operation if it computes for less than this share of it.
constexpr double most_overlap_share = 0.25;
/// Steps that differ by more than this share of their operations do not hold the same work.
constexpr double most_extra_share = 0.2;

struct Stop {
  Index type = 0;
  Index checkpoint = 0;       // at the operation's end
  std::uint32_t kernels = 0;  // the hash of all that the step has run by then
};

struct StepStops {
  absl::flat_hash_map<Index, Stop> stops;  // by slot
  std::vector<Index> order;                // of the slots
  absl::flat_hash_map<Index, int> calls;   // by type
  int operations = 0;
};

StepStops find_stops(const Observation& seen, const StepSchedule& step) {
  StepStops found;
  absl::flat_hash_map<Index, double> compute_at_start;
  double compute = 0;
  std::uint32_t kernels = 0;
  for (Index index = step.first_checkpoint; index < step.end_checkpoint; ++index) {
    const Checkpoint& checkpoint = seen.schedule.checkpoints[index];
    compute += checkpoint.compute;
    kernels += checkpoint.kernels;
    if (checkpoint.kind == Checkpoint::Kind::operation_start) {
      compute_at_start[checkpoint.operation] = compute;
      ++found.calls[seen.job.operations[checkpoint.operation].type];
      ++found.operations;
    } else if (const auto start = compute_at_start.extract(checkpoint.operation)) {
      const Operation& operation = seen.job.operations[checkpoint.operation];
      const Index slot = seen.layout.slot_of[checkpoint.operation];
      const double overlap = compute - start.mapped();
      if (slot == none || overlap > most_overlap_share * (operation.end - operation.start))
        continue;
      found.stops[slot] = {operation.type, index, kernels};
      found.order.push_back(slot);
    }
  }
  return found;
}

/// The slots at which every rank stops, in one order. Where a rank has extra calls of a type, such
/// as the one that logs the loss, equal slots are the same place only if equal kernels led there.
std::vector<Index> shared_stops(std::vector<StepStops>& ranks) {
  std::vector<Index> shared;
  for (const Index slot : ranks[0].order) {
    const Stop first = ranks[0].stops[slot];
    const auto stops_there_too = [&](StepStops& rank) {
      const auto own = rank.stops.find(slot);
      return own != rank.stops.end() &&
             (rank.calls[first.type] == ranks[0].calls[first.type] ||
              (first.kernels != 0 && own->second.kernels == first.kernels)) &&
             (shared.empty() || rank.stops[shared.back()].checkpoint < own->second.checkpoint);
    };
    if (std::ranges::all_of(ranks, stops_there_too)) shared.push_back(slot);
  }
  return shared;
}

/// Whether it communicates with no operators on record, so that its waits look like idle time.
bool hides_its_waits(const Rank& rank) {
  return !rank.communicates() &&
         std::ranges::any_of(rank.digest->steps(), &digest::Step::exposed_communication_ns);
}

void cut_step(const Observation& seen, Index step, PeerSegments& peers) {
  std::vector<StepStops> ranks;
  for (const Index rank : peers.ranks) {
    const RankSchedule& schedule = seen.schedule.ranks[rank];
    if (schedule.steps[step].empty()) return;
    ranks.push_back(find_stops(seen, schedule.steps[step]));
    // Compute that was only spread over the step says nothing of its parts.
    if (schedule.estimated) ranks.back() = {.operations = ranks.back().operations};
  }
  const auto [fewest, most] = std::ranges::minmax_element(ranks, {}, &StepStops::operations);
  if (most->operations > fewest->operations * (1 + most_extra_share) + 1) return;

  std::vector<Index> slots = shared_stops(ranks);
  slots.push_back(none);
  for (std::size_t stop = 0; stop < slots.size(); ++stop) {
    Segment segment{.step = step, .slot = slots[stop]};
    segment.pieces.reserve(ranks.size());
    for (std::size_t peer = 0; peer < ranks.size(); ++peer) {
      const StepSchedule& whole = seen.schedule.ranks[peers.ranks[peer]].steps[step];
      segment.pieces.push_back(
          {stop == 0 ? whole.first_checkpoint : peers.segments.back().pieces[peer].end,
           segment.slot == none ? whole.end_checkpoint
                                : ranks[peer].stops[segment.slot].checkpoint + 1});
    }
    peers.segments.push_back(std::move(segment));
  }
}

}  // namespace

std::vector<double> Segment::sums(std::span<const float> durations) const {
  std::vector<double> times;
  times.reserve(pieces.size());
  for (const Piece piece : pieces) times.push_back(piece.sum(durations));
  return times;
}

double Piece::sum(std::span<const float> durations) const {
  return std::accumulate(durations.begin() + first, durations.begin() + end, 0.0);
}

Segments cut_into_segments(const Observation& seen) {
  const bool is_blurred = are_steps_blurred(seen.job);
  Segments all;
  for (const RankSet& ranks : seen.layout.peer_sets) {
    PeerSegments& peers = all.emplace_back();
    std::ranges::copy_if(ranks, std::back_inserter(peers.ranks), [&](Index rank) {
      const RankSchedule& schedule = seen.schedule.ranks[rank];
      return !seen.job.ranks[rank].incomplete && !hides_its_waits(seen.job.ranks[rank]) &&
             schedule.first_checkpoint != schedule.end_checkpoint;
    });
    if (peers.ranks.empty()) continue;
    if (is_blurred) {
      Segment& whole = peers.segments.emplace_back();
      for (const Index rank : peers.ranks) {
        const RankSchedule& schedule = seen.schedule.ranks[rank];
        whole.pieces.push_back({schedule.first_checkpoint, schedule.end_checkpoint});
      }
    } else {
      for (Index step = 0; step < seen.job.steps.size(); ++step) cut_step(seen, step, peers);
    }
  }
  return all;
}

}  // namespace tracemill::diagnosis
