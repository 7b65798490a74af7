// Nearly every record is spelled as msprof spells it: the known members, in its order, with plain
// names and numbers. Those are read here, several times faster than the general parser can. Any
// other is left to that one, which alone says what is wrong with a record.
#pragma once

#include <string_view>
#include <vector>

#include "stages/communication/names.hpp"
#include "tracemill/ascend/communication.hpp"

namespace tracemill::communication {

/// For one piece of a file, whose text must outlive it.
class UsualRecords {
 public:
  explicit UsualRecords(Interner& intern) : intern_(intern) {}

  // Each adds what RecordParser would, or adds nothing and returns false. `record` ends with }.

  bool parse(OperatorKey key, std::string_view record,
             std::vector<CommunicationOperator>& operators);
  bool parse(OperatorKey key, std::string_view record, std::vector<LinkTransfer>& links);

 private:
  class Cursor;

  static bool parse_times(Cursor& text, CommunicationOperator& op);
  bool parse_transport(Cursor& text);
  bool parse_link(Cursor& text, LinkTransfer& link);

  Interner& intern_;
  std::vector<Traffic> traffic_;       // of the operator at hand
  std::string_view unused_transport_;  // how this file spells one that carried nothing
};

}  // namespace tracemill::communication
