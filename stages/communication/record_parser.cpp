#include "stages/communication/record_parser.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "stages/communication/fields.hpp"
#include "stages/communication/record_json.hpp"
#include "tracemill/ascend/hccl.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::communication {
namespace {

namespace json = simdjson::ondemand;

constexpr double nanoseconds_per_millisecond = 1e6;
/// Thirty years in milliseconds, or an exabyte in MB. Below it, no sum or conversion overflows.
constexpr double largest_number = 1e12;

void validate_value(json::value value, int depth = 1) {
  if (depth > max_nesting) throw NestedTooDeeply();
  switch (value.type()) {
    case json::json_type::object:
      for (json::field member : value.get_object()) {
        member.unescaped_key().value();
        validate_value(member.value(), depth + 1);
      }
      break;
    case json::json_type::array:
      for (json::value item : value.get_array()) validate_value(item, depth + 1);
      break;
    case json::json_type::string:
      value.get_string().value();
      break;
    case json::json_type::number:
      value.get_double().value();
      break;
    case json::json_type::boolean:
      value.get_bool().value();
      break;
    case json::json_type::null:
      if (trim(value.raw_json_token()) != "null") {
        throw simdjson::simdjson_error(simdjson::N_ATOM_ERROR);
      }
  }
}

[[noreturn]] void reject_number(std::string_view name) {
  throw MalformedRecord(fmt::format("has no usable number in \"{}\"", name));
}

double number_in(json::value value, std::string_view name) {
  double number = 0;
  if (value.get_double().get(number) != simdjson::SUCCESS) {
    std::string_view text;
    if (value.get_string().get(text) != simdjson::SUCCESS) reject_number(name);
    const auto parsed = parse_real(text);
    if (!parsed) reject_number(name);
    number = *parsed;
  }
  if (std::abs(number) > largest_number) reject_number(name);
  return number;
}

/// From its text, since a double holds an epoch time only to a quarter of a microsecond.
Nanoseconds time_in(json::value value) {
  std::string_view text = value.raw_json_token();
  if (text.starts_with('"')) {
    text = value.get_string();
  } else if (value.get_double().error() != simdjson::SUCCESS) {
    reject_number(field::start);
  }
  const auto time = parse_microseconds(trim(text));
  if (!time) reject_number(field::start);
  return *time;
}

double* time_field(CommunicationOperator& op, std::string_view name) {
  if (name == field::elapse_time) return &op.elapse_ms;
  if (name == field::transit_time) return &op.transit_ms;
  if (name == field::wait_time) return &op.wait_ms;
  if (name == field::synchronization_time) return &op.synchronization_ms;
  if (name == field::idle_time) return &op.idle_ms;
  return nullptr;
}

/// Returns whether there was a start among them.
bool parse_times(json::object fields, CommunicationOperator& op) {
  bool has_start = false;
  for (json::field member : fields) {
    const std::string_view name = member.unescaped_key();
    if (double* const time = time_field(op, name)) {
      *time = number_in(member.value(), name);
    } else if (name == field::start) {
      op.start = time_in(member.value());
      has_start = true;
    } else {
      validate_value(member.value());
    }
  }
  return has_start;
}

/// [count, time]
void parse_packets(json::array pair, Traffic& packets) {
  int items = 0;
  for (json::value item : pair) {
    (items++ == 0 ? packets.amount : packets.transit_ms) =
        number_in(item, field::size_distribution);
  }
  if (items != 2) reject_number(field::size_distribution);
}

/// "0-1"
void parse_ends(std::string_view name, LinkTransfer& link) {
  const auto end_in = [name](std::string_view text) {
    const std::int64_t number = parse_integer(text).value_or(-1);
    if (number < 0 || number > std::numeric_limits<std::uint32_t>::max()) {
      throw MalformedRecord(fmt::format("has \"{}\" in place of a link such as \"0-1\"", name));
    }
    return static_cast<std::uint32_t>(number);
  };
  const std::size_t dash = name.find('-');
  link.source = end_in(name.substr(0, dash));
  link.target = end_in(dash == std::string_view::npos ? "" : name.substr(dash + 1));
}

}  // namespace

