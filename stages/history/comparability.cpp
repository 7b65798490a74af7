#include <set>
#include <vector>

#include <fmt/core.h>

#include "stages/history/comparison.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::history {
namespace {

using Groups = std::set<std::vector<int>>;

/// Groups of one rank or of all exist in any layout, and so tell nothing.
Groups telling_groups(const RunProfile& profile, const std::set<int>& ignored) {
  Groups groups;
  for (const RankGroup& group : profile.layout().groups()) {
    std::vector<int> ranks(group.ranks().begin(), group.ranks().end());
    std::erase_if(ranks, [&](int rank) { return ignored.contains(rank); });
    if (ranks.size() > 1 && ranks.size() + ignored.size() < profile.rank_count()) {
      groups.insert(std::move(ranks));
    }
  }
  return groups;
}

/// The first of `groups` that `others` lacks, as ranges; empty if there is none.
std::string first_lacking(const Groups& groups, const Groups& others) {
  for (const std::vector<int>& group : groups) {
    if (!others.contains(group)) return as_ranges(group);
  }
  return {};
}

}  // namespace

std::string shape_difference(const RunProfile& before, const RunProfile& after) {
  if (before.rank_count() != after.rank_count()) {
    return fmt::format("the rank count changed from {} to {}", before.rank_count(),
                       after.rank_count());
  }
  if (!before.has_layout() || !after.has_layout()) return {};

  std::set<int> ignored(before.incomplete_ranks().begin(), before.incomplete_ranks().end());
  ignored.insert(after.incomplete_ranks().begin(), after.incomplete_ranks().end());
  if (ignored.empty() && before.layout().pipeline_stages() != after.layout().pipeline_stages()) {
    return fmt::format("the layout changed from {} to {} pipeline stages",
                       before.layout().pipeline_stages(), after.layout().pipeline_stages());
  }
  const Groups old_groups = telling_groups(before, ignored);
  const Groups new_groups = telling_groups(after, ignored);
  if (const std::string added = first_lacking(new_groups, old_groups); !added.empty()) {
    return fmt::format("the layout changed: ranks {} now form a communication group", added);
  }
  if (const std::string gone = first_lacking(old_groups, new_groups); !gone.empty()) {
    return fmt::format("the layout changed: ranks {} no longer form a communication group", gone);
  }
  return {};
}

}  // namespace tracemill::history
