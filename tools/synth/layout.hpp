#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "tools/synth/options.hpp"

namespace tracemill::synth {

// What a group is to one of its members.
enum class Role { world, data, tensor, previous_stage, next_stage, expert, pipeline };
constexpr std::size_t role_count = 7;

template <typename Value>
using ByRole = std::array<Value, role_count>;

constexpr std::size_t slot(Role role) {
  return static_cast<std::size_t>(role);
}

struct Group {
  int index;
  std::string id;
  std::uint64_t hash;
  std::vector<int> members;  // Sorted.
  bool mesh;                 // Otherwise a ring.

  int size() const { return static_cast<int>(members.size()); }
  int position_of(int rank) const;
  // The ranks that `rank` sends to.
  std::vector<int> neighbours(int rank) const;
};

// Where each rank runs, and with whom it communicates.
class Layout {
 public:
  explicit Layout(const Options& options);

  int ranks() const { return ranks_; }
  int stages() const { return ranks_ / stage_size_; }
  int data_parallel() const { return stage_size_ / tensor_parallel_; }
  int stage_of(int rank) const { return rank / stage_size_; }
  // Which copy of the model the rank is part of.
  int replica_of(int rank) const { return rank % stage_size_ / tensor_parallel_; }

  int hosts() const { return host_of(ranks_ - 1) + 1; }
  // Counts from rank 0's host, whatever its name.
  int host_of(int rank) const { return rank / ranks_per_host_; }
  std::string host_name(int rank) const;
  int device_of(int rank) const { return rank % ranks_per_host_; }

  const std::vector<Group>& groups() const { return groups_; }
  bool has_group(int rank, Role role) const;
  const Group& group(int rank, Role role) const;
  // The ranks to which `rank` sends tensors, sorted.
  std::vector<int> data_neighbours(int rank) const;

 private:
  int add_group(const std::string& id, int first, int stride, int size);
  void join(int group, Role role);
  void link_stages(int rank, int next);

  int ranks_;
  int stage_size_;
  int tensor_parallel_;
  int ranks_per_host_;
  int rotate_hosts_;
  std::vector<Group> groups_;
  std::vector<ByRole<int>> memberships_;
};

}  // namespace tracemill::synth
