// The ranks' digests, indexed by what they share: steps, groups and operator types.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "proto/digest.pb.h"
#include "tracemill/ascend/hccl.hpp"
#include "tracemill/paged.hpp"
#include "tracemill/value.hpp"

namespace tracemill::diagnosis {

/// A position in one of the model's lists. It is not a rank's or a step's own number.
using Index = std::uint32_t;
constexpr Index none = std::numeric_limits<Index>::max();

constexpr double ns_per_ms = 1e6;

/// What the diagnosis is given for each rank.
struct RankInput {
  const digest::Digest* digest = nullptr;
  /// Part of its timing data was lost, so that it may seem idle where it was not.
  bool incomplete = false;
};

using hccl::Pattern;

struct OperatorType {
  std::string name;
  Pattern pattern = Pattern::everyone;
};

/// One rank's part in a collective, a send or a receive. Times are on that rank's clock.
struct Operation {
  Nanoseconds start = 0;
  Nanoseconds end = 0;  // later than `start`
  std::int64_t sequence = -1;
  Index rank = 0;
  Index group = 0;
  Index type = 0;
  Index step = none;
};

struct Group {
  std::string hash;
  bool point_to_point = false;
  /// Known only by the last digits of its hash, so it may be several groups.
  bool abbreviated = false;
  /// Kernels that wait for each other and name no group. It may be several too.
  bool anonymous = false;
  std::vector<Index> members;  // rising
};

struct Rank {
  const digest::Digest* digest = nullptr;
  int number = 0;
  bool incomplete = false;
  std::vector<const digest::Step*> steps;  // one for each of the job's; null where it has none
  std::vector<Index> types;                // the job's index for each type of its digest
  Index first_operation = 0;
  Index end_operation = 0;

  const std::string& host() const { return digest->identity().host(); }
  bool communicates() const { return first_operation != end_operation; }
};

struct JobModel {
  /// `inputs` are in rank order, and their digests must outlive the model.
  explicit JobModel(std::span<const RankInput> inputs);

  std::vector<Rank> ranks;
  std::vector<std::int64_t> steps;  // numbers, rising
  std::vector<Group> groups;
  std::vector<OperatorType> types;
  PagedVector<Operation> operations;  // by rank, then by start, as in the digests
  double step_time_ns = 0;            // the mean over steps and ranks

  Pattern pattern_of(const Operation& operation) const { return types[operation.type].pattern; }
  std::span<const Operation> operations_of(const Rank& rank) const;
  /// Whether it is a kernel that computes and communicates in one, such as MatmulAllReduce.
  bool is_fused(Index operation) const;
  /// How long HCCL says that data moved; 0 if it does not.
  Nanoseconds transit_of(Index operation) const;
  std::int64_t bytes_of(Index operation) const;
  /// Whether it starts inside a step, rather than outside them all or in one that was left out.
  bool is_in_step(const Operation& operation) const {
    return operation.step != none &&
           operation.start >= ranks[operation.rank].steps[operation.step]->start_ns();
  }
  std::vector<int> numbers_of(std::span<const Index> some_ranks) const;
};

}  // namespace tracemill::diagnosis
