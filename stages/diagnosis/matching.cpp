#include "stages/diagnosis/matching.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "stages/diagnosis/alignment.hpp"

namespace tracemill::diagnosis {
namespace {

/// Ranks known to share only the last digits of a hash must also keep time this often.
constexpr double steady_share_of_true_members = 0.6;
/// A large group's sends are taken to be numbered group-wide if this share of them pair up so.
constexpr double paired_share_of_shared_numbering = 0.9;
/// The two sides of a transfer end this close together on the common clock.
constexpr Nanoseconds transfer_end_tolerance = 500'000;

/// A few operators at the edges of a capture always lack their partners.
constexpr double most_unmatched_share = 0.1;

/// One rank's operations in one group, by start.
using Lane = std::vector<Index>;

std::vector<std::vector<Lane>> lanes_by_group(const JobModel& job) {
  std::vector<std::vector<Lane>> groups(job.groups.size());
  for (Index index = 0; index < job.operations.size(); ++index) {
    const Operation& operation = job.operations[index];
    std::vector<Lane>& lanes = groups[operation.group];
    if (lanes.empty() || job.operations[lanes.back().front()].rank != operation.rank) {
      lanes.emplace_back();
    }
    lanes.back().push_back(index);
  }
  return groups;
}

bool are_two_ends(const JobModel& job, Index a, Index b) {
  const Operation& first = job.operations[a];
  const Operation& second = job.operations[b];
  const Pattern pattern = job.pattern_of(first);
  return first.rank != second.rank &&
         (pattern == Pattern::exchange || pattern != job.pattern_of(second));
}

class Matcher {
 public:
  explicit Matcher(const JobModel& job) : job_(job), meetings_(job) {}

  Matching match() && {
    const std::vector<std::vector<Lane>> groups = lanes_by_group(job_);
    for (Index index = 0; index < groups.size(); ++index) {
      const Group& group = job_.groups[index];
      const std::vector<Lane>& lanes = groups[index];
      if (lanes.size() < 2) continue;
      if (!group.point_to_point) {
        match_lanes(group, lanes);
      } else if (lanes.size() == 2) {
        match_pair(group, lanes[0], lanes[1]);
      } else {
        match_shared_numbers(lanes);
      }
    }
    return {std::move(meetings_), {shifted_.begin(), shifted_.end()}};
  }

 private:
  /// Every lane takes part in every meeting, as far as its capture reaches.
  void match_lanes(const Group& group, const std::vector<Lane>& lanes) {
    const Lane& reference = *std::ranges::max_element(lanes, {}, &Lane::size);
    std::vector<std::vector<Index>> meetings(reference.size());
    std::vector<Index> shifted;
    std::vector<Index> in_line;
    for (const Lane& lane : lanes) {
      if (lane.empty()) continue;
      const Alignment alignment = align(job_, reference, lane);
      if (group.abbreviated && alignment.steady_share < steady_share_of_true_members) continue;
      (alignment.shifted ? shifted : in_line).push_back(job_.operations[lane.front()].rank);
      for (Index i = 0; i < lane.size(); ++i) {
        if (alignment.partners[i] != none) meetings[alignment.partners[i]].push_back(lane[i]);
      }
    }
    for (const std::vector<Index>& operations : meetings) meetings_.add(operations);
    if (group.point_to_point) return;  // whose two ends need not count alike
    const std::vector<Index>& minority = shifted.size() <= in_line.size() ? shifted : in_line;
    shifted_.insert(minority.begin(), minority.end());
  }

  /// Each direction keeps its order, though the two may interleave differently at either end.
  void match_pair(const Group& group, const Lane& first, const Lane& second) {
    const auto only = [&](const Lane& lane, Pattern pattern) {
      Lane kept;
      std::ranges::copy_if(lane, std::back_inserter(kept), [&](Index index) {
        return job_.pattern_of(job_.operations[index]) == pattern;
      });
      return kept;
    };
    match_lanes(group, {only(first, Pattern::send), only(second, Pattern::receive)});
    match_lanes(group, {only(first, Pattern::receive), only(second, Pattern::send)});
    match_lanes(group, {only(first, Pattern::exchange), only(second, Pattern::exchange)});
  }

  void match_shared_numbers(const std::vector<Lane>& lanes) {
    std::map<std::int64_t, std::vector<Index>> holders;
    std::size_t operations = 0;
    for (const Lane& lane : lanes) {
      for (const Index index : lane) holders[job_.operations[index].sequence].push_back(index);
      operations += lane.size();
    }
    std::erase_if(holders, [&](const auto& entry) {
      return entry.second.size() != 2 || !are_two_ends(job_, entry.second[0], entry.second[1]);
    });
    if (holders.size() * 2 < paired_share_of_shared_numbering * operations) return;
    for (const auto& [sequence, pair] : holders) meetings_.add(pair);
  }

  const JobModel& job_;
  Meetings meetings_;
  std::set<Index> shifted_;
};

}  // namespace

void Meetings::add(std::span<const Index> operations) {
  if (operations.size() < 2) return;
  for (const Index operation : operations) meeting_of_[operation] = size();
  operations_.insert(operations_.end(), operations.begin(), operations.end());
  ends_.push_back(operations_.size());
}

std::span<const Index> Meetings::operations(Index meeting) const {
  const Index first = meeting == 0 ? 0 : ends_[meeting - 1];
  return std::span(operations_).subspan(first, ends_[meeting] - first);
}

bool lacks_partners(const JobModel& job, const Meetings& meetings, const Rank& rank) {
  int expected = 0;
  int unmatched = 0;
  for (Index index = rank.first_operation; index < rank.end_operation; ++index) {
    const Group& group = job.groups[job.operations[index].group];
    if (group.members.size() == 1 && !group.point_to_point) continue;
    ++expected;
    if (meetings.meeting_of(index) == none) ++unmatched;
  }
  return unmatched > most_unmatched_share * expected;
}

Matching match_by_order(const JobModel& job) {
  return Matcher(job).match();
}

void match_by_time(const JobModel& job, std::span<const Nanoseconds> clock_offsets,
                   Meetings& meetings) {
  struct End {
    Index group;
    Nanoseconds time;
    Index operation;
    auto operator<=>(const End&) const = default;
  };
  std::vector<End> ends;
  for (Index index = 0; index < job.operations.size(); ++index) {
    const Operation& operation = job.operations[index];
    const Group& group = job.groups[operation.group];
    if (group.point_to_point && group.members.size() > 2 && meetings.meeting_of(index) == none) {
      ends.push_back({operation.group, operation.end - clock_offsets[operation.rank], index});
    }
  }
  std::ranges::sort(ends);

  // Closest neighbours first, so that transfers which end at about the same time do not cross.
  std::vector<std::pair<Nanoseconds, Index>> gaps;
  for (Index i = 1; i < ends.size(); ++i) {
    const Nanoseconds gap = ends[i].time - ends[i - 1].time;
    if (ends[i].group == ends[i - 1].group && gap <= transfer_end_tolerance &&
        are_two_ends(job, ends[i - 1].operation, ends[i].operation)) {
      gaps.emplace_back(gap, i);
    }
  }
  std::ranges::sort(gaps);
  for (const auto& [gap, i] : gaps) {
    const Index pair[] = {ends[i - 1].operation, ends[i].operation};
    if (meetings.meeting_of(pair[0]) == none && meetings.meeting_of(pair[1]) == none) {
      meetings.add(pair);
    }
  }
}

}  // namespace tracemill::diagnosis