void RecordParser::validate(json::object record) {
  for (json::field member : record) validate_value(member.value());
}

void RecordParser::parse(OperatorKey key, json::object record,
                         std::vector<CommunicationOperator>& operators) {
  CommunicationOperator& op = operators.emplace_back();
  traffic_.clear();
  bool has_start = false;
  for (json::field part : record) {
    const std::string_view name = part.unescaped_key();
    if (name == field::time_info) {
      has_start = parse_times(part.value(), op);
    } else if (name == field::bandwidth_info) {
      for (json::field transport : part.value().get_object()) {
        const Symbol transport_name = intern_(transport.unescaped_key());
        parse_transport(transport_name, transport.value());
      }
    } else {
      validate_value(part.value());
    }
  }
  if (!has_start) throw MalformedRecord(fmt::format("has no \"{}\"", field::start));

  op.name = intern_(key.name);
  op.type = intern_(hccl::type_of(key.name));
  op.group = intern_(key.group);
  op.sequence = hccl::numbers_in(key.name).sequence;
  op.point_to_point = hccl::is_point_to_point(key.name);
  op.duration = std::llround(op.elapse_ms * nanoseconds_per_millisecond);
  op.traffic = traffic_;
  for (const Traffic& line : traffic_) {
    if (line.packet_size.empty()) op.size_mb = std::max(op.size_mb, line.amount);
  }
}

void RecordParser::parse_transport(Symbol transport, json::object fields) {
  const std::size_t whole = traffic_.size();
  traffic_.push_back({.transport = transport});
  for (json::field member : fields) {
    const std::string_view name = member.unescaped_key();
    if (name == field::transit_size) {
      traffic_[whole].amount = number_in(member.value(), name);
    } else if (name == field::transit_time) {
      traffic_[whole].transit_ms = number_in(member.value(), name);
    } else if (name == field::size_distribution) {
      for (json::field packets : member.value().get_object()) {
        const Symbol size = intern_(packets.unescaped_key());
        if (size.empty()) reject_number(name);
        traffic_.push_back({.transport = transport, .packet_size = size});
        parse_packets(packets.value(), traffic_.back());
      }
    } else {
      validate_value(member.value());
    }
  }
}

void RecordParser::parse(OperatorKey key, json::object record, std::vector<LinkTransfer>& links) {
  const PickName row = split_pick(key.name);
  const bool is_single = row.pick == Pick::single;
  const LinkTransfer common{.name = is_single ? intern_(key.name) : Symbol(),
                            .type = intern_(row.type),
                            .group = intern_(key.group),
                            .pick = row.pick,
                            .point_to_point = hccl::is_point_to_point(key.name)};
  for (json::field member : record) {
    LinkTransfer& link = links.emplace_back(common);
    parse_ends(member.unescaped_key(), link);
    parse_link(member.value(), link);
  }
}

void RecordParser::parse_link(json::object fields, LinkTransfer& link) {
  std::optional<double> size;
  std::optional<double> time;
  std::optional<double> bandwidth;
  const bool is_chosen = link.pick != Pick::single && link.pick != Pick::total;
  for (json::field member : fields) {
    const std::string_view name = member.unescaped_key();
    if (name == field::transit_size) {
      size = number_in(member.value(), name);
    } else if (name == field::transit_time) {
      time = number_in(member.value(), name);
    } else if (name == field::bandwidth) {
      bandwidth = number_in(member.value(), name);
    } else if (name == field::transport) {
      link.transport = intern_(member.value().get_string());
    } else if (is_chosen &&
               (name == field::operator_name || name == field::mindspore_operator_name)) {
      link.name = intern_(member.value().get_string());
    } else {
      validate_value(member.value());
    }
  }
  if (!size) reject_number(field::transit_size);
  if (!time) reject_number(field::transit_time);
  link.size_mb = *size;
  link.transit_ms = *time;
  link.bandwidth_gb_s = bandwidth ? *bandwidth : quotient(*size, *time);
}

}  // namespace tracemill::communication
