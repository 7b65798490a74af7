#include "stages/diagnosis/causes/comparison.hpp"

#include <algorithm>

#include "tracemill/statistics.hpp"

namespace tracemill::diagnosis {
namespace {

/// In standard deviations. Among a thousand ranks, or ten thousand steps, chance reaches about 4.
constexpr double steady_clearance = 5;
constexpr double spike_clearance = 7;
/// With fewer healthy subjects their spread says little.
constexpr std::size_t enough_for_spread = 4;
/// The healthy set starts too small, and so seems too tight. It settles within this many rounds.
constexpr int rounds = 3;
/// A steady excess varies from step to step by up to this share of itself.
constexpr double steady_variation = 0.5;
constexpr std::size_t most_references = 8;

/// The chance of taking any healthy subject for a faulty one, in one comparison.
constexpr double false_alarm_chance = 2e-4;
/// The same for high values that happen to fall to one subject in every step, and how nearly they
/// must match its excess to count as its like.
constexpr double false_recurrence_chance = 5e-3;
constexpr double like_excess_share = 0.7;

/// What the healthy subjects have in common.
struct Baseline {
  Series typical;
  double steady_margin = 0;
  double spike_margin = 0;
};

/// What chance alone does to a subject from step to step, judged by all the other subjects. The
/// healthy ones alone would not do: where work moves, they are just those that were lucky.
class Chance {
 public:
  Chance(std::span<const Subject> subjects, std::span<const Index> eligible,
         const Baseline& baseline, const Tolerance& tolerance)
      : eligible_(eligible),
        baseline_(baseline),
        tolerance_(tolerance),
        variances_(subjects.size()) {
    for (const Subject& subject : subjects) {
      excesses_.push_back(present_values(minus(subject.values, baseline.typical)));
    }
    // Among very few, the typical value is one subject's own, and its excess says nothing.
    const bool are_few = eligible.size() < enough_for_spread;
    for (const Index index : eligible) {
      variances_[index] =
          variance(are_few ? present_values(subjects[index].values) : excesses_[index]);
      total_variance_ += variances_[index];
    }
  }

  double deviation_for(Index subject) const {
    const double others = (total_variance_ - variances_[subject]) / count_others();
    return std::sqrt(std::max(0.0, others));
  }

  bool cannot_explain(Index subject, double level) const {
    const std::vector<double>& excess = excesses_[subject];
    if (excess.size() < 2) return true;
    const double steps = excess.size();
    double deviation = deviation_for(subject);
    if (eligible_.size() < enough_for_spread) {
      deviation = std::min(deviation, std::sqrt(variance(excess) / 2));  // less what all share
    }
    const double clearance = std::min(
        tolerance_.most_clearance,
        student_t(1 - false_alarm_chance / (count_others() + 1), count_others() * (steps - 1)));
    const double error = deviation * std::sqrt((1 + 1 / count_others()) / steps);
    const bool is_significant = std::min(level, mean(excess)) > clearance * error;
    if (tolerance_.has_pauses) {
      return is_significant ||
             (std::ranges::min(excess) >= baseline_.steady_margin && recurs_too_often(subject));
    }
    // Work that varies widely has a long tail, which a standard error underrates.
    const bool varies_widely = deviation > 2 * tolerance_.share * level_of(baseline_.typical);
    return is_significant && (!varies_widely || recurs_too_often(subject));
  }

 private:
  double count_others() const { return std::max<std::size_t>(eligible_.size(), 2) - 1; }

  /// Whether its least excess is one that the others have too rarely for it to come in every step.
  bool recurs_too_often(Index subject) const {
    const double least = std::ranges::min(excesses_[subject]);
    double like = 0;
    double all = 0;
    for (const Index other : eligible_) {
      const std::vector<double>& excess = excesses_[other];
      if (other == subject || excess.empty() || std::ranges::min(excess) >= baseline_.steady_margin)
        continue;
      all += excess.size();
      like += std::ranges::count_if(
          excess, [&](double value) { return value >= like_excess_share * least; });
    }
    return all > 0 && eligible_.size() * std::pow(like / all, excesses_[subject].size()) <
                          false_recurrence_chance;
  }

