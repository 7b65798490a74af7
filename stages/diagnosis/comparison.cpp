#include "stages/diagnosis/comparison.hpp"

#include <algorithm>
#include <numeric>

#include "stages/diagnosis/statistics.hpp"

namespace tracemill::diagnosis {
namespace {

/// In standard deviations. Among a thousand ranks, or ten thousand steps, chance reaches about 4.
constexpr double steady_clearance = 5;
constexpr double spike_clearance = 7;
/// With fewer healthy subjects their spread says little, and that of their steps stands in.
constexpr std::size_t enough_for_spread = 4;
/// The healthy set starts too small, and so seems too tight. It settles within this many rounds.
constexpr int rounds = 3;
/// A steady excess varies from step to step by up to this share of itself.
constexpr double steady_variation = 0.5;
constexpr std::size_t most_references = 8;

Series minus(Series series, const Series& other) {
  for (std::size_t step = 0; step < series.size(); ++step) series[step] -= other[step];
  return series;
}

double level_of(const Series& series) {
  return median(present_values(series));
}

/// What the healthy subjects have in common.
struct Baseline {
  Series typical;
  double steady_margin = 0;
  double spike_margin = 0;
};

class Comparer {
 public:
  Comparer(std::span<const Subject> subjects, const Tolerance& tolerance)
      : subjects_(subjects), tolerance_(tolerance) {
    for (Index index = 0; index < subjects.size(); ++index) {
      const Subject& subject = subjects[index];
      levels_.push_back(level_of(subject.values));
      if (subject.may_be_typical && !present_values(subject.values).empty()) {
        eligible_.push_back(index);
      }
    }
    std::ranges::stable_sort(eligible_, {}, [&](Index index) { return levels_[index]; });
  }

  std::vector<Deviation> deviations() const {
    std::span<const Index> healthy = eligible_;
    if (tolerance_.most_may_be_faulty) healthy = healthy.first((healthy.size() + 1) / 2);
    Baseline baseline = baseline_of(healthy);
    for (int round = 0; round < rounds && !healthy.empty(); ++round) {
      const double limit = levels_[healthy[(healthy.size() - 1) / 2]] + baseline.steady_margin;
      const auto is_healthy = [&](Index index) { return levels_[index] <= limit; };
      healthy = {eligible_.begin(), std::ranges::partition_point(eligible_, is_healthy)};
      baseline = baseline_of(healthy);
    }
    const std::vector<Index> references = most_typical(healthy, baseline.typical);
    std::vector<Deviation> deviations;
    for (const Subject& subject : subjects_) {
      deviations.push_back(deviation_of(subject.values, baseline));
      deviations.back().references = references;
    }
    return deviations;
  }

 private:
  std::size_t steps() const { return subjects_.front().values.size(); }

  /// With few healthy subjects, a spike in one would pass for typical. It is so only as far as
  /// most subjects, healthy or not, rise above their own level in that step.
  void drop_unshared_spikes(Series& typical) const {
    const double level = level_of(typical);
    for (std::size_t step = 0; step < steps(); ++step) {
      if (!(typical[step] - level > tolerance_.spike_ns)) continue;
      Series rises;
      for (const Index index : eligible_)
        rises.push_back(subjects_[index].values[step] - levels_[index]);
      typical[step] = std::clamp(level + level_of(rises), level, typical[step]);
    }
  }

  Baseline baseline_of(std::span<const Index> healthy) const {
    Series typical(steps(), absent);
    for (std::size_t step = 0; step < steps(); ++step) {
      Series values;
      for (const Index index : healthy) values.push_back(subjects_[index].values[step]);
      if (!present_values(values).empty()) typical[step] = level_of(values);
    }
    drop_unshared_spikes(typical);
    std::vector<double> levels;
    std::vector<double> residuals;
    std::vector<double> step_spreads;
    for (const Index index : healthy) {
      const Series own = present_values(minus(subjects_[index].values, typical));
      levels.push_back(median(own));
      residuals.insert(residuals.end(), own.begin(), own.end());
      step_spreads.push_back(spread(present_values(subjects_[index].values)));
    }
    const bool enough = healthy.size() >= enough_for_spread;
    const double step_noise = enough ? spread(residuals) : median(step_spreads);
    const double level_noise =
        enough ? spread(levels) : step_noise / std::sqrt(std::max<std::size_t>(steps(), 1));
    const double usual = tolerance_.share * level_of(typical);
    return {typical, std::max({usual, tolerance_.absolute_ns, steady_clearance * level_noise}),
            std::max({usual, tolerance_.spike_ns, spike_clearance * step_noise})};
  }

