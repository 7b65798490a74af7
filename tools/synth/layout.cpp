#include "tools/synth/layout.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

namespace tracemill::synth {
namespace {

constexpr int no_group = -1;

// How HCCL turns a group's id into the number in its operators' names.
std::uint64_t group_hash(const std::string& id) {
  std::uint32_t upper = 0;
  std::uint32_t lower = 0;
  for (const unsigned char byte : id) {
    upper = upper * 29 + byte;
    lower = lower * 131 + byte;
  }
  return std::uint64_t{upper} << 32 | lower;
}

}  // namespace

int Group::position_of(int rank) const {
  return static_cast<int>(std::ranges::lower_bound(members, rank) - members.begin());
}

std::vector<int> Group::neighbours(int rank) const {
  if (!mesh) return {members[(position_of(rank) + 1) % size()]};
  std::vector<int> others = members;
  std::erase(others, rank);
  return others;
}

Layout::Layout(const Options& options)
    : ranks_(options.ranks),
      stage_size_(options.ranks / options.pipeline_stages),
      tensor_parallel_(options.tensor_parallel),
      ranks_per_host_(options.ranks_per_host),
      rotate_hosts_(options.rotate_hosts),
      memberships_(options.ranks) {
  for (ByRole<int>& groups : memberships_) groups.fill(no_group);
  join(add_group("hccl_world_group", 0, 1, ranks_), Role::world);
  for (int rank = 0; rank < ranks_; ++rank) {
    if (rank % stage_size_ < tensor_parallel_) {
      join(add_group(fmt::format("dp_{}", rank), rank, tensor_parallel_, data_parallel()),
           Role::data);
    }
    if (rank % tensor_parallel_ == 0) {
      join(add_group(fmt::format("tp_{}", rank), rank, 1, tensor_parallel_), Role::tensor);
    }
    if (rank + stage_size_ < ranks_ || options.chunks > 1) {
      link_stages(rank, (rank + stage_size_) % ranks_);
    }
    if (options.expert_parallel > 1 && replica_of(rank) % options.expert_parallel == 0) {
      join(add_group(fmt::format("ep_{}", rank), rank, tensor_parallel_, options.expert_parallel),
           Role::expert);
    }
    if (options.sends != Sends::pairs && rank < stage_size_) {
      join(add_group(fmt::format("pp_all_{}", rank), rank, stage_size_, stages()), Role::pipeline);
    }
  }
}

std::string Layout::host_name(int rank) const {
  return fmt::format("node{}", (host_of(rank) + rotate_hosts_) % hosts());
}

bool Layout::has_group(int rank, Role role) const {
  return memberships_[rank][slot(role)] != no_group;
}

const Group& Layout::group(int rank, Role role) const {
  return groups_.at(memberships_[rank][slot(role)]);
}

std::vector<int> Layout::data_neighbours(int rank) const {
  std::set<int> found;
  for (const Role role :
       {Role::data, Role::tensor, Role::previous_stage, Role::next_stage, Role::expert}) {
    if (!has_group(rank, role)) continue;
    for (const int neighbour : group(rank, role).neighbours(rank)) found.insert(neighbour);
  }
  return {found.begin(), found.end()};
}

int Layout::add_group(const std::string& id, int first, int stride, int size) {
  Group group{.index = static_cast<int>(groups_.size()), .id = id, .hash = group_hash(id)};
  for (int position = 0; position < size; ++position) {
    group.members.push_back(first + position * stride);
  }
  group.mesh = host_of(group.members.front()) == host_of(group.members.back());
  return groups_.emplace_back(std::move(group)).index;
}

void Layout::link_stages(int rank, int next) {
  const auto [low, high] = std::minmax(rank, next);
  const int pair = add_group(fmt::format("pp_{}", rank), low, high - low, 2);
  memberships_[rank][slot(Role::next_stage)] = pair;
  memberships_[next][slot(Role::previous_stage)] = pair;
}

void Layout::join(int group, Role role) {
  for (const int rank : groups_[group].members) memberships_[rank][slot(role)] = group;
}

}  // namespace tracemill::synth
