// Parses one record of a communication file. Every value is visited, since simdjson does not
// validate what is skipped, and a record's text is later copied to the output as it stands.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include <simdjson.h>

#include "stages/communication/names.hpp"
#include "tracemill/ascend/communication.hpp"

namespace tracemill::communication {

/// Deeper nesting in a record is refused. Real records have 5 levels.
constexpr int max_nesting = 64;

struct NestedTooDeeply : std::exception {};

/// what() continues the sentence "The record ...".
struct MalformedRecord : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Each function throws simdjson_error, or one of the errors above.
class RecordParser {
 public:
  explicit RecordParser(SymbolPool& symbols) : intern_(symbols) {}

  void parse(OperatorKey key, simdjson::ondemand::object record,
             std::vector<CommunicationOperator>& operators);
  void parse(OperatorKey key, simdjson::ondemand::object record, std::vector<LinkTransfer>& links);
  static void validate(simdjson::ondemand::object record);

 private:
  void parse_transport(Symbol transport, simdjson::ondemand::object fields);
  void parse_link(simdjson::ondemand::object fields, LinkTransfer& link);

  Interner intern_;
  std::vector<Traffic> traffic_;  // of the operator at hand
};

}  // namespace tracemill::communication