  std::span<const Index> eligible_;
  const Baseline& baseline_;
  const Tolerance& tolerance_;
  std::vector<std::vector<double>> excesses_;
  std::vector<double> variances_;  // 0 for those that are not eligible
  double total_variance_ = 0;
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
    const Chance chance(subjects_, eligible_, baseline, tolerance_);
    std::vector<Deviation> deviations;
    for (Index subject = 0; subject < subjects_.size(); ++subject) {
      deviations.push_back(deviation_of(subject, baseline, chance));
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
      levels.push_back(level_of(own));
      residuals.insert(residuals.end(), own.begin(), own.end());
      step_spreads.push_back(robust_deviation(present_values(subjects_[index].values)));
    }
    const bool enough = healthy.size() >= enough_for_spread;
    const double step_noise = enough ? robust_deviation(residuals) : level_of(step_spreads);
    const double usual = tolerance_.share * level_of(typical);
    double level_noise = enough ? robust_deviation(levels) : 0;
    if (steps() == 1 && levels.size() > 1 &&
        std::ranges::max(levels) - std::ranges::min(levels) > usual) {
      // Nothing else tells chance from a fault, and the faster half is no group of its own.
      levels.clear();
      for (const Index index : eligible_) levels.push_back(levels_[index]);
      level_noise = std::max(level_noise, robust_deviation(levels));
    }
    return {typical, std::max({usual, tolerance_.absolute_ns, steady_clearance * level_noise}),
            std::max({usual, tolerance_.spike_ns, spike_clearance * step_noise})};
  }

  std::vector<Index> most_typical(std::span<const Index> healthy, const Series& typical) const {
    std::vector<std::pair<double, Index>> distances;
    for (const Index index : healthy) {
      distances.emplace_back(std::abs(mean_of(minus(subjects_[index].values, typical))), index);
    }
    std::ranges::sort(distances);
    distances.resize(std::min(distances.size(), most_references));
    std::vector<Index> references;
    references.reserve(distances.size());
    for (const auto& [distance, index] : distances) references.push_back(index);
    return references;
  }

  Deviation deviation_of(Index subject, const Baseline& baseline, const Chance& chance) const {
    const Series excess = minus(subjects_[subject].values, baseline.typical);
    double level = std::max(0.0, level_of(excess));
    const bool stands_out = level > baseline.steady_margin;
    const bool is_steady = stands_out && chance.cannot_explain(subject, level);
    if (stands_out && !is_steady) level = 0;
    const double spike_margin =
        std::max({baseline.spike_margin, steady_variation * level,
                  tolerance_.has_pauses ? 0 : spike_clearance * chance.deviation_for(subject)});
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

double mean_of(const Series& series) {
  return mean(present_values(series));
}

double level_of(const Series& series) {
  std::vector<double> values = present_values(series);
  if (!values.empty() && values.size() % 2 == 0) values.erase(std::ranges::max_element(values));
  return median(std::move(values));
}

Series minus(Series series, const Series& other) {
  for (std::size_t step = 0; step < series.size(); ++step) series[step] -= other[step];
  return series;
}

std::vector<Deviation> compare(std::span<const Subject> subjects, const Tolerance& tolerance) {
  if (subjects.empty()) return {};
  return Comparer(subjects, tolerance).deviations();
}

JobComparison compare_ranks(const Layout& layout, std::span<const Subject> ranks,
                            const std::function<Tolerance(Index peer_set)>& among_peers,
                            const Tolerance& among_stages) {
  JobComparison comparison{std::vector<Deviation>(ranks.size()),
                           std::vector<Deviation>(ranks.size())};
  std::vector<Subject> stages;
  for (const RankSet& peers : layout.peer_sets) {
    std::vector<Subject> subjects;
    subjects.reserve(peers.size());
    for (const Index rank : peers) subjects.push_back(ranks[rank]);
    std::vector<Deviation> deviations = compare(subjects, among_peers(stages.size()));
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
