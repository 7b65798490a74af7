// Matches sends and receives by time.
//
// An operation ends with its last transfer. If that was the other end's last too, they end
// together. If not, as in interleaved schedules, where one batch talks to both neighbours, the
// other end is whichever neighbour's operation was under way then and had started just long enough
// before.

#include <algorithm>
#include <limits>
#include <set>
#include <span>
#include <tuple>

#include "stages/diagnosis/observation/clocks.hpp"
#include "tracemill/statistics.hpp"

namespace tracemill::diagnosis {
namespace {

/// The two sides of a transfer end this close together on the common clock.
constexpr Nanoseconds transfer_end_tolerance = 500'000;
/// Members can leave a collective this far apart, and clocks set by a few of those are as far off.
/// The wider search is of use only where transfers are few.
constexpr Nanoseconds clock_errors[] = {3'000'000, 20'000'000};
/// A clock is right already if this many ends agree to the microseconds, and one in this many.
constexpr std::size_t telling_exact_ends = 3;
constexpr std::size_t ends_per_exact_one = 10;
/// How many operations that end together, or that one rank has under way, are considered.
constexpr std::size_t most_at_once = 4;
/// An operation that outlasts its known partners' arrival by this many transfers has another.
constexpr double long_in_transfers = 2;

class TransferMatcher {
 public:
  TransferMatcher(const JobModel& job, Clocks& clocks, const std::vector<Lane>& lanes,
                  Meetings& meetings)
      : job_(job), clocks_(clocks), lanes_(lanes), meetings_(meetings), neighbours_(lanes.size()) {
    for (Index lane = 1; lane < lanes.size(); ++lane) {
      introduce(lane - 1, lane);
      for (const Nanoseconds error : clock_errors)
        correct_clock(lanes[lane - 1], lanes[lane], error);
    }
  }

  void match() {
    pair_equal_ends();
    for (Index lane = 0; lane < lanes_.size(); ++lane) {
      for (const Index operation : lanes_[lane]) find_further_partner(lane, operation);
    }
  }

 private:
  struct End {
    Nanoseconds time;
    Index operation;
    Index lane;
    auto operator<=>(const End&) const = default;
  };

  Nanoseconds start(Index index) const {
    return clocks_[job_.operations[index].rank].common(job_.operations[index].start);
  }
  Nanoseconds end(Index index) const {
    return clocks_[job_.operations[index].rank].common(job_.operations[index].end);
  }

  void introduce(Index lane, Index other) {
    neighbours_[lane].insert(other);
    neighbours_[other].insert(lane);
  }

  /// Sets the lane's clock by its neighbour's, if far more of their ends then coincide.
  void correct_clock(const Lane& neighbour, const Lane& lane, Nanoseconds most_clock_error) {
    std::vector<Nanoseconds> theirs;
    theirs.reserve(neighbour.size());
    for (const Index index : neighbour) theirs.push_back(end(index));
    std::ranges::sort(theirs);
    std::vector<Nanoseconds> gaps;
    std::size_t coinciding = 0;
    std::size_t exact = 0;
    for (const Index index : lane) {
      const Nanoseconds own = end(index);
      const std::span near(std::ranges::lower_bound(theirs, own - most_clock_error),
                           std::ranges::upper_bound(theirs, own + most_clock_error));
      const auto has_one_within = [&](Nanoseconds error) {
        return std::ranges::any_of(near,
                                   [&](auto other) { return std::abs(own - other) <= error; });
      };
      if (has_one_within(transfer_end_tolerance / 2)) ++coinciding;
      if (has_one_within(least_wait)) ++exact;
      // Among many, some gap would recur by chance.
      if (near.size() > most_at_once) continue;
      for (const Nanoseconds other : near) gaps.push_back(own - other);
    }
    // Batches with two partners seldom end together, and a schedule repeats other gaps more often.
    if (exact >= std::max(telling_exact_ends, lane.size() / ends_per_exact_one)) return;
    std::ranges::sort(gaps);
    const auto around = [&](Nanoseconds gap) {
      return std::span(std::ranges::lower_bound(gaps, gap - transfer_end_tolerance / 2),
                       std::ranges::upper_bound(gaps, gap + transfer_end_tolerance / 2));
    };
    const auto support = [&](Nanoseconds gap) { return around(gap).size(); };
    if (gaps.empty()) return;
    const std::span best = around(std::ranges::max(gaps, {}, support));
    if (2 * best.size() < std::min(lane.size(), neighbour.size()) ||
        best.size() <= 2 * coinciding) {
      return;
    }
    clocks_[job_.operations[lane.front()].rank].offset += best[best.size() / 2];
  }

