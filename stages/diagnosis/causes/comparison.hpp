// Decides which of several like things stand clear of the rest, and by how much in each step.
#pragma once

#include <cmath>
#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "stages/diagnosis/observation/layout.hpp"

namespace tracemill::diagnosis {

/// Nanoseconds for each of the job's steps; `absent` where there is no figure.
using Series = std::vector<double>;
constexpr double absent = std::numeric_limits<double>::quiet_NaN();

std::vector<double> present_values(const Series& series);
/// Over the steps that have a figure; 0 with none.
double mean_of(const Series& series);
/// Likewise the median. Faults only ever add time, so of an even count it leaves the highest out.
double level_of(const Series& series);
Series minus(Series series, const Series& other);

/// Differences that healthy hardware shows. Measured noise can only raise these.
struct Tolerance {
  double share = 0;        // of the typical value
  double absolute_ns = 0;  // for a steady difference
  double spike_ns = 0;     // for a difference in one step
  /// Whether most may be at fault, as when one of two hosts is slow. Otherwise the middle is taken
  /// to be healthy.
  bool most_may_be_faulty = true;
  /// A steady excess must stand clear of the variation from step to step, the further the more
  /// subjects and the fewer steps there are, but never by more standard errors than this.
  double most_clearance = 6;
  /// Whether healthy subjects have a rare, very high value, as idle time does.
  bool has_pauses = false;
};

struct Subject {
  Series values;
  bool may_be_typical = true;
};

/// Both excesses are 0 throughout unless they stand clear.
struct Deviation {
  Series typical;
  Series steady;  // in most steps
  Series spikes;  // beyond that, in some
  /// A few healthy subjects to show beside this one, the most typical first.
  std::vector<Index> references;
};

/// A deviation for each subject.
std::vector<Deviation> compare(std::span<const Subject> subjects, const Tolerance& tolerance);

/// A metric judged at two levels, so that a stage's extra work is never held against its ranks.
/// Both lists have an entry for each rank, and their references are ranks.
struct JobComparison {
  std::vector<Deviation> from_peers;
  std::vector<Deviation> from_stages;  // of the rank's typical peer, from the other stages'
};

/// `ranks` has a subject for each rank.
JobComparison compare_ranks(const Layout& layout, std::span<const Subject> ranks,
                            const std::function<Tolerance(Index peer_set)>& among_peers,
                            const Tolerance& among_stages);

}  // namespace tracemill::diagnosis
