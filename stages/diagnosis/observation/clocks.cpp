#include "stages/diagnosis/observation/clocks.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include <absl/container/flat_hash_map.h>

#include "stages/model/groups.hpp"
#include "tracemill/statistics.hpp"

namespace tracemill::diagnosis {
namespace {

/// A few ends can agree by chance, so no single one counts as more exact than this.
constexpr double least_end_error_ns = 20'000;
/// Ranks of one host that seem this close share its clock. Any further, and the name is shared by
/// different machines, as "localhost" is.
constexpr Nanoseconds same_clock_tolerance = 200'000;
/// No working clock drifts faster, even while it is being corrected.
constexpr double fastest_drift = 1e-3;
/// So few ends cannot show whether a disagreement of this much is drift or a member that left
/// early, and a single end cannot even show the disagreement.
constexpr std::size_t few_sightings = 5;
constexpr double doubtful_spread_ns = 500'000;
/// Clocks set by such ends are still this close.
constexpr Nanoseconds rough_clock_error = 20'000'000;

/// From the best down. A send can end before its receive, and a broadcast's root before the rest.
enum class Basis { collective, doubtful, loose_ends, same_host, rhythm };

/// One moment on two clocks.
struct Sighting {
  Nanoseconds from = 0;
  Nanoseconds to = 0;
};

struct Tie {
  Basis basis = Basis::collective;
  double error = 0;
  Index from = 0;
  Index to = 0;
  Sighting anchor;
  double drift = 0;  // of `to` against `from`

  auto quality() const { return std::tie(basis, error, from, to); }
  Tie reversed() const { return {basis, error, to, from, {anchor.to, anchor.from}, -drift}; }
};

/// A line through the sightings, by way of the medians of their first and last thirds.
Tie fit(Basis basis, Index from, Index to, std::vector<Sighting> sightings) {
  std::ranges::sort(sightings, {}, &Sighting::from);
  const Sighting first = sightings.front();
  std::vector<double> times;
  std::vector<double> gains;
  for (const Sighting sighting : sightings) {
    times.push_back(sighting.from - first.from);
    gains.push_back((sighting.to - first.to) - (sighting.from - first.from));
  }
  const auto rise = [third = (sightings.size() + 2) / 3](const std::vector<double>& values) {
    return median({values.end() - third, values.end()}) -
           median({values.begin(), values.begin() + third});
  };
  const double slope = rise(times) > 0 ? rise(gains) / rise(times) : 0;
  std::vector<double> residuals = gains;
  for (std::size_t i = 0; i < residuals.size(); ++i) residuals[i] -= slope * times[i];
  const bool drifts = std::abs(slope) < fastest_drift &&
                      std::abs(rise(gains)) > least_end_error_ns + 2 * robust_deviation(residuals);
  if (!drifts) residuals = gains;
  const double error = (robust_deviation(residuals) + least_end_error_ns) / std::sqrt(gains.size());
  const Sighting anchor{first.from, first.to + std::llround(median(residuals))};
  const double spread = std::ranges::max(gains) - std::ranges::min(gains);
  const bool is_doubtful =
      gains.size() == 1 || (gains.size() <= few_sightings && spread > doubtful_spread_ns);
  if (basis == Basis::collective && is_doubtful) basis = Basis::doubtful;
  return {basis, error, from, to, anchor, drifts ? slope : 0};
}

/// Ties each rank to the first members of its meetings.
std::vector<Tie> ties_from_ends(const JobModel& job, const Meetings& meetings) {
  std::vector<Tie> ties;
  for (Index to = 0; to < job.ranks.size(); ++to) {
    absl::flat_hash_map<std::pair<Basis, Index>, std::vector<Sighting>> sightings;
    for (Index own = job.ranks[to].first_operation; own < job.ranks[to].end_operation; ++own) {
      for (const Index meeting : meetings.meetings_of(own)) {
        const Index index = meetings.operations(meeting).front();
        if (index == own) continue;
        const Operation& first = job.operations[index];
        const bool leave_together =
            job.pattern_of(first) == Pattern::everyone && !job.is_fused(index);
        const Basis basis = leave_together ? Basis::collective : Basis::loose_ends;
        sightings[{basis, first.rank}].push_back({first.end, job.operations[own].end});
      }
    }
    for (auto& [key, samples] : sightings) {
      ties.push_back(fit(key.first, key.second, to, std::move(samples)));
    }
  }
  return ties;
}

/// Neighbours in a pipeline end many of their transfers together. Tries each of the first few as
/// such a pair, follows the drift from there, and keeps the guess under which most ends coincide.
/// A steady rhythm fits in several ways, so with `rough` clocks it keeps the fit nearest to them.
std::optional<Tie> tie_by_rhythm(const JobModel& job, const Lane& from, const Lane& to,
                                 const Clocks& rough) {
  constexpr std::size_t first_few = 12;
  constexpr std::size_t least_coincidences = 4;
  const auto end_of = [&](Index index) { return job.operations[index].end; };
  std::vector<Nanoseconds> ends(to.size());
  std::ranges::transform(to, ends.begin(), end_of);
  std::ranges::sort(ends);
  const Index from_rank = job.operations[from[0]].rank;
  const Index to_rank = job.operations[to[0]].rank;
  const auto doubt_of = [&](Sighting guess) {
    if (rough.empty()) return Nanoseconds{0};
    return std::abs(rough[from_rank].common(guess.from) - rough[to_rank].common(guess.to));
  };
  const std::size_t enough = std::max(least_coincidences, std::min(from.size(), to.size()) / 4);
  std::vector<Sighting> best;
  for (std::size_t i = 0; i < std::min(from.size(), first_few); ++i) {
    for (std::size_t j = 0; j < std::min(ends.size(), first_few); ++j) {
      std::vector<Sighting> found{{end_of(from[i]), ends[j]}};
      if (doubt_of(found.front()) > rough_clock_error) continue;
      for (const Index index : std::span(from).subspan(i + 1)) {
        const Nanoseconds since = end_of(index) - found.back().from;
        const Nanoseconds tolerance = std::llround(least_end_error_ns + fastest_drift / 4 * since);
        const auto near = std::ranges::lower_bound(ends, found.back().to + since - tolerance);
        if (near != ends.end() && *near <= found.back().to + since + tolerance) {
          found.push_back({end_of(index), *near});
        }
      }
      if (found.size() < enough) continue;
      const bool is_better =
          best.empty() ||
          (rough.empty() ? found.size() > best.size() : doubt_of(found[0]) < doubt_of(best[0]));
      if (is_better) best = std::move(found);
    }
  }
  if (best.empty()) return {};
  return fit(Basis::rhythm, from_rank, to_rank, best);
}

/// The most exact ties that connect the ranks: a minimum spanning forest.
class Forest {
 public:
  /// With `rough` clocks, a pipeline's rhythm counts for more than a doubtful tie.
  Forest(const JobModel& job, std::vector<Tie> ties, Clocks rough = {})
      : job_(job), rough_(std::move(rough)), tied_(job.ranks.size()), ties_of_(job.ranks.size()) {
    std::ranges::sort(ties, {}, &Tie::quality);
    const auto doubtful = std::ranges::find(ties, Basis::doubtful, &Tie::basis);
    for (auto tie = ties.begin(); tie != ties.end(); ++tie) {
      if (tie == doubtful && !rough_.empty()) tie_pipelines();
      add(*tie);
    }
    tie_pipelines();
  }

