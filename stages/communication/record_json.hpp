// The pieces of JSON that the per-capture and the cluster files have in common.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "stages/communication/ordered_map.hpp"
#include "stages/formats/appender.hpp"
#include "tracemill/ascend/communication.hpp"
#include "tracemill/json_writer.hpp"

namespace tracemill::communication {

/// To 4 places; 0 for a divisor of 0.
double quotient(double dividend, double divisor);

/// The share of `time` in itself and the transit time, as in "Wait Time Ratio".
double ratio_to_transit(double time, double transit);
/// By msprof's rule. `lines` are those of one transport.
double large_packet_ratio(std::span<const Traffic> lines);

/// About the bytes of an operator's key and object, for sizing pieces.
constexpr std::size_t usual_record_size = 1024;

/// Appends the operator's object in communication.json.
void append_record(Appender& out, const CommunicationOperator& op);

/// "0-1"
std::string link_key(std::int64_t source, std::int64_t target);

/// A "Total Op Info" record.
class OperatorTotal {
 public:
  void add(const CommunicationOperator& op);
  std::string json() const;
  /// The sums in the fields of an operator that starts at 0.
  CommunicationOperator as_operator() const;

 private:
  struct Sum {
    double amount = 0;
    double transit_ms = 0;
  };
  struct Transport {
    Sum whole;
    OrderedMap<Symbol, Sum> by_packet_size;
  };

  static void write(JsonWriter& json, const Transport& transport);

  double elapse_ms_ = 0;
  double transit_ms_ = 0;
  double wait_ms_ = 0;
  double synchronization_ms_ = 0;
  double idle_ms_ = 0;
  OrderedMap<Symbol, Transport> transports_;
};

}  // namespace tracemill::communication
