#include "stages/communication/record_parser.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "stages/communication/names.hpp"
#include "stages/communication/record_json.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::communication {
namespace {

namespace json = simdjson::ondemand;

/// Validates the value, and writes it without its spaces.
void copy_value(json::value value, JsonWriter& out, int depth = 1) {
  if (depth > max_nesting) throw NestedTooDeeply();
  switch (value.type()) {
    case json::json_type::object:
      out.begin_object();
      for (json::field member : value.get_object()) {
        out.key(member.unescaped_key());
        copy_value(member.value(), out, depth + 1);
      }
      out.end_object();
      break;
    case json::json_type::array:
      out.begin_array();
      for (json::value item : value.get_array()) copy_value(item, out, depth + 1);
      out.end_array();
      break;
    case json::json_type::string:
      out.text(value.get_string());
      break;
    case json::json_type::number:
      out.raw(trim(value.raw_json_token()));
      value.get_double().value();
      break;
    case json::json_type::boolean:
      out.boolean(value.get_bool());
      break;
    case json::json_type::null:
      if (trim(value.raw_json_token()) != "null") {
        throw simdjson::simdjson_error(simdjson::N_ATOM_ERROR);
      }
      out.null();
  }
}

[[noreturn]] void reject_number(std::string_view name) {
  throw MalformedRecord(fmt::format("has no usable number in \"{}\"", name));
}

[[noreturn]] void reject_without(std::string_view name) {
  throw MalformedRecord(fmt::format("has no \"{}\"", name));
}

[[noreturn]] void reject_time(std::string_view name) {
  throw MalformedRecord(fmt::format("has an impossible time in \"{}\"", name));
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

double milliseconds_in(json::value value, std::string_view name) {
  const double time = number_in(value, name);
  // The parts of an operator's time are differences, which can come out below 0.
  if (std::abs(time) > longest_time_ms || (time < 0 && name == field::elapse_time))
    reject_time(name);
  return time;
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
  if (*time < 0 || *time > latest_start) reject_time(field::start);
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

/// [count, time]
void parse_packets(json::array pair, Traffic& packets) {
  int items = 0;
  for (json::value item : pair) {
    (items++ == 0 ? packets.amount : packets.transit_ms) =
        number_in(item, field::size_distribution);
  }
  if (items != 2) reject_number(field::size_distribution);
}

}  // namespace

void RecordParser::validate(json::object record) {
  for (json::field member : record) pass_over(member.value());
}

void RecordParser::pass_over(json::value value) {
  member_.clear();
  JsonWriter out(member_);
  copy_value(value, out);
}

void RecordParser::parse_other(Symbol place, std::string_view name, json::value value,
                               std::span<Stated> stated) {
  const auto figure = std::ranges::find(stated, name, &Stated::name);
  double number = 0;
  if (figure != stated.end() && value.get_double().get(number) == simdjson::SUCCESS) {
    figure->value = number;
    return;
  }
  member_.clear();
  JsonWriter out(member_);
  copy_value(value, out.key(name));
  traffic_.push_back({.transport = place, .packet_size = intern_(member_)});
}

void RecordParser::remark_unless_equal(Symbol place, const Stated& stated, double derived) {
  if (stated.value.value_or(derived) == derived) return;
  member_.clear();
  JsonWriter(member_).key(stated.name).real(stated.value.value_or(derived));
  traffic_.push_back({.transport = place, .packet_size = intern_(member_)});
}

void RecordParser::parse(OperatorKey key, json::object record,
                         std::vector<CommunicationOperator>& operators) {
  CommunicationOperator& op =
      operators.emplace_back(CommunicationOperator::named(key.name, key.group, intern_));
  traffic_.clear();
  bool has_times = false;
  for (json::field part : record) {
    const std::string_view name = part.unescaped_key();
    if (name == field::time_info) {
      parse_times(part.value(), op);
      has_times = true;
    } else if (name == field::bandwidth_info) {
      for (json::field transport : part.value().get_object()) {
        const Symbol transport_name = intern_(transport.unescaped_key());
        parse_transport(transport_name, transport.value());
      }
    } else {
      parse_other({}, name, part.value());
    }
  }
  if (!has_times) reject_without(field::time_info);
  op.traffic = traffic_;
  op.derive_totals();
}

void RecordParser::parse_times(json::object fields, CommunicationOperator& op) {
  bool has_start = false;
  bool has_duration = false;
  std::array stated = {Stated{field::wait_ratio}, Stated{field::synchronization_ratio}};
  for (json::field member : fields) {
    const std::string_view name = member.unescaped_key();
    if (double* const time = time_field(op, name)) {
      *time = milliseconds_in(member.value(), name);
      has_duration = has_duration || time == &op.elapse_ms;
    } else if (name == field::start) {
      op.start = time_in(member.value());
      has_start = true;
    } else {
      parse_other(time_info_, name, member.value(), stated);
    }
  }
  if (!has_start) reject_without(field::start);
  if (!has_duration) reject_without(field::elapse_time);
  remark_unless_equal(time_info_, stated[0], ratio_to_transit(op.wait_ms, op.transit_ms));
  remark_unless_equal(time_info_, stated[1],
                      ratio_to_transit(op.synchronization_ms, op.transit_ms));
}

void RecordParser::parse_transport(Symbol transport, json::object fields) {
  const std::size_t whole = traffic_.size();
  traffic_.push_back({.transport = transport});
  std::array stated = {Stated{field::bandwidth}, Stated{field::large_packet_ratio}};
  for (json::field member : fields) {
    const std::string_view name = member.unescaped_key();
    if (name == field::transit_size) {
      traffic_[whole].amount = number_in(member.value(), name);
    } else if (name == field::transit_time) {
      traffic_[whole].transit_ms = milliseconds_in(member.value(), name);
    } else if (name == field::size_distribution) {
      for (json::field packets : member.value().get_object()) {
        Traffic& line = traffic_.emplace_back(Traffic{transport, intern_(packets.unescaped_key())});
        if (line.packet_size.empty() || line.is_remark()) reject_number(name);
        parse_packets(packets.value(), line);
      }
    } else {
      parse_other(transport, name, member.value(), stated);
    }
  }
  remark_unless_equal(transport, stated[0],
                      quotient(traffic_[whole].amount, traffic_[whole].transit_ms));
  remark_unless_equal(transport, stated[1], large_packet_ratio(std::span(traffic_).subspan(whole)));
}

void RecordParser::parse(OperatorKey key, json::object record, std::vector<LinkTransfer>& links) {
  const LinkTransfer common = LinkTransfer::in_row(key.name, key.group, intern_);
  for (json::field member : record) {
    LinkTransfer& link = links.emplace_back(common);
    if (const std::string_view ends = member.unescaped_key(); !read_ends(ends, link)) {
      throw MalformedRecord(fmt::format("has \"{}\" in place of a link such as \"0-1\"", ends));
    }
    parse_link(member.value(), link);
  }
}

/// msprof writes null for a link that it has no name for. Any other value is kept as its text.
Symbol RecordParser::parse_transport_type(json::value value) {
  if (value.type() == json::json_type::string) return intern_(value.get_string());
  pass_over(value);
  return intern_(member_ == "null" ? unnamed_transport : std::string_view(member_));
}

void RecordParser::parse_link(json::object fields, LinkTransfer& link) {
  std::optional<double> size;
  std::optional<double> time;
  std::optional<double> bandwidth;
  for (json::field member : fields) {
    const std::string_view name = member.unescaped_key();
    if (name == field::transit_size) {
      size = number_in(member.value(), name);
    } else if (name == field::transit_time) {
      time = milliseconds_in(member.value(), name);
    } else if (name == field::bandwidth) {
      bandwidth = number_in(member.value(), name);
    } else if (name == field::transport) {
      link.transport = parse_transport_type(member.value());
    } else if ((name == field::operator_name || name == field::mindspore_operator_name) &&
               member.value().type() == json::json_type::string) {
      const std::string_view operator_name = member.value().get_string();
      if (names_its_operator(link)) link.name = intern_(operator_name);
    } else {
      pass_over(member.value());
    }
  }
  if (!size) reject_number(field::transit_size);
  if (!time) reject_number(field::transit_time);
  link.size_mb = *size;
  link.transit_ms = *time;
  link.bandwidth_gb_s = bandwidth ? *bandwidth : quotient(*size, *time);
}

}  // namespace tracemill::communication
