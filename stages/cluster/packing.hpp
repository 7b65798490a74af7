// The contents of blocks: how a capture packs its records, and how the job reads them.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include <absl/container/flat_hash_map.h>

#include "proto/communication.pb.h"
#include "stages/cluster/records.hpp"
#include "tracemill/ascend/communication.hpp"

namespace tracemill::cluster {

class OperatorPacking {
 public:
  static constexpr const char* block_name = "cluster_operator_block";

  void add(const CommunicationOperator& op);
  void add(std::string_view name, std::string_view json);
  std::string packed() && { return list_.SerializeAsString(); }

  /// `record` is a stored::Operator, and a part of `items`.
  using Visit = std::function<void(std::string_view name, std::string_view record)>;
  /// Throws if the bytes are damaged.
  static void unpack(std::string_view items, const Visit& visit);

 private:
  void add(std::string_view name, const stored::Operator& record);

  stored::OperatorList list_;
  stored::Operator figures_;
};

struct PackedLink {
  std::string_view row;  // before the @, such as allreduce-top1
  bool is_total = false;
  std::uint32_t source = 0;
  std::uint32_t target = 0;
  std::string_view transport;
  std::string_view operator_name;
  double size_mb = 0;
  double transit_ms = 0;
};

class LinkPacking {
 public:
  static constexpr const char* block_name = "cluster_link_block";

  void add(const PackedLink& link);
  std::string packed() && { return list_.SerializeAsString(); }

  /// Both throw if the bytes are damaged.
  static void unpack(std::string_view items, stored::LinkList& list);
  static PackedLink at(const stored::LinkList& list, int index);

 private:
  /// `column` is where the index will go.
  std::uint32_t index_of(std::string_view text,
                         const google::protobuf::RepeatedField<std::uint32_t>& column);

  stored::LinkList list_;
  absl::flat_hash_map<std::string_view, std::uint32_t> indexes_;  // of the list's own texts
};

}  // namespace tracemill::cluster
