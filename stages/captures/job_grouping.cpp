// A job has each rank once. So the captures are taken a rank at a time, and each rank's are matched
// to the jobs so far; one that is left over, or that contradicts them all, starts a job. Times on
// different hosts contradict nothing by themselves: they only put a rank's captures in order.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <tuple>
#include <utility>

#include "stages/captures/jobs.hpp"
#include "tracemill/ascend/capture.hpp"

namespace tracemill::captures {
namespace {

bool are_apart(const std::optional<Extent>& a, const std::optional<Extent>& b, std::int64_t slack) {
  return a && b && a->gap_to(*b) > slack;
}

bool share_a_clock(const Recording& a, const Recording& b) {
  return !a.host.empty() && a.host == b.host;
}

bool is_earlier(const Recording* a, const Recording* b) {
  return std::tie(a->when, a->stamp) < std::tie(b->when, b->stamp);
}

/// For two captures that a process would have made one after the other.
bool follows(const Recording& a, const Recording& b, Nanoseconds slack) {
  if (are_apart(a.period, b.period, slack)) return true;
  if (a.period && b.period && !a.end_is_guessed && !b.end_is_guessed) return false;
  const bool are_dated = (a.period || a.stamp) && (b.period || b.stamp);
  return are_dated && std::abs(a.when - b.when) > start_slack;
}

std::vector<std::string> roles_above(const Recording& recording) {
  std::vector<std::string> roles;
  for (const std::string& folder : recording.folders) {
    if (std::string role = role_words(folder); !role.empty()) roles.push_back(std::move(role));
  }
  return roles;
}

/// In how many places two paths differ.
int path_distance(std::span<const std::string> a, std::span<const std::string> b) {
  int distance = 0;
  for (std::size_t at = 0; at < std::max(a.size(), b.size()); ++at) {
    distance += at >= std::min(a.size(), b.size()) || a[at] != b[at] ? 1 : 0;
  }
  return distance;
}

/// How badly a capture fits a job, the weightiest evidence first.
using Misfit = std::array<int, 8>;

class GrowingJob {
 public:
  void add(const Recording& recording) {
    members_.push_back(&recording);
    world_size_ = std::max(world_size_, recording.world_size);
    by_rank_.emplace(recording.capture().rank, &recording);
    if (recording.host.empty()) return;
    // A damaged capture makes a poor yardstick.
    const Recording*& known = by_host_[recording.host];
    if (known == nullptr || length_of(recording) > length_of(*known)) known = &recording;
  }

  const Members& members() const { return members_; }

  /// The member most likely to have the same clock.
  const Recording& peer_of(const Recording& recording) const {
    if (const auto same = by_host_.find(recording.host); same != by_host_.end())
      return *same->second;
    const auto above = by_rank_.lower_bound(recording.capture().rank);
    return *(above == by_rank_.begin() ? above : std::prev(above))->second;
  }

  /// `seems_only_job`: nothing else suggests that there are several.
  bool contradicts(const Recording& recording, bool seems_only_job) const {
    if (world_size_ != 0 && recording.world_size != 0 && world_size_ != recording.world_size)
      return true;
    const Recording& peer = peer_of(recording);
    const bool steps_differ = are_apart(recording.steps, peer.steps, 0);
    const bool steps_agree = recording.steps && peer.steps && !steps_differ;
    if (share_a_clock(recording, peer) && are_apart(recording.period, peer.period, start_slack)) {
      // Equal steps make it likelier that two hosts have one name.
      if (!seems_only_job || !steps_agree || recording.capture().rank == no_rank) return true;
    }
    const bool either_alone = ran_alone(recording) || ran_alone(peer);
    const bool other_window = steps_differ && counts_steps(recording) && counts_steps(peer);
    if ((either_alone || other_window) && follows(recording, peer, start_slack)) return true;
    return recording.folders != peer.folders && roles_above(recording) != roles_above(peer) &&
           recording.groups().are_all && shares_no_group(recording) && groups_.are_all;
  }

