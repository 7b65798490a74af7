#include "stages/diagnosis/observation/census.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>

namespace tracemill::diagnosis {
namespace {

/// A larger number in a link or a declaration is damage, not a rank.
constexpr std::int64_t most_ranks = 1 << 20;

/// If nothing says who is in a group, the job's absent ranks are named, up to this many.
constexpr int most_useful_candidates = 8;

/// What a group's operations and links show of it.
struct Usage {
  std::int64_t calls = 0;  // per member
  int linked_size = 0;     // 0 without links
  bool routes_tokens = false;
  Index first_slot = none;  // which like groups share
};

std::vector<Usage> usage_of_groups(const JobModel& job, const Layout& layout) {
  std::vector<Usage> usage(job.groups.size());
  std::vector<bool> routes_tokens;
  routes_tokens.reserve(job.types.size());
  for (const OperatorType& type : job.types)
    routes_tokens.push_back(hccl::routes_tokens(type.name));
  for (const Rank& rank : job.ranks) {
    const digest::Communication& operators = rank.digest->communication();
    std::vector<Usage*> by_own_index(operators.groups_size());
    for (int i = 0; i < operators.type_size(); ++i) {
      const Operation& operation = job.operations[rank.first_operation + i];
      Usage& used = *(by_own_index[operators.group(i)] = &usage[operation.group]);
      if (operation.rank == job.groups[operation.group].members.front()) ++used.calls;
      used.first_slot = std::min(used.first_slot, layout.slot_of[rank.first_operation + i]);
      used.routes_tokens |= routes_tokens[operation.type];
    }
    const auto mention = [&](Index group, std::int64_t position) {
      Usage* const used = by_own_index[group];
      if (used == nullptr || position >= most_ranks) return;
      used->linked_size = std::max(used->linked_size, static_cast<int>(position + 1));
    };
    for (const digest::Link& link : rank.digest->links()) {
      mention(link.group(), std::max(link.source(), link.target()));
    }
  }
  return usage;
}

std::vector<int> series(int first, int count, int stride) {
  std::vector<int> ranks(count);
  for (int i = 0; i < count; ++i) ranks[i] = first + i * stride;
  return ranks;
}

class CensusTaker {
 public:
  CensusTaker(const JobModel& job, const Layout& layout, const Declarations& declared)
      : job_(job), layout_(layout), declared_(declared), usage_(usage_of_groups(job, layout)) {
    busiest_group_.resize(job.ranks.size(), none);
    for (Index group = 0; group < job.groups.size(); ++group) {
      if (job.groups[group].point_to_point) continue;
      for (const Index rank : job.groups[group].members) {
        Index& busiest = busiest_group_[rank];
        if (busiest == none || usage_[group].calls > usage_[busiest].calls) busiest = group;
      }
    }
  }

  Census take() const {
    Census census{.job_ranks = count_ranks()};
    census.lacks_ranks = census.job_ranks > std::ssize(job_.ranks);
    census.stages = std::max<int>(declared_.pipeline_parallel_size, layout_.stages.size());
    census.groups.reserve(job_.groups.size());
    for (Index group = 0; group < job_.groups.size(); ++group) {
      census.groups.push_back(describe(group, census));
    }
    if (census.lacks_ranks) census.tensor_groups = tensor_groups();
    return census;
  }

 private:
  std::vector<TensorGroup> tensor_groups() const {
    std::map<int, const std::vector<int>*> listed;
    for (const auto& [hash, group] : declared_.groups) {
      if (group.name != "tp") continue;
      for (const int rank : group.ranks) listed[rank] = &group.ranks;
    }
    const int size =
        grid_size() >= std::max(declared_.world_size, 1) ? declared_.tensor_parallel_size : 1;
    const int host_size = ranks_per_host();
    std::vector<TensorGroup> groups;
    for (const Rank& rank : job_.ranks) {
      const auto own = listed.find(rank.number);
      TensorGroup& group = groups.emplace_back();
      const std::vector<int> members =
          own == listed.end() ? series(rank.number - rank.number % size, size, 1) : *own->second;
      for (const int number : members) {
        group.spans_hosts |= host_size > 0 && number / host_size != rank.number / host_size;
        const auto found = std::ranges::lower_bound(job_.ranks, number, {}, &Rank::number);
        if (found != job_.ranks.end() && found->number == number) {
          group.captured.push_back(found - job_.ranks.begin());
        } else {
          group.absent.push_back(number);
        }
      }
    }
    return groups;
  }

  /// From where the devices' numbers start again; 0 if they never do.
  int ranks_per_host() const {
    int size = 0;
    for (const Rank& rank : job_.ranks) {
      const digest::Identity& identity = rank.digest->identity();
      if (identity.has_device()) size = std::gcd(size, rank.number - identity.device());
    }
    return size;
  }

  int count_ranks() const {
    int count = std::max({declared_.world_size > 0 ? declared_.world_size : grid_size(),
                          declared_.known_ranks, static_cast<int>(job_.ranks.size())});
    // A rank that talks to nobody may have its number from its device.
    for (const Rank& rank : job_.ranks) {
      if (rank.communicates()) count = std::max(count, rank.number + 1);
    }
    for (const Usage& used : usage_) count = std::max(count, used.linked_size);
    count = std::max(count, count_by_groups());
    for (const auto& [hash, group] : declared_.groups) {
      for (const int rank : group.ranks) {
        if (rank < most_ranks) count = std::max(count, rank + 1);
      }
    }
    return count;
  }

