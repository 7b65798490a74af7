#include "stages/communication/record_json.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "stages/communication/names.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::communication {
namespace {

void append_number(Appender& out, double number) {
  if (number == 0) {
    out.raw("0.0");
  } else if (std::isfinite(number)) {
    out.real(number);
  } else {
    out.raw("null");
  }
}

/// Appends the members of one of a record's objects. Their keys need no escaping, on which a
/// JsonWriter would spend most of its time.
class Members {
 public:
  /// `remarks` include those on the object, which `name` names.
  Members(Appender& out, std::string_view name, std::span<const Traffic> remarks)
      : out_(out), name_(name), remarks_(remarks) {}

  [[gnu::always_inline]] Appender& key(std::string_view key) {
    return out_.raw(std::exchange(separator_, ',')).raw('"').raw(key).raw("\":");
  }

  [[gnu::always_inline]] void number(std::string_view name, double value) {
    append_number(key(name), value);
  }

  /// A figure that follows from the others, unless a remark states it.
  void derived(std::string_view name, double value) {
    const auto states_it = [&](const Traffic& line) {
      if (!is_own_remark(line)) return false;
      const std::string_view member = line.packet_size.view().substr(1);
      return member.substr(0, member.find('"')) == name;
    };
    if (std::ranges::none_of(remarks_, states_it)) number(name, value);
  }

  void close() {
    for (const Traffic& line : remarks_) {
      if (is_own_remark(line)) out_.raw(',').raw(line.packet_size.view());
    }
    out_.raw('}');
  }

 private:
  bool is_own_remark(const Traffic& line) const {
    return line.is_remark() && line.transport == name_;
  }

  Appender& out_;
  std::string_view name_;
  std::span<const Traffic> remarks_;
  char separator_ = '{';
};

/// `lines` from their first remark on, which is nearly always none of them.
std::span<const Traffic> from_first_remark(std::span<const Traffic> lines) {
  return {std::ranges::find_if(lines, &Traffic::is_remark), lines.end()};
}

void append_times(Appender& out, const CommunicationOperator& op,
                  std::span<const Traffic> remarks) {
  Members times(out, field::time_info, remarks);
  times.key(field::start).microseconds(op.start);
  times.number(field::elapse_time, op.elapse_ms);
  times.number(field::transit_time, op.transit_ms);
  times.number(field::wait_time, op.wait_ms);
  times.number(field::synchronization_time, op.synchronization_ms);
  times.number(field::idle_time, op.idle_ms);
  times.derived(field::wait_ratio, ratio_to_transit(op.wait_ms, op.transit_ms));
  times.derived(field::synchronization_ratio,
                ratio_to_transit(op.synchronization_ms, op.transit_ms));
  times.close();
}

void append_traffic(Appender& out, std::span<const Traffic> lines) {
  const Traffic whole = lines.front().packet_size.empty() ? lines.front() : Traffic();
  if (lines.size() == 1 && whole.amount == 0 && whole.transit_ms == 0 && !whole.transport.empty()) {
    // Most transports are unused.
    out.raw(R"~({"Transit Size(MB)":0,"Transit Time(ms)":0,"Bandwidth(GB/s)":0,)~"
            R"~("Large Packet Ratio":0,"Size Distribution":{}})~");
    return;
  }
  Members traffic(out, lines.front().transport.view(), from_first_remark(lines));
  traffic.number(field::transit_size, whole.amount);
  traffic.number(field::transit_time, whole.transit_ms);
  traffic.derived(field::bandwidth, quotient(whole.amount, whole.transit_ms));
  traffic.derived(field::large_packet_ratio, large_packet_ratio(lines));
  traffic.key(field::size_distribution).raw('{');
  for (const Traffic& line : lines) {
    if (line.packet_size.empty() || line.is_remark()) continue;
    if (out.back() != '{') out.raw(',');
    out.json_string(line.packet_size.view()).raw(":[").integer(std::llround(line.amount)).raw(',');
    append_number(out, line.transit_ms);
    out.raw(']');
  }
  out.raw('}');
  traffic.close();
}

}  // namespace

double quotient(double dividend, double divisor) {
  constexpr int places = 4;
  constexpr double scale = 1e4;
  const double exact = dividend / divisor;
  if (!std::isfinite(exact)) return 0;
  // Scaling errs too little to matter unless the result is huge or nearly halfway.
  constexpr double huge = 1e9;
  constexpr double nearly_half = 0.4999;
  const double rounded = std::rint(exact * scale);
  const bool is_clear = std::abs(rounded) < huge && std::abs(exact * scale - rounded) < nearly_half;
  return is_clear ? rounded / scale : round_to(exact, places);
}

double ratio_to_transit(double time, double transit) {
  return quotient(time, time + transit);
}

double large_packet_ratio(std::span<const Traffic> lines) {
  constexpr double large_by_rdma_mb = 0.5;
  constexpr double large_mb = 32;
  double large = 0;
  double all = 0;
  for (const Traffic& line : lines) {
    if (line.packet_size.empty() || line.transport == "SDMA") continue;
    const double least = line.transport == "RDMA" ? large_by_rdma_mb : large_mb;
    if (parse_real(line.packet_size.view()).value_or(0) > least) large += line.amount;
    all += line.amount;
  }
  return quotient(large, all);
}

void append_record(Appender& out, const CommunicationOperator& op) {
  const std::span<const Traffic> remarks = from_first_remark(op.traffic);
  Members record(out, {}, remarks);
  append_times(record.key(field::time_info), op, remarks);
  record.key(field::bandwidth_info).raw('{');
  for (auto first = op.traffic.begin(); first != op.traffic.end();) {
    const auto end = std::find_if(first + 1, op.traffic.end(), [&](const Traffic& line) {
      return line.packet_size.empty() || line.transport != first->transport;
    });
    if (!first->is_remark()) {
      if (out.back() != '{') out.raw(',');
      append_traffic(out.json_string(first->transport.view()).raw(':'), {first, end});
    }
    first = end;
  }
  out.raw('}');
  record.close();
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
    if (line.is_remark()) continue;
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
  json.key(field::wait_ratio).real(ratio_to_transit(wait_ms_, transit_ms_));
  json.key(field::synchronization_ratio).real(ratio_to_transit(synchronization_ms_, transit_ms_));
  json.end_object().key(field::bandwidth_info).begin_object();
  for (const auto& [name, transport] : transports_) write(json.key(name.view()), transport);
  json.end_object().end_object();
  return text;
}

CommunicationOperator OperatorTotal::as_operator() const {
  CommunicationOperator op{.elapse_ms = elapse_ms_,
                           .transit_ms = transit_ms_,
                           .wait_ms = wait_ms_,
                           .synchronization_ms = synchronization_ms_,
                           .idle_ms = idle_ms_};
  for (const auto& [name, transport] : transports_) {
    op.traffic.push_back({name, {}, transport.whole.amount, transport.whole.transit_ms});
    for (const auto& [size, packets] : transport.by_packet_size) {
      op.traffic.push_back({name, size, packets.amount, packets.transit_ms});
    }
  }
  return op;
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
