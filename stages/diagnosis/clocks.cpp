#include "stages/diagnosis/clocks.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include <absl/container/flat_hash_map.h>

#include "stages/diagnosis/statistics.hpp"
#include "stages/model/groups.hpp"

namespace tracemill::diagnosis {
namespace {

/// A few ends can agree by chance, so no single one counts as more exact than this.
constexpr double least_end_error_ns = 20'000;
/// Ranks of one host that seem this close share its clock. Any further, and the name is shared by
/// different machines, as "localhost" is.
constexpr Nanoseconds same_clock_tolerance = 200'000;

/// From the best down. A send can end before its receive, and a broadcast's root before the rest.
enum class Basis { collective, loose_ends, same_host };

struct Tie {
  Basis basis = Basis::collective;
  double error = 0;
  Index from = 0;
  Index to = 0;
  Nanoseconds offset = 0;  // the clock of `to` minus that of `from`

  auto operator<=>(const Tie&) const = default;
};

std::vector<Tie> ties_from_ends(const JobModel& job, const Meetings& meetings) {
  absl::flat_hash_map<std::tuple<Basis, Index, Index>, std::vector<Nanoseconds>> distances;
  for (Index meeting = 0; meeting < meetings.size(); ++meeting) {
    const std::span<const Index> operations = meetings.operations(meeting);
    const Operation& first = job.operations[operations.front()];
    const Basis basis =
        job.pattern_of(first) == Pattern::everyone ? Basis::collective : Basis::loose_ends;
    for (const Index index : operations.subspan(1)) {
      const Operation& other = job.operations[index];
      distances[{basis, first.rank, other.rank}].push_back(other.end - first.end);
    }
  }
  std::vector<Tie> ties;
  for (const auto& [key, samples] : distances) {
    const auto [basis, from, to] = key;
    const double error = (spread(samples) + least_end_error_ns) / std::sqrt(samples.size());
    ties.push_back({basis, error, from, to, median(samples)});
  }
  return ties;
}

std::map<std::string_view, std::vector<Index>> ranks_by_host(const JobModel& job) {
  std::map<std::string_view, std::vector<Index>> hosts;
  for (Index rank = 0; rank < job.ranks.size(); ++rank) {
    if (!job.ranks[rank].host().empty()) hosts[job.ranks[rank].host()].push_back(rank);
  }
  return hosts;
}

/// Follows the most exact ties that connect the ranks: a minimum spanning forest.
Clocks follow(std::vector<Tie> ties, std::size_t ranks) {
  std::ranges::sort(ties);
  model::Partition tied(ranks);
  std::vector<std::vector<std::pair<Index, Nanoseconds>>> neighbours(ranks);
  for (const Tie& tie : ties) {
    if (!tied.join(tie.from, tie.to)) continue;
    neighbours[tie.from].emplace_back(tie.to, tie.offset);
    neighbours[tie.to].emplace_back(tie.from, -tie.offset);
  }
  Clocks clocks{std::vector<Nanoseconds>(ranks), std::vector<bool>(ranks)};
  std::vector<std::pair<Index, Index>> pending;  // a rank, and the one it was reached from
  for (Index rank = 0; rank < ranks; ++rank) {
    clocks.known[rank] = tied.set_of(rank) == 0;
    if (tied.set_of(rank) == rank) pending.emplace_back(rank, none);
  }
  while (!pending.empty()) {
    const auto [rank, parent] = pending.back();
    pending.pop_back();
    for (const auto& [next, offset] : neighbours[rank]) {
      if (next == parent) continue;
      clocks.offsets[next] = clocks.offsets[rank] + offset;
      pending.emplace_back(next, rank);
    }
  }
  return clocks;
}

void share_clock(std::span<const Index> host, std::vector<Nanoseconds>& offsets) {
  std::vector<Nanoseconds> estimates;
  for (const Index rank : host) estimates.push_back(offsets[rank]);
  const Nanoseconds shared = median(std::move(estimates));
  for (const Index rank : host) {
    if (std::abs(offsets[rank] - shared) <= same_clock_tolerance) offsets[rank] = shared;
  }
}

}  // namespace

Clocks estimate_clocks(const JobModel& job, const Meetings& meetings) {
  if (job.ranks.empty()) return {};
  const auto hosts = ranks_by_host(job);
  std::vector<Tie> ties = ties_from_ends(job, meetings);
  for (const auto& [name, ranks] : hosts) {
    for (const Index rank : ranks) ties.push_back({Basis::same_host, 0, ranks.front(), rank});
  }
  Clocks clocks = follow(std::move(ties), job.ranks.size());
  for (const auto& [name, ranks] : hosts) share_clock(ranks, clocks.offsets);
  const Nanoseconds lowest = clocks.offsets.front();
  for (Nanoseconds& offset : clocks.offsets) offset -= lowest;
  return clocks;
}

}  // namespace tracemill::diagnosis