  /// `seems_stray`: it has far fewer captures than another job, and not every job can get one.
  Misfit misfit(const Recording& recording, bool seems_stray) const {
    const Recording& peer = peer_of(recording);
    const bool one_clock = share_a_clock(recording, peer);
    const bool apart = one_clock && are_apart(recording.period, peer.period, 0);
    const auto first_device = [](const Recording& of) {
      return of.capture().device - of.capture().rank;
    };
    const bool named_alike = role_words(recording.own_name) == role_words(peer.own_name);
    return {apart || std::abs(recording.when - peer.when) > one_hour,
            are_apart(recording.steps, peer.steps, 0),
            path_distance(recording.folders, peer.folders),
            shares_no_group(recording),
            !one_clock,
            !named_alike,
            one_clock && first_device(recording) != first_device(peer),
            !one_clock && seems_stray};
  }

 private:
  static Nanoseconds length_of(const Recording& recording) {
    return recording.period ? recording.period->last - recording.period->first : -1;
  }

  /// A rank that never advances its step has just one.
  static bool counts_steps(const Recording& recording) {
    return recording.steps->last > recording.steps->first;
  }

  /// Its framework gave it no rank, and it talked to no one.
  static bool ran_alone(const Recording& recording) {
    const Capture& capture = recording.capture();
    return capture.rank == no_rank && !recording.communicates &&
           !capture.files_of(role::profiler_info).empty();
  }

  bool shares_no_group(const Recording& recording) const {
    for (; members_in_groups_ < members_.size(); ++members_in_groups_) {
      const UsedGroups& used = members_[members_in_groups_]->groups();
      groups_.hashes.insert(used.hashes.begin(), used.hashes.end());
      groups_.are_all &= used.are_all;
    }
    const std::set<std::string>& hashes = recording.groups().hashes;
    return !hashes.empty() && !groups_.hashes.empty() &&
           std::ranges::none_of(hashes,
                                [&](const auto& hash) { return groups_.hashes.contains(hash); });
  }

