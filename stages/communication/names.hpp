// What the keys of the communication files say.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "tracemill/ascend/communication.hpp"

namespace tracemill::communication {

struct OperatorKey {
  std::string_view name;
  std::string_view group;  // empty if the key has no @
};

/// Splits "hcom_allReduce__586_3_1@17522688603477080586".
OperatorKey split_key(std::string_view key);
/// The inverse of split_key.
std::string join_key(std::string_view name, std::string_view group);

struct PickName {
  std::string_view type;
  Pick pick = Pick::single;
};

/// Splits "allreduce-top1". Any other name is that of a single operator.
PickName split_pick(std::string_view name);
/// What a matrix calls the link's row, before the @.
std::string row_name(const LinkTransfer& link);

/// "step7"
std::string step_key(std::int64_t step);
/// "p2p" or "collective"
const char* class_key(bool point_to_point);

}  // namespace tracemill::communication
