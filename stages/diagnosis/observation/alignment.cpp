#include "stages/diagnosis/observation/alignment.hpp"

#include <algorithm>
#include <set>

#include <absl/container/flat_hash_map.h>

#include "tracemill/statistics.hpp"

namespace tracemill::diagnosis {
namespace {

/// The members of a collective leave it this close together, give or take a share of its length.
constexpr Nanoseconds end_tolerance = 100'000;
constexpr double end_tolerance_share = 0.01;
/// And their clocks drift apart by up to this share of the time that passes.
constexpr double most_drift = 300e-6;

/// A pair scores a point for a steady end, and then another for being in the same step.
constexpr int best_score_per_pair = 2;
/// How many times better than the sequence numbers a slide must score.
constexpr double clearly_better = 1.25;
/// And what share of a perfect score, since among noisy ends some slide always fits a few.
constexpr double beyond_chance = 0.25;
constexpr double nearly_all = 0.9;
/// Slides are tried this far to either side of each likely one.
constexpr int slide_reach = 3;

class Aligner {
 public:
  Aligner(const JobModel& job, std::span<const Index> reference, std::span<const Index> member)
      : job_(job), reference_(reference), member_(member) {}

  Alignment best() const {
    Scored best = score(by_sequence());
    double score_to_beat = best.score * clearly_better;
    const double perfect = best_score_per_pair * std::min(reference_.size(), member_.size());
    if (score_to_beat >= perfect) return std::move(best.alignment);
    if (is_complete(best.alignment)) return std::move(best.alignment);
    if (best.score > 0) score_to_beat = std::max(score_to_beat, perfect * beyond_chance);
    for (const int slide : likely_slides()) {
      Scored candidate = score(by_order(slide));
      if (candidate.score <= score_to_beat) continue;
      score_to_beat = candidate.score;
      best = std::move(candidate);
    }
    return std::move(best.alignment);
  }

 private:
  struct Scored {
    Alignment alignment;
    int score = 0;
  };

  const Operation& theirs(std::size_t position) const {
    return job_.operations[reference_[position]];
  }
  const Operation& ours(std::size_t position) const { return job_.operations[member_[position]]; }

  /// Two lists with the very same numbers and steady ends need no slide, whatever their steps say.
  bool is_complete(const Alignment& alignment) const {
    return reference_.size() == member_.size() && alignment.steady_share >= nearly_all &&
           std::ranges::count(alignment.partners, none) == 0;
  }

  /// Pairs nothing if the numbers repeat, as when they start again in each step.
  std::vector<Index> by_sequence() const {
    std::vector<Index> partners(member_.size(), none);
    absl::flat_hash_map<std::int64_t, Index> positions;
    positions.reserve(reference_.size());
    for (Index i = 0; i < reference_.size(); ++i) {
      const std::int64_t sequence = theirs(i).sequence;
      if (sequence < 0 || !positions.try_emplace(sequence, i).second) return partners;
    }
    for (Index i = 0; i < member_.size(); ++i) {
      const auto found = positions.find(ours(i).sequence);
      if (found != positions.end()) partners[i] = std::exchange(found->second, none);
    }
    return partners;
  }

  std::vector<Index> by_order(int slide) const {
    std::vector<Index> partners(member_.size(), none);
    for (std::int64_t i = std::max(0, -slide); i < std::ssize(member_); ++i) {
      if (i + slide < std::ssize(reference_)) partners[i] = i + slide;
    }
    return partners;
  }

  /// The lists may begin together, end together, or begin some step together.
  std::set<int> likely_slides() const {
    std::vector<int> anchors = {0, static_cast<int>(std::ssize(reference_) - std::ssize(member_))};
    const Index step = ours(member_.size() / 2).step;
    const auto step_start = [&](std::span<const Index> list) {
      const auto is_earlier = [&](Index index) { return job_.operations[index].step < step; };
      return std::ranges::partition_point(list, is_earlier) - list.begin();
    };
    anchors.push_back(step_start(reference_) - step_start(member_));
    std::set<int> slides;
    for (const int anchor : anchors) {
      for (int slide = anchor - slide_reach; slide <= anchor + slide_reach; ++slide) {
        slides.insert(slide);
      }
    }
    return slides;
  }

  bool can_meet(const Operation& a, const Operation& b) const {
    return a.type == b.type || is_point_to_point(job_.pattern_of(a));
  }

  Scored score(std::vector<Index> partners) const {
    std::vector<std::pair<const Operation*, const Operation*>> pairs;
    std::vector<double> distances;
    for (Index i = 0; i < partners.size(); ++i) {
      if (partners[i] != none && !can_meet(ours(i), theirs(partners[i]))) partners[i] = none;
      if (partners[i] == none) continue;
      const auto [a, b] = pairs.emplace_back(&ours(i), &theirs(partners[i]));
      distances.push_back((a->end - pairs[0].first->end) - (b->end - pairs[0].second->end));
    }
    const double usual_distance = median(distances);

    Scored scored;
    int steady = 0;
    for (Index i = 0; i < pairs.size(); ++i) {
      const auto [a, b] = pairs[i];
      scored.alignment.shifted |= a->sequence != b->sequence;
      const Nanoseconds length = std::min(a->end - a->start, b->end - b->start);
      const Nanoseconds from_middle = std::abs(a->end - pairs[pairs.size() / 2].first->end);
      const double tolerance =
          end_tolerance + end_tolerance_share * length + most_drift * from_middle;
      if (std::abs(distances[i] - usual_distance) > tolerance) continue;
      ++steady;
      scored.score += a->step == b->step ? best_score_per_pair : 1;
    }
    scored.alignment.partners = std::move(partners);
    scored.alignment.steady_share = pairs.empty() ? 0 : static_cast<double>(steady) / pairs.size();
    return scored;
  }

  const JobModel& job_;
  std::span<const Index> reference_;
  std::span<const Index> member_;
};

}  // namespace

Alignment align(const JobModel& job, std::span<const Index> reference,
                std::span<const Index> member) {
  if (reference.empty() || member.empty()) return {std::vector<Index>(member.size(), none)};
  return Aligner(job, reference, member).best();
}

}  // namespace tracemill::diagnosis