  std::vector<Index> most_typical(std::span<const Index> healthy, const Series& typical) const {
    std::vector<std::pair<double, Index>> distances;
    for (const Index index : healthy) {
      distances.emplace_back(std::abs(mean(minus(subjects_[index].values, typical))), index);
    }
    std::ranges::sort(distances);
    distances.resize(std::min(distances.size(), most_references));
    std::vector<Index> references;
    references.reserve(distances.size());
    for (const auto& [distance, index] : distances) references.push_back(index);
    return references;
  }

  Deviation deviation_of(const Series& values, const Baseline& baseline) const {
    const Series excess = minus(values, baseline.typical);
    const double level = std::max(0.0, level_of(excess));
    const bool is_steady = level > baseline.steady_margin;
    const double spike_margin = std::max(baseline.spike_margin, steady_variation * level);
    Deviation deviation{baseline.typical, Series(steps()), Series(steps())};
    for (std::size_t step = 0; step < steps(); ++step) {
      if (std::isnan(excess[step])) continue;
      if (excess[step] - level > spike_margin) deviation.spikes[step] = excess[step] - level;
      if (is_steady) deviation.steady[step] = std::max(0.0, excess[step] - deviation.spikes[step]);
    }
    return deviation;
  }

  std::span<const Subject> subjects_;
  const Tolerance& tolerance_;
  std::vector<double> levels_;   // each subject's median over steps
  std::vector<Index> eligible_;  // by rising level
};

}  // namespace

std::vector<double> present_values(const Series& series) {
  std::vector<double> values = series;
  std::erase_if(values, [](double value) { return std::isnan(value); });
  return values;
}

double mean(const Series& series) {
  const std::vector<double> values = present_values(series);
  return values.empty() ? 0 : std::accumulate(values.begin(), values.end(), 0.0) / values.size();
}

std::vector<Deviation> compare(std::span<const Subject> subjects, const Tolerance& tolerance) {
  if (subjects.empty()) return {};
  return Comparer(subjects, tolerance).deviations();
}

JobComparison compare_ranks(const Layout& layout, std::span<const Subject> ranks,
                            const Tolerance& among_peers, const Tolerance& among_stages) {
  JobComparison comparison{std::vector<Deviation>(ranks.size()),
                           std::vector<Deviation>(ranks.size())};
  std::vector<Subject> stages;
  for (const RankSet& peers : layout.peer_sets) {
    std::vector<Subject> subjects;
    subjects.reserve(peers.size());
    for (const Index rank : peers) subjects.push_back(ranks[rank]);
    std::vector<Deviation> deviations = compare(subjects, among_peers);
    Subject& stage = stages.emplace_back(Subject{deviations.front().typical});
    if (std::ranges::binary_search(layout.unplaced, peers.front())) {
      std::ranges::fill(stage.values, absent);
    }
    for (Index i = 0; i < peers.size(); ++i) {
      for (Index& reference : deviations[i].references) reference = peers[reference];
      comparison.from_peers[peers[i]] = std::move(deviations[i]);
    }
  }
  std::vector<Deviation> deviations = compare(stages, among_stages);
  for (Index stage = 0; stage < stages.size(); ++stage) {
    Deviation& deviation = deviations[stage];
    if (!deviation.references.empty()) {
      const RankSet& most_typical = layout.peer_sets[deviation.references.front()];
      deviation.references = comparison.from_peers[most_typical.front()].references;
    }
    for (const Index rank : layout.peer_sets[stage]) comparison.from_stages[rank] = deviation;
  }
  return comparison;
}

}  // namespace tracemill::diagnosis
