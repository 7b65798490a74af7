// What a capture sends to the stages that write the cluster files.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tracemill/record.hpp"

namespace tracemill::cluster {

/// A rank's use of a group for one class of operators.
struct GroupMember {
  Symbol group;
  bool point_to_point = false;
  std::optional<std::uint32_t> position;  // the rank's number within it, where its links show it

  // From parallel_group_info; empty if that does not list the group.
  Symbol id;
  Symbol name;
  Symbol declared_ranks;  // "0,2"

  static RecordType describe();
};

/// Some of a rank's records of one group and step. They are packed while the capture is at hand,
/// and in parallel, so that the job has only to shuffle bytes.
template <class List>
struct Block {
  Symbol group;
  std::int64_t step = 0;
  std::string items;  // as `List` packs them

  static RecordType describe();
};

class OperatorPacking;
class LinkPacking;
using OperatorBlock = Block<OperatorPacking>;
using LinkBlock = Block<LinkPacking>;

}  // namespace tracemill::cluster
