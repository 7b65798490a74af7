// Ranks can also meet on their hosts, as in a gloo barrier, which leaves no operator on the device.
// It shows as a pause that lasts just until the last of the rank's peers has come as far.

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <tuple>

#include "stages/diagnosis/observation/schedule.hpp"

namespace tracemill::diagnosis {
namespace {

/// A barrier lets go within this share of its longest wait, and the clocks' error.
constexpr double release_share = 0.02;
constexpr Nanoseconds release_error = 200'000;

/// When peers came to the same operation of a step, on the common clock and before any pause.
struct Arrivals {
  Nanoseconds first = std::numeric_limits<Nanoseconds>::max();
  Nanoseconds last = std::numeric_limits<Nanoseconds>::min();
};

}  // namespace

void find_host_barriers(const JobModel& job, const Layout& layout, const Clocks& clocks,
                        Schedule& schedule) {
  const auto place_of = [&](Index index) {
    const Operation& operation = job.operations[index];
    return std::tuple(operation.step, layout.slot_of[index], clocks[operation.rank].root);
  };
  const auto start_of = [&](Index index) {
    return clocks[job.operations[index].rank].common(job.operations[index].start);
  };
  std::map<Index, Nanoseconds> pause_before;  // by operation
  std::map<std::tuple<Index, Index, Index>, Arrivals> places;
  for (const auto& [checkpoint, length] : schedule.long_pauses) {
    const Index operation = schedule.checkpoints[checkpoint].operation;
    if (layout.slot_of[operation] == none) continue;
    pause_before[operation] = length;
    places.try_emplace(place_of(operation));
  }
  if (places.empty()) return;

  for (Index index = 0; index < job.operations.size(); ++index) {
    const auto place = places.find(place_of(index));
    if (place == places.end()) continue;
    const auto pause = pause_before.find(index);
    const Nanoseconds arrival = start_of(index) - (pause == pause_before.end() ? 0 : pause->second);
    place->second = {std::min(place->second.first, arrival), std::max(place->second.last, arrival)};
  }

  for (const auto& [index, length] : schedule.long_pauses) {
    Checkpoint& checkpoint = schedule.checkpoints[index];
    if (!pause_before.contains(checkpoint.operation)) continue;
    const auto [first, last] = places.at(place_of(checkpoint.operation));
    const Nanoseconds late = start_of(checkpoint.operation) - last;
    if (std::abs(late) > release_error + release_share * (last - first)) continue;
    const auto waited = static_cast<float>(std::clamp<Nanoseconds>(length - late, 0, length));
    const Operation& operation = job.operations[checkpoint.operation];
    StepSchedule& step = schedule.ranks[operation.rank].steps[operation.step];
    checkpoint.idle = std::max(0.0F, checkpoint.idle - waited);
    step.idle = std::max(0.0, step.idle - waited);
    step.host_waiting += waited;
  }
}

}  // namespace tracemill::diagnosis
