// Each job's ranks, role and name.
#include "stages/captures/jobs.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

#include <fmt/core.h>

#include "tracemill/text.hpp"

namespace tracemill::captures {
namespace {

using Names = std::vector<std::string>;

/// Leaves room in a file name for a number.
constexpr std::size_t max_name_size = 120;

struct Draft {
  Members members;
  FoundJob* job = nullptr;
  std::set<int> ranks;
  int world_size = 0;
  /// The folders that all its captures lie in and not all other jobs' do.
  Names folders;
};

/// Gives each capture without a rank the lowest free one, in path order.
void number_ranks(Draft& draft) {
  Members by_path = draft.members;
  std::ranges::sort(by_path);
  for (const Recording* member : by_path) {
    if (member->capture().rank != no_rank) draft.ranks.insert(member->capture().rank);
    draft.world_size = std::max(draft.world_size, member->world_size);
  }
  int next = 0;
  for (const Recording* member : by_path) {
    if (member->capture().rank != no_rank) continue;
    while (!draft.ranks.insert(next).second) ++next;
    member->found->capture.rank = next;
  }
}

/// Keeps in each job's list what all its captures have, and not all jobs.
template <class NamesOf>
std::vector<Names> telling_names(std::span<const Draft> drafts, NamesOf names_of) {
  std::vector<Names> lists;
  lists.reserve(drafts.size());
  std::map<std::string, std::size_t> jobs_with;
  for (const Draft& draft : drafts) {
    Names& common = lists.emplace_back(names_of(*draft.members.front()));
    for (const Recording* member : draft.members) {
      const Names own = names_of(*member);
      std::erase_if(common, [&](const auto& name) {
        return name.empty() || std::ranges::count(own, name) == 0;
      });
    }
    for (const std::string& name : std::set(common.begin(), common.end())) ++jobs_with[name];
  }
  for (Names& list : lists) {
    std::erase_if(list, [&](const std::string& name) { return jobs_with[name] == drafts.size(); });
  }
  return lists;
}

Names roles_in_path(const Recording& recording) {
  Names roles = recording.folders;
  if (recording.own_name != recording.capture().host) roles.push_back(recording.own_name);
  std::ranges::transform(roles, roles.begin(), role_words);
  return roles;
}

Names folders_above_ranks(const Recording& recording) {
  Names folders = recording.folders;
  std::erase_if(folders, [](const std::string& folder) {
    const std::string name = to_lower(folder);
    return name.starts_with("rank") || name.starts_with("node") || name.starts_with("host");
  });
  return folders;
}

bool ran_side_by_side(const Draft& a, const Draft& b) {
  const Recording& ours = *a.members.front();
  const Recording& theirs = *b.members.front();
  // Without a rank in common, they were parted for being recorded at different times.
  if (!a.ranks.contains(theirs.capture().rank)) return false;
  if (!ours.host.empty() && !theirs.host.empty() && ours.host != theirs.host) {
    return std::abs(ours.when - theirs.when) < clock_slack;
  }
  const bool same_device = ours.capture().device == theirs.capture().device;
  if (same_device || !ours.period || !theirs.period) return false;
  return ours.period->gap_to(*theirs.period) <= 0;
}

/// Jobs of one role that ran at once are instances, not windows, so each gets a role of its own.
void separate_instances(std::span<Draft* const> drafts) {
  std::vector<std::vector<Draft*>> instances;
  for (Draft* draft : drafts) {
    const auto is_free = [&](const auto& instance) {
      return !ran_side_by_side(*instance.back(), *draft);
    };
    auto chosen = std::ranges::find_if(instances, [&](const auto& instance) {
      const Capture& earlier = instance.back()->members.front()->capture();
      const Capture& now = draft->members.front()->capture();
      return is_free(instance) && earlier.host == now.host && earlier.device == now.device;
    });
    if (chosen == instances.end()) chosen = std::ranges::find_if(instances, is_free);
    (chosen == instances.end() ? instances.emplace_back() : *chosen).push_back(draft);
  }
  if (instances.size() < 2) return;
  std::ranges::sort(instances, natural_less, [](const auto& instance) -> const std::string& {
    return instance.front()->members.front()->capture().name;
  });

  const std::string role = drafts.front()->job->role;
  Names by_folder;
  Names by_worker;
  Names by_number;
  for (const auto& instance : instances) {
    Names folders = instance.front()->folders;
    std::erase_if(folders, [](const std::string& folder) { return role_words(folder).empty(); });
    by_folder.push_back(join(folders, "-"));
    const std::string worker = role_words(instance.front()->members.front()->capture().host);
    by_worker.push_back(role.empty() ? worker : "");
    by_number.push_back(
        fmt::format("{}-{}", role.empty() ? "instance" : role, by_number.size() + 1));
  }
  for (const Names* names : {&by_folder, &by_worker, &by_number}) {
    const std::set<std::string> distinct(names->begin(), names->end());
    if (distinct.size() < names->size() || distinct.contains("")) continue;
    for (std::size_t at = 0; at < instances.size(); ++at) {
      for (Draft* draft : instances[at]) draft->job->role = (*names)[at];
    }
    return;
  }
}

/// Oldest first within each role.
std::map<std::string, std::vector<Draft*>> by_role(std::span<Draft> drafts) {
  std::map<std::string, std::vector<Draft*>> roles;
  for (Draft& draft : drafts) roles[draft.job->role].push_back(&draft);
  return roles;
}

/// Fit for a folder, a link and a label in the history.
std::string tamed(std::string name) {
  name.resize(std::min(name.size(), max_name_size));
  repair_utf8(name);
  const auto is_odd = [](char c) {
    const bool is_letter =
        (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || static_cast<unsigned char>(c) >= 0x80;
    return !is_letter && !is_digit(c) && c != '-' && c != '.';
  };
  std::ranges::replace_if(name, is_odd, '_');
  return name;
}

void name_jobs(std::span<Draft> drafts) {
  const std::vector<Names> roles = telling_names(drafts, roles_in_path);
  const std::vector<Names> folders = telling_names(drafts, folders_above_ranks);
  for (std::size_t at = 0; at < drafts.size(); ++at) {
    drafts[at].job->role = join(roles[at], "-");
    drafts[at].folders = folders[at];
  }
  for (const auto& [role, alike] : by_role(drafts)) separate_instances(alike);

  std::map<std::string, int> uses;
  for (Draft& draft : drafts) {
    FoundJob& job = *draft.job;
    job.role = tamed(job.role);
    job.name = tamed(join(draft.folders, "-"));
    if (job.name.empty()) job.name = job.role.empty() ? "window" : job.role;
    ++uses[job.name];
  }
  for (const Draft& draft : drafts) {
    std::string& name = draft.job->name;
    if (uses[name] == 1 && name != "window") continue;
    int number = 1;
    while (!uses.emplace(fmt::format("{}-{}", name, number), 1).second) ++number;
    name = fmt::format("{}-{}", name, number);
  }
}

/// Those below a declared world size or between two captures, and those that only the newest
/// window lacks.
void miss_ranks(std::span<Draft* const> windows) {
  std::set<int> seen;
  for (const Draft* window : windows) seen.insert(window->ranks.begin(), window->ranks.end());
  for (const Draft* window : windows) {
    const std::set<int>& ranks = window->ranks;
    for (int rank = 0; rank < std::max(window->world_size, *seen.rbegin() + 1); ++rank) {
      if (ranks.contains(rank)) continue;
      const bool is_elsewhere = window->world_size == 0 && seen.contains(rank);
      const bool is_between = rank > *ranks.begin() && rank < *ranks.rbegin();
      if (rank < window->world_size || is_between || (is_elsewhere && window == windows.back())) {
        window->job->missing_ranks.push_back(rank);
      }
      window->job->lacks_ranks |= is_elsewhere;
    }
  }
}

}  // namespace

void divide_into_jobs(Discovery& discovery) {
  const std::vector<Recording> recordings = examine(discovery.captures);
  std::vector<Members> groups = group_into_jobs(recordings);
  discovery.jobs.assign(groups.size(), {});
  std::vector<Draft> drafts;
  drafts.reserve(groups.size());
  for (std::size_t at = 0; at < groups.size(); ++at) {
    for (const Recording* member : groups[at]) member->found->job = at;
    number_ranks(drafts.emplace_back(Draft{std::move(groups[at]), &discovery.jobs[at]}));
  }
  if (drafts.size() > 1) name_jobs(drafts);
  for (const auto& [role, windows] : by_role(drafts)) miss_ranks(windows);
}

}  // namespace tracemill::captures
