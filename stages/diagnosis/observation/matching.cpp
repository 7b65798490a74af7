#include "stages/diagnosis/observation/matching.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "stages/diagnosis/observation/alignment.hpp"

namespace tracemill::diagnosis {
namespace {

/// Ranks known to share only the last digits of a hash must also keep time this often.
constexpr double steady_share_of_true_members = 0.6;
/// A large group's sends are taken to be numbered group-wide if this share of them pair up so.
constexpr double paired_share_of_shared_numbering = 0.9;
/// And those that nothing else says are a group, this often.
constexpr double steady_share_of_unnamed_members = 0.85;
/// Enough operations to show whether two ranks keep time.
constexpr std::size_t telling_operations = 128;

/// A few operators at the edges of a capture always lack their partners.
constexpr double most_unmatched_share = 0.1;

class Matcher {
 public:
  explicit Matcher(const JobModel& job) : job_(job), meetings_(job) {}

  Matching match() && {
    const std::vector<std::vector<Lane>> groups = lanes_by_group(job_);
    for (Index index = 0; index < groups.size(); ++index) {
      const Group& group = job_.groups[index];
      const std::vector<Lane>& lanes = groups[index];
      if (lanes.size() < 2) continue;
      if (group.anonymous) {
        match_those_in_time(group, lanes);
      } else if (!group.point_to_point) {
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
      // One batch may serve several of its partner's, and then their order says nothing.
      const bool is_doubtful =
          group.abbreviated || job_.pattern_of(job_.operations[lane.front()]) == Pattern::exchange;
      if (is_doubtful && alignment.steady_share < steady_share_of_true_members) continue;
      (alignment.shifted ? shifted : in_line).push_back(job_.operations[lane.front()].rank);
      for (Index i = 0; i < lane.size(); ++i) {
        if (alignment.partners[i] != none) meetings[alignment.partners[i]].push_back(lane[i]);
      }
    }
    for (const std::vector<Index>& operations : meetings) meetings_.add(operations);
    if (group.point_to_point || group.anonymous) return;  // which need not count alike
    const std::vector<Index>& minority = shifted.size() <= in_line.size() ? shifted : in_line;
    shifted_.insert(minority.begin(), minority.end());
  }

  /// Ranks whose kernels keep ending together are taken for one group.
  void match_those_in_time(const Group& group, std::vector<Lane> lanes) {
    // AllGatherMatmul and its like compute last, and so end at each device's own pace.
    const auto head = [&](const Lane& lane) {
      Lane first(lane.begin(), lane.begin() + std::min(lane.size(), telling_operations));
      const auto computes_last = [&](Index index) {
        return job_.types[job_.operations[index].type].name.starts_with("all");
      };
      if (!std::ranges::all_of(first, computes_last)) std::erase_if(first, computes_last);
      return first;
    };
    while (lanes.size() > 1) {
      std::vector<Lane> heads;
      heads.reserve(lanes.size());
      for (const Lane& lane : lanes) heads.push_back(head(lane));
      const std::vector<bool> is_member = in_time_with_first(heads);
      std::vector<Lane> members;
      std::vector<Lane> others;
      for (std::size_t i = 0; i < lanes.size(); ++i) {
        (is_member[i] ? members : others).push_back(std::move(lanes[i]));
      }
      match_lanes(group, members);
      lanes = std::move(others);
    }
  }

  /// Groups that keep nearly the same time may pass for one, which does little harm. Splitting one
  /// would, so a near miss is given a second chance with its neighbours.
  std::vector<bool> in_time_with_first(const std::vector<Lane>& lanes) const {
    constexpr double near_miss = 0.5;
    constexpr std::size_t reach = 8;
    std::vector<double> shares{1};
    for (const Lane& lane : std::span(lanes).subspan(1)) {
      shares.push_back(align(job_, lanes[0], lane).steady_share);
    }
    std::vector<bool> is_member(lanes.size());
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      is_member[i] = shares[i] >= steady_share_of_unnamed_members;
      const std::size_t end = shares[i] >= near_miss ? std::min(i + reach, lanes.size()) : 0;
      for (std::size_t other = i - std::min(i, reach); other < end && !is_member[i]; ++other) {
        is_member[i] =
            shares[other] >= steady_share_of_unnamed_members &&
            align(job_, lanes[other], lanes[i]).steady_share >= steady_share_of_unnamed_members;
      }
    }
    return is_member;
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
  for (const Index operation : operations) {
    meetings_of_[operation].at(meetings_of(operation).size()) = size();
  }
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

}  // namespace tracemill::diagnosis
