#include "stages/communication/record_json.hpp"

#include <cmath>
#include <stdexcept>

#include <simdjson.h>

#include "stages/communication/fields.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::communication {

double quotient(double dividend, double divisor) {
  constexpr int places = 4;
  const double exact = dividend / divisor;
  return std::isfinite(exact) ? round_to(exact, places) : 0;
}

void append_record(std::string& out, std::string_view text) {
  std::string repaired;
  if (!is_utf8(text)) {
    repaired = text;
    repair_utf8(repaired);
    text = repaired;
  }
  const std::size_t start = out.size();
  out.resize(start + text.size() + simdjson::SIMDJSON_PADDING);
  std::size_t size = 0;
  if (simdjson::minify(text.data(), text.size(), out.data() + start, size) != simdjson::SUCCESS) {
    throw std::runtime_error("a communication file changed while it was being read");
  }
  out.resize(start + size);
}

std::string link_key(std::int64_t source, std::int64_t target) {
  std::string key;
  append_integer(key, source);
  key += '-';
  append_integer(key, target);
  return key;
}

void OperatorTotal::add(const CommunicationOperator& op) {
  elapse_ms_ += op.elapse_ms;
  transit_ms_ += op.transit_ms;
  wait_ms_ += op.wait_ms;
  synchronization_ms_ += op.synchronization_ms;
  idle_ms_ += op.idle_ms;
  for (const Traffic& line : op.traffic) {
    Transport& transport = transports_[line.transport];
    Sum& sum =
        line.packet_size.empty() ? transport.whole : transport.by_packet_size[line.packet_size];
    sum.amount += line.amount;
    sum.transit_ms += line.transit_ms;
  }
}

std::string OperatorTotal::json() const {
  std::string text;
  JsonWriter json(text);
  json.begin_object().key(field::time_info).begin_object();
  json.key(field::elapse_time).real(elapse_ms_);
  json.key(field::transit_time).real(transit_ms_);
  json.key(field::wait_time).real(wait_ms_);
  json.key(field::synchronization_time).real(synchronization_ms_);
  json.key(field::idle_time).real(idle_ms_);
  json.key(field::wait_ratio).real(quotient(wait_ms_, wait_ms_ + transit_ms_));
  json.key(field::synchronization_ratio)
      .real(quotient(synchronization_ms_, synchronization_ms_ + transit_ms_));
  json.end_object().key(field::bandwidth_info).begin_object();
  for (const auto& [name, transport] : transports_) write(json.key(name.view()), transport);
  json.end_object().end_object();
  return text;
}

void OperatorTotal::write(JsonWriter& json, const Transport& transport) {
  json.begin_object();
  json.key(field::transit_time).real(transport.whole.transit_ms);
  json.key(field::transit_size).real(transport.whole.amount);
  json.key(field::size_distribution).begin_object();
  for (const auto& [size, packets] : transport.by_packet_size) {
    json.key(size.view()).begin_array();
    json.integer(std::llround(packets.amount)).real(packets.transit_ms).end_array();
  }
  json.end_object();
  json.key(field::bandwidth).real(quotient(transport.whole.amount, transport.whole.transit_ms));
  json.end_object();
}

}  // namespace tracemill::communication