  Clocks clocks() {
    Clocks clocks(job_.ranks.size());
    std::vector<std::pair<Index, Index>> pending;  // a rank, and the one it was reached from
    for (Index rank = 0; rank < clocks.size(); ++rank) {
      if (tied_.set_of(rank) != rank) continue;
      clocks[rank] = {.epoch = start_of(job_.ranks[rank]), .root = rank};
      pending.emplace_back(rank, none);
    }
    while (!pending.empty()) {
      const auto [rank, parent] = pending.back();
      pending.pop_back();
      for (const Tie& tie : ties_of_[rank]) {
        if (tie.to == parent) continue;
        Clock& next = clocks[tie.to] = clocks[rank];
        const Nanoseconds since = next.epoch + next.offset - tie.anchor.from;
        next.offset += tie.anchor.to - tie.anchor.from + std::llround(tie.drift * since);
        next.drift += tie.drift;
        pending.emplace_back(tie.to, rank);
      }
    }
    return clocks;
  }

 private:
  void add(const Tie& tie) {
    if (!tied_.join(tie.from, tie.to)) return;
    ties_of_[tie.from].push_back(tie);
    ties_of_[tie.to].push_back(tie.reversed());
  }

  void tie_pipelines() {
    for (const std::vector<Lane>& lanes : lanes_by_group(job_)) {
      for (std::size_t i = 1; i < lanes.size(); ++i) tie_if_apart(lanes[i - 1], lanes[i]);
    }
  }

  void tie_if_apart(const Lane& from, const Lane& to) {
    const Operation& first = job_.operations[from.front()];
    if (!job_.groups[first.group].point_to_point ||
        tied_.set_of(first.rank) == tied_.set_of(job_.operations[to.front()].rank)) {
      return;
    }
    if (const std::optional<Tie> tie = tie_by_rhythm(job_, from, to, rough_)) add(*tie);
  }

  Nanoseconds start_of(const Rank& rank) const {
    const auto& steps = rank.digest->steps();
    if (!steps.empty() && steps[0].start_ns() != 0) return steps[0].start_ns();
    return rank.communicates() ? job_.operations[rank.first_operation].start : 0;
  }

  const JobModel& job_;
  Clocks rough_;
  model::Partition tied_;
  std::vector<std::vector<Tie>> ties_of_;
};

void share_clock(std::vector<Index> host, Clocks& clocks) {
  std::ranges::stable_sort(host, {}, [&](Index rank) { return clocks[rank].offset; });
  const Clock shared = clocks[host[(host.size() - 1) / 2]];
  for (const Index rank : host) {
    Clock& own = clocks[rank];
    const bool drifts_alike = std::abs(own.drift - shared.drift) <= fastest_drift / 100;
    if (std::abs(own.offset - shared.offset) <= same_clock_tolerance && drifts_alike) own = shared;
  }
}

}  // namespace

Clocks estimate_clocks(const JobModel& job, const Meetings& meetings) {
  if (job.ranks.empty()) return {};
  std::map<std::string_view, std::vector<Index>> hosts;
  std::vector<Tie> ties = ties_from_ends(job, meetings);
  for (Index rank = 0; rank < job.ranks.size(); ++rank) {
    if (job.ranks[rank].host().empty()) continue;
    std::vector<Index>& host = hosts[job.ranks[rank].host()];
    host.push_back(rank);
    ties.push_back({Basis::same_host, 0, host.front(), rank});
  }
  Clocks clocks = Forest(job, ties).clocks();
  if (std::ranges::count(ties, Basis::doubtful, &Tie::basis) > 0) {
    clocks = Forest(job, std::move(ties), std::move(clocks)).clocks();
  }
  for (const auto& [name, ranks] : hosts) share_clock(ranks, clocks);
  const Clock lowest = clocks.front();
  for (Clock& clock : clocks) {
    clock.offset -= lowest.offset;
    clock.drift -= lowest.drift;
  }
  return clocks;
}

}  // namespace tracemill::diagnosis