  /// Like groups have no member in common, so what each of them lacks adds up.
  int count_by_groups() const {
    std::map<Index, std::int64_t> lacking;  // by first slot
    std::int64_t most_lacking = 0;
    for (Index index = 0; index < usage_.size(); ++index) {
      const Group& group = job_.groups[index];
      const Usage& used = usage_[index];
      if (group.abbreviated) continue;
      const std::int64_t lacks = std::max<std::int64_t>(
          std::max(used.linked_size, group.point_to_point ? 2 : 1) - std::ssize(group.members), 0);
      most_lacking = std::max(most_lacking,
                              used.first_slot == none ? lacks : lacking[used.first_slot] += lacks);
    }
    // A rank whose groups are not on record may be the member that another's group lacks.
    const auto placed = std::ranges::count_if(job_.ranks, [](const Rank& rank) {
      return rank.communicates() && std::ranges::none_of(rank.digest->communication().groups(),
                                                         &digest::Group::abbreviated);
    });
    return static_cast<int>(std::min(placed + most_lacking, most_ranks));
  }

  /// 0 unless all three sizes are declared.
  int grid_size() const {
    const double size = 1.0 * declared_.tensor_parallel_size * declared_.data_parallel_size *
                        declared_.pipeline_parallel_size;
    return size < most_ranks ? static_cast<int>(size) : 0;
  }

  /// Megatron's order: tensor-parallel ranks are adjacent, and a stage's ranks are too.
  Declarations::Group place_in_grid(Index index, const std::vector<int>& members) const {
    if (grid_size() == 0 || grid_size() < declared_.world_size) return {};
    const int tensor = declared_.tensor_parallel_size;
    const int stage_size = tensor * declared_.data_parallel_size;
    const int first = members.front();
    const bool is_busiest = busiest_group_[job_.groups[index].members.front()] == index;
    const Declarations::Group candidates[] = {
        {"tp", series(first - first % tensor, tensor, 1)},
        {"dp", series(first - first % stage_size + first % tensor, stage_size / tensor, tensor)}};
    for (const Declarations::Group& candidate : candidates) {
      // A lone member fits both. Tensor-parallel groups meet in every layer, and so most often.
      const bool is_likely =
          members.size() > 1 || is_busiest == (candidate.name == "tp") || tensor == 1;
      const int linked_size = usage_[index].linked_size;
      if (candidate.ranks.size() > 1 && is_likely && captured_of(candidate.ranks) == members &&
          linked_size <= std::ssize(candidate.ranks)) {
        return candidate;
      }
    }
    return {};
  }

  std::vector<int> pipeline_of(int rank) const {
    if (grid_size() == 0 || grid_size() < declared_.world_size) return {};
    const int stage_size = grid_size() / declared_.pipeline_parallel_size;
    return series(rank % stage_size, declared_.pipeline_parallel_size, stage_size);
  }

  std::vector<int> captured_of(std::vector<int> numbers) const {
    std::erase_if(numbers, [&](int number) {
      return !std::ranges::binary_search(job_.ranks, number, {}, &Rank::number);
    });
    return numbers;
  }

  GroupCensus describe(Index index, const Census& census) const {
    const Group& group = job_.groups[index];
    const Usage& used = usage_[index];
    const std::vector<int> members = job_.numbers_of(group.members);
    Declarations::Group known;
    if (const auto found = declared_.groups.find(group.hash); found != declared_.groups.end()) {
      known = found->second;
      std::ranges::sort(known.ranks);
    } else if (group.point_to_point) {
      known = {"pp", pipeline_of(members.front())};
    } else if (used.routes_tokens) {
      known.name = "ep";
    } else if (!group.anonymous) {
      known = place_in_grid(index, members);
    }
    if (known.ranks.empty() && used.linked_size == census.job_ranks) {
      known.ranks = series(0, census.job_ranks, 1);
    }

    GroupCensus described{.role = known.name};
    // A group for sends may be any part of its pipeline.
    const std::size_t listed = group.point_to_point ? 2 : known.ranks.size();
    described.size = std::max<int>(used.linked_size, std::max(members.size(), listed));
    std::ranges::set_difference(known.ranks, captured_of(known.ranks),
                                std::back_inserter(described.absent));
    const bool is_size_known = !known.ranks.empty() || used.linked_size > 0;
    described.may_lack_members =
        census.lacks_ranks &&
        (described.size > std::ssize(members) || !described.absent.empty() || !is_size_known);
    if (described.may_lack_members && known.ranks.empty() &&
        census.job_ranks - std::ssize(job_.ranks) <= most_useful_candidates) {
      const std::vector<int> everyone = series(0, census.job_ranks, 1);
      std::ranges::set_difference(everyone, captured_of(everyone),
                                  std::back_inserter(described.absent));
    }
    return described;
  }

  const JobModel& job_;
  const Layout& layout_;
  const Declarations& declared_;
  std::vector<Usage> usage_;          // for each group
  std::vector<Index> busiest_group_;  // for each rank, the collective one that it calls most
};

}  // namespace

Census take_census(const JobModel& job, const Layout& layout, const Declarations& declared) {
  return CensusTaker(job, layout, declared).take();
}

}  // namespace tracemill::diagnosis
