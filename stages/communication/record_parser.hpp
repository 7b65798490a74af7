// Parses one record of a communication file. Every value is visited, since simdjson does not
// validate what is skipped, and an operator keeps even the members that are unknown.
#pragma once

#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include <simdjson.h>

#include "stages/communication/names.hpp"
#include "tracemill/ascend/communication.hpp"

namespace tracemill::communication {

/// Deeper nesting in a record is refused. Real records have 5 levels.
constexpr int max_nesting = 64;

// Anything beyond these is damage, which would overflow or swamp the sums that it entered.
constexpr double largest_number = 1e12;                          // an exabyte in MB
constexpr double longest_time_ms = 24 * 3600e3;                  // a day
constexpr Nanoseconds latest_start = 4'102'444'800'000'000'000;  // the year 2100

struct NestedTooDeeply : std::exception {};

/// what() continues the sentence "The record ...".
struct MalformedRecord : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Each function throws simdjson_error, or one of the errors above.
class RecordParser {
 public:
  explicit RecordParser(Interner& intern) : intern_(intern) {}

  void parse(OperatorKey key, simdjson::ondemand::object record,
             std::vector<CommunicationOperator>& operators);
  void parse(OperatorKey key, simdjson::ondemand::object record, std::vector<LinkTransfer>& links);
  void validate(simdjson::ondemand::object record);

 private:
  /// A figure that follows from a record's others, as the record states it.
  struct Stated {
    std::string_view name;
    std::optional<double> value;
  };

  void parse_times(simdjson::ondemand::object fields, CommunicationOperator& op);
  void parse_transport(Symbol transport, simdjson::ondemand::object fields);
  Symbol parse_transport_type(simdjson::ondemand::value value);
  void parse_link(simdjson::ondemand::object fields, LinkTransfer& link);
  /// Takes the member as one of `stated` or, failing that, as a remark on the object `place`.
  void parse_other(Symbol place, std::string_view name, simdjson::ondemand::value value,
                   std::span<Stated> stated = {});
  void remark_unless_equal(Symbol place, const Stated& stated, double derived);
  void pass_over(simdjson::ondemand::value value);

  Interner& intern_;
  Symbol time_info_ = intern_(field::time_info);
  std::string member_;
  std::vector<Traffic> traffic_;  // of the operator at hand
};

}  // namespace tracemill::communication