  /// Neighbours and closest ends first, so that transfers which end at one time do not cross.
  void pair_equal_ends() {
    std::vector<End> ends;
    for (Index lane = 0; lane < lanes_.size(); ++lane) {
      for (const Index index : lanes_[lane]) {
        if (meetings_.meeting_of(index) == none) ends.push_back({end(index), index, lane});
      }
    }
    std::ranges::sort(ends);
    std::vector<std::tuple<int, Nanoseconds, Index, Index>> pairs;
    for (Index i = 0; i < ends.size(); ++i) {
      for (Index j = i + 1; j < std::min(ends.size(), i + most_at_once); ++j) {
        const Nanoseconds gap = ends[j].time - ends[i].time;
        if (gap > transfer_end_tolerance || start(ends[j].operation) > ends[i].time + least_wait ||
            !are_two_ends(job_, ends[i].operation, ends[j].operation)) {
          continue;
        }
        const auto [low, high] = std::minmax(ends[i].lane, ends[j].lane);
        const int distance = high - low == 1 ? 0 : high - low == lanes_.size() - 1 ? 1 : 2;
        pairs.emplace_back(distance + (gap > least_wait ? 2 : 0), gap, i, j);
      }
    }
    std::ranges::sort(pairs);
    std::vector<double> transfers;
    for (const auto& [doubt, gap, i, j] : pairs) {
      const Index pair[] = {ends[i].operation, ends[j].operation};
      if (meetings_.meeting_of(pair[0]) != none || meetings_.meeting_of(pair[1]) != none) continue;
      meetings_.add(pair);
      introduce(ends[i].lane, ends[j].lane);
      transfers.push_back(ends[i].time - std::max(start(pair[0]), start(pair[1])));
    }
    usual_transfer_ = median(std::move(transfers));
  }

  bool has_room(Index operation) const {
    const bool is_batch = job_.pattern_of(job_.operations[operation]) == Pattern::exchange;
    return meetings_.meetings_of(operation).size() < (is_batch ? 2U : 1U);
  }

  void find_further_partner(Index lane, Index operation) {
    if (!has_room(operation) || usual_transfer_ <= 0) return;
    const double longest = long_in_transfers * usual_transfer_ + least_wait;
    Nanoseconds arrival = start(operation);
    if (const Index meeting = meetings_.meeting_of(operation); meeting != none) {
      for (const Index member : meetings_.operations(meeting)) {
        arrival = std::max(arrival, start(member));
      }
      if (end(operation) - arrival <= longest) return;
    }
    std::pair best(std::numeric_limits<double>::max(), none);
    for (const Index neighbour : neighbours_[lane]) {
      const Lane& theirs = lanes_[neighbour];
      const auto later = std::ranges::lower_bound(theirs, end(operation), {},
                                                  [&](Index index) { return start(index); });
      const std::span earlier(theirs.begin(), later);
      for (const Index other : earlier.last(std::min(earlier.size(), most_at_once))) {
        const double transfer = end(operation) - std::max(arrival, start(other));
        if (end(other) + least_wait < end(operation) || transfer > longest || !has_room(other) ||
            !are_two_ends(job_, operation, other)) {
          continue;
        }
        best = std::min(best, {std::abs(transfer - usual_transfer_), other});
      }
    }
    const Index pair[] = {operation, best.second};
    if (best.second != none) meetings_.add(pair);
  }

  const JobModel& job_;
  Clocks& clocks_;
  const std::vector<Lane>& lanes_;
  Meetings& meetings_;
  std::vector<std::set<Index>> neighbours_;  // for each lane
  double usual_transfer_ = 0;
};

}  // namespace

void match_by_time(const JobModel& job, const Clocks& clocks, Meetings& meetings) {
  Clocks corrected = clocks;
  const std::vector<std::vector<Lane>> groups = lanes_by_group(job);
  for (Index group = 0; group < groups.size(); ++group) {
    if (job.groups[group].point_to_point && groups[group].size() > 1) {
      TransferMatcher(job, corrected, groups[group], meetings).match();
    }
  }
}

}  // namespace tracemill::diagnosis
