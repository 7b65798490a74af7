// Ranks can also meet on their hosts, as in a gloo barrier, which leaves no operator on the device.
// It shows as pauses that begin at different times and end together, when the last rank goes on.

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <tuple>

#include <absl/container/flat_hash_map.h>

#include "stages/diagnosis/observation/schedule.hpp"

namespace tracemill::diagnosis {
namespace {

/// A barrier lets go within this share of its longest wait, and the clocks' error.
constexpr double release_share = 0.02;
constexpr Nanoseconds release_error = 200'000;
/// Ranks that came at about the same time may all be held up by one thing, such as their disk.
constexpr double least_lead_share = 0.25;

/// The same point of the same step: the clock that they share, the step, who may meet there, an
/// operator type and which call of it.
using Place = std::tuple<Index, Index, Index, Index, Index>;

/// When ranks came to a place, on the common clock and before any pause.
struct Arrivals {
  Nanoseconds first = std::numeric_limits<Nanoseconds>::max();
  Nanoseconds last = std::numeric_limits<Nanoseconds>::min();
  Nanoseconds last_went_on = 0;
};

class BarrierFinder {
 public:
  BarrierFinder(const JobModel& job, const Layout& layout, const Clocks& clocks, Schedule& schedule)
      : job_(job), layout_(layout), clocks_(clocks), schedule_(schedule) {
    for (const auto& [checkpoint, length] : schedule.long_pauses) {
      pauses_[schedule.checkpoints[checkpoint].operation] = {checkpoint, length};
    }
  }

  void find() {
    for (const bool among_peers : {true, false}) {
      std::map<Place, Arrivals> places;
      for_each_place(among_peers, [&](Index operation, const Place& place) {
        if (pauses_.contains(operation)) places.try_emplace(place);
      });
      for_each_place(among_peers, [&](Index operation, const Place& place) {
        if (const auto found = places.find(place); found != places.end()) {
          arrive(operation, found->second);
        }
      });
      for_each_place(among_peers, [&](Index operation, const Place& place) {
        if (pauses_.contains(operation)) excuse_if_waiting(operation, places.at(place));
      });
    }
  }

 private:
  struct LongPause {
    Index checkpoint = 0;
    Nanoseconds length = 0;
    bool is_excused = false;
  };

  /// Peers run one program. The stages of a pipeline have only their collectives in common.
  template <class Visit>
  void for_each_place(bool among_peers, Visit visit) const {
    for (Index rank = 0; rank < job_.ranks.size(); ++rank) {
      const Index clock = clocks_[rank].root;
      absl::flat_hash_map<std::pair<Index, Index>, Index> calls;
      for (Index index = job_.ranks[rank].first_operation; index < job_.ranks[rank].end_operation;
           ++index) {
        const Operation& operation = job_.operations[index];
        if (layout_.slot_of[index] == none) continue;
        if (among_peers) {
          visit(index, Place(clock, operation.step, layout_.slot_of[index], 0, 0));
        } else if (!job_.groups[operation.group].point_to_point) {
          visit(index, Place(clock, operation.step, layout_.pipeline_of[rank], operation.type,
                             calls[{operation.step, operation.type}]++));
        }
      }
    }
  }

  Nanoseconds start_of(Index operation) const {
    return clocks_[job_.operations[operation].rank].common(job_.operations[operation].start);
  }

  Nanoseconds arrival_of(Index operation) const {
    const auto pause = pauses_.find(operation);
    return start_of(operation) - (pause == pauses_.end() ? 0 : pause->second.length);
  }

  void arrive(Index operation, Arrivals& arrivals) const {
    arrivals.first = std::min(arrivals.first, arrival_of(operation));
    if (arrival_of(operation) <= arrivals.last) return;
    arrivals.last = arrival_of(operation);
    arrivals.last_went_on = start_of(operation);
  }

  void excuse_if_waiting(Index index, const Arrivals& arrivals) {
    LongPause& pause = pauses_.at(index);
    // The barrier can stand before the last rank's own pause, or after it.
    const Nanoseconds release =
        std::ranges::min({arrivals.last, arrivals.last_went_on}, {},
                         [&](auto time) { return std::abs(start_of(index) - time); });
    const Nanoseconds late = start_of(index) - release;
    const double longest_wait = release - arrivals.first;
    if (pause.is_excused || std::abs(late) > release_error + release_share * longest_wait ||
        arrivals.last - arrival_of(index) < least_lead_share * pause.length) {
      return;
    }
    pause.is_excused = true;
    const auto waited =
        static_cast<float>(pause.length - std::clamp<Nanoseconds>(late, 0, pause.length));
    const Operation& operation = job_.operations[index];
    StepSchedule& step = schedule_.ranks[operation.rank].steps[operation.step];
    float& idle = schedule_.checkpoints[pause.checkpoint].idle;
    idle = std::max(0.0F, idle - waited);
    step.idle = std::max(0.0, step.idle - waited);
    step.host_waiting += waited;
  }

  const JobModel& job_;
  const Layout& layout_;
  const Clocks& clocks_;
  Schedule& schedule_;
  absl::flat_hash_map<Index, LongPause> pauses_;  // by the operation that ends them
};

}  // namespace

void find_host_barriers(const JobModel& job, const Layout& layout, const Clocks& clocks,
                        Schedule& schedule) {
  if (!schedule.long_pauses.empty()) BarrierFinder(job, layout, clocks, schedule).find();
}

}  // namespace tracemill::diagnosis
