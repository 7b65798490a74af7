// Operators to and from their stored form.
#pragma once

#include <string_view>

#include "proto/communication.pb.h"
#include "tracemill/ascend/communication.hpp"

namespace tracemill::communication {

// An operator's figures are what its record in communication.json says. These functions reuse the
// room that their target has.

/// In the form that is only for an OperatorList.
void pack_figures(const CommunicationOperator& op, stored::Operator& message);
/// From either form.
void load_figures(const stored::Operator& message, Interner& intern, CommunicationOperator& op);

/// Throws unless `is_whole`.
void require_whole(bool is_whole);

inline void parse_stored(std::string_view bytes, google::protobuf::MessageLite& message) {
  require_whole(message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())));
}

}  // namespace tracemill::communication
