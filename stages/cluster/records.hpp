// What a capture sends to the stages that write the cluster files.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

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
template <class Item>
struct Block {
  Symbol group;
  std::int64_t step = 0;
  std::string items;

  static RecordType describe();
};

/// Takes the fields of packed items one by one. Throws if the bytes run out.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : left_(bytes) {}

  bool done() const { return left_.empty(); }
  std::string_view rest() const { return left_; }
  std::string_view text() { return take(number<std::uint32_t>()); }
  template <class Number>
  Number number() {
    Number number;
    std::memcpy(&number, take(sizeof number).data(), sizeof number);
    return number;
  }

 private:
  std::string_view take(std::size_t size);

  std::string_view left_;
};

struct PackedOperator {
  static constexpr const char* block_name = "cluster_operator_block";
  /// The bytes that `pack` adds to those of the two texts.
  static constexpr std::size_t overhead = 2 * sizeof(std::uint32_t);

  std::string_view name;  // before the @
  std::string_view json;

  void pack(std::string& out) const;
  static PackedOperator unpack(Unpacker& in);
};

struct PackedLink {
  static constexpr const char* block_name = "cluster_link_block";

  std::string_view row;  // before the @, such as allreduce-top1
  bool is_total = false;
  std::uint32_t source = 0;
  std::uint32_t target = 0;
  std::string_view transport;
  std::string_view operator_name;
  double size_mb = 0;
  double transit_ms = 0;

  void pack(std::string& out) const;
  static PackedLink unpack(Unpacker& in);
};

using OperatorBlock = Block<PackedOperator>;
using LinkBlock = Block<PackedLink>;

}  // namespace tracemill::cluster