  Members members_;
  int world_size_ = 0;
  std::map<int, const Recording*> by_rank_;
  std::map<std::string, const Recording*> by_host_;
  mutable UsedGroups groups_{.are_all = true};  // of the first `members_in_groups_`
  mutable std::size_t members_in_groups_ = 0;
};

/// Empty where a capture (the row) cannot be in a job (the column). Both are in order of time.
using Misfits = std::vector<std::vector<std::optional<Misfit>>>;

double time_cost(const Recording& recording, const Recording& peer) {
  const auto squared = [](Nanoseconds gap) {
    return static_cast<double>(gap) * static_cast<double>(gap);
  };
  const bool stamps_compare = share_a_clock(recording, peer) && recording.stamp && peer.stamp;
  return squared(recording.when - peer.when) +
         (stamps_compare ? squared(*recording.stamp - *peer.stamp) : 0);
}

/// As many pairs with this misfit as can keep their order, and among those the nearest in time. So
/// a rank that has every window gets each right, however wrong its clock is.
std::vector<std::pair<std::size_t, std::size_t>> pair_in_order(const Members& captures,
                                                               std::span<const GrowingJob> jobs,
                                                               const Misfits& misfits,
                                                               const Misfit& level) {
  using Score = std::pair<int, double>;  // pairs, and the negative of their cost
  std::vector best(captures.size() + 1, std::vector<Score>(jobs.size() + 1));
  for (std::size_t row = 0; row < captures.size(); ++row) {
    for (std::size_t job = 0; job < jobs.size(); ++job) {
      Score& score = best[row + 1][job + 1] = std::max(best[row][job + 1], best[row + 1][job]);
      if (misfits[row][job] != level) continue;
      const double cost = time_cost(*captures[row], jobs[job].peer_of(*captures[row]));
      score = std::max(score, Score(best[row][job].first + 1, best[row][job].second - cost));
    }
  }
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  for (std::size_t row = captures.size(), job = jobs.size(); row > 0 && job > 0;) {
    if (best[row][job] == best[row - 1][job]) {
      --row;
    } else if (best[row][job] == best[row][job - 1]) {
      --job;
    } else {
      pairs.emplace_back(--row, --job);
    }
  }
  return pairs;
}

std::optional<Misfit> least_of(const Misfits& misfits) {
  std::optional<Misfit> least;
  for (const auto& row : misfits) {
    for (const std::optional<Misfit>& misfit : row) {
      if (misfit && (!least || misfit < least)) least = misfit;
    }
  }
  return least;
}

/// `rivals` are in order of time, and no two can be in one job.
void place(Members rivals, std::vector<GrowingJob>& jobs) {
  const bool no_choice = rivals.size() == 1 && jobs.size() == 1;
  std::size_t largest = 0;
  for (const GrowingJob& job : jobs) largest = std::max(largest, job.members().size());
  Misfits misfits(rivals.size(), std::vector<std::optional<Misfit>>(jobs.size()));
  for (std::size_t row = 0; row < rivals.size(); ++row) {
    for (std::size_t job = 0; job < jobs.size(); ++job) {
      if (jobs[job].contradicts(*rivals[row], no_choice)) continue;
      const bool seems_stray =
          rivals.size() < jobs.size() && 2 * jobs[job].members().size() <= largest;
      misfits[row][job] = no_choice ? Misfit() : jobs[job].misfit(*rivals[row], seems_stray);
    }
  }
  while (const std::optional<Misfit> level = least_of(misfits)) {
    for (const auto& [row, job] : pair_in_order(rivals, jobs, misfits, *level)) {
      jobs[job].add(*std::exchange(rivals[row], nullptr));
      std::ranges::fill(misfits[row], std::nullopt);
      for (auto& other : misfits) other[job].reset();
    }
  }
  for (const Recording* rival : rivals) {
    if (rival != nullptr) jobs.emplace_back().add(*rival);
  }
  std::ranges::stable_sort(jobs, is_earlier,
                           [](const GrowingJob& job) { return job.members().front(); });
}

/// The captures of each rank or, without a rank, those that one device made one after another.
/// The longest lists come first.
std::vector<Members> rivals_among(std::span<const Recording> recordings) {
  Members by_time;
  for (const Recording& recording : recordings) by_time.push_back(&recording);
  std::ranges::stable_sort(by_time, is_earlier);

  std::map<int, Members> by_rank;
  std::map<std::pair<std::string, int>, std::vector<Members>> by_device;
  for (const Recording* recording : by_time) {
    const Capture& capture = recording->capture();
    if (capture.rank != no_rank) {
      by_rank[capture.rank].push_back(recording);
      continue;
    }
    std::vector<Members>& series = by_device[{recording->host, capture.device}];
    const auto continued = std::ranges::find_if(series, [&](const Members& earlier) {
      // On an unknown host, it may be the same device of another host with another clock.
      return (!recording->host.empty() || !recording->communicates) &&
             follows(*recording, *earlier.back(), capture.device < 0 ? start_slack : 0);
    });
    (continued == series.end() ? series.emplace_back() : *continued).push_back(recording);
  }

  std::vector<Members> lists;
  lists.reserve(recordings.size());
  for (auto& [rank, list] : by_rank) lists.push_back(std::move(list));
  for (auto& [device, series] : by_device) lists.insert(lists.end(), series.begin(), series.end());
  std::ranges::stable_sort(lists, std::greater(), [](const Members& list) {
    return std::pair(list.front()->capture().rank != no_rank, list.size());
  });
  return lists;
}

}  // namespace

std::vector<Members> group_into_jobs(std::span<const Recording> recordings) {
  std::vector<GrowingJob> jobs;
  for (Members& rivals : rivals_among(recordings)) place(std::move(rivals), jobs);
  std::vector<Members> members;
  members.reserve(jobs.size());
  for (const GrowingJob& job : jobs) members.push_back(job.members());
  return members;
}

}  // namespace tracemill::captures
