#include "stages/communication/usual_records.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>

#include "stages/communication/record_json.hpp"
#include "stages/communication/record_parser.hpp"
#include "stages/formats/json_lexer.hpp"
#include "stages/formats/json_tokens.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::communication {

/// Each function passes what it names and the spaces after that, or returns false.
class UsualRecords::Cursor {
 public:
  explicit Cursor(std::string_view text) : at_(text.data()), end_(at_ + text.size()) {}

  std::string_view rest() const { return {at_, end_}; }

  [[gnu::always_inline]] bool literal(std::string_view text) {
    return has_at(at_, text) && pass(at_ + text.size());
  }

  /// After the bracket or comma `before`.
  [[gnu::always_inline]] bool key(std::string_view before, std::string_view name) {
    return literal(before) && key(name);
  }

  /// Passes nothing if another key is there.
  [[gnu::always_inline]] bool key(std::string_view name) {
    return has_at(at_, "\"") && has_at(at_ + 1, name) && has_at(at_ + 1 + name.size(), "\":") &&
           pass(at_ + name.size() + 3);
  }

  /// Printable ASCII without escapes.
  bool plain_string(std::string_view& text) {
    if (!has_at(at_, "\"")) return false;
    const char* const quote = std::find_if(
        at_ + 1, end_, [](char c) { return c < ' ' || c > '~' || c == '"' || c == '\\'; });
    text = {at_ + 1, quote};
    return has_at(quote, "\"") && pass(quote + 1);
  }

  bool number_token(std::string_view& token) {
    const char* past = at_;
    if (at_ == end_ || !skip_json_number(past)) return false;
    token = {at_, past};
    return pass(past);
  }

  /// Not a negative one.
  bool number(double& value, double largest = largest_number) {
    if (at_ == end_ || !is_digit(*at_)) return false;
    return (short_number(value) || any_number(value)) && value <= largest;
  }

  bool milliseconds(double& value) { return number(value, longest_time_ms); }

  /// A figure that follows from the others.
  bool number_equal_to(double derived) {
    double stated = 0;
    return number(stated) && stated == derived;
  }

  /// `member()` passes each member of an object.
  template <class Member>
  bool object(Member member) {
    if (!literal("{")) return false;
    if (literal("}")) return true;
    do {
      if (!member()) return false;
    } while (literal(","));
    return literal("}");
  }

 private:
  [[gnu::always_inline]] bool has_at(const char* at, std::string_view text) const {
    return end_ - at >= std::ssize(text) && std::memcmp(at, text.data(), text.size()) == 0;
  }

  [[gnu::always_inline]] bool pass(const char* past) {
    while (past != end_ && is_json_space(*past)) ++past;
    at_ = past;
    return true;
  }

  /// A double holds 15 digits, and their power of ten, exactly. So their quotient rounds rightly.
  bool short_number(double& value) {
    constexpr std::ptrdiff_t most_characters = 15;
    std::uint64_t digits = 0;
    std::uint64_t scale = 1;
    const char* past = at_;
    for (; is_digit(*past); ++past) digits = digits * 10 + (*past - '0');
    if (*at_ == '0' && past != at_ + 1) return false;
    if (*past == '.' && is_digit(past[1])) {
      for (++past; is_digit(*past); ++past, scale *= 10) digits = digits * 10 + (*past - '0');
    }
    if (past - at_ > most_characters || *past == 'e' || *past == 'E') return false;
    value = static_cast<double>(digits) / static_cast<double>(scale);
    return pass(past);
  }

  bool any_number(double& value) {
    std::string_view token;
    const std::optional<double> parsed = number_token(token) ? parse_real(token) : std::nullopt;
    value = parsed.value_or(0);
    return parsed.has_value();
  }

  const char* at_;
  const char* end_;  // past a brace, at which any number stops
};

bool UsualRecords::parse(OperatorKey key, std::string_view record,
                         std::vector<CommunicationOperator>& operators) {
  Cursor text(record);
  CommunicationOperator op = CommunicationOperator::named(key.name, key.group, intern_);
  traffic_.clear();
  const bool is_usual = text.key("{", field::time_info) && parse_times(text, op) &&
                        text.key(",", field::bandwidth_info) &&
                        text.object([&] { return parse_transport(text); }) && text.literal("}") &&
                        text.rest().empty();
  if (!is_usual) return false;
  op.traffic = traffic_;
  op.derive_totals();
  operators.push_back(std::move(op));
  return true;
}

bool UsualRecords::parse_times(Cursor& text, CommunicationOperator& op) {
  std::string_view start;
  if (!text.key("{", field::start) || !text.number_token(start)) return false;
  op.start = parse_microseconds(start).value_or(-1);
  return op.start >= 0 && op.start <= latest_start &&  //
         text.key(",", field::elapse_time) && text.milliseconds(op.elapse_ms) &&
         text.key(",", field::transit_time) && text.milliseconds(op.transit_ms) &&
         text.key(",", field::wait_time) && text.milliseconds(op.wait_ms) &&
         text.key(",", field::synchronization_time) && text.milliseconds(op.synchronization_ms) &&
         text.key(",", field::idle_time) && text.milliseconds(op.idle_ms) &&
         text.key(",", field::wait_ratio) &&
         text.number_equal_to(ratio_to_transit(op.wait_ms, op.transit_ms)) &&
         text.key(",", field::synchronization_ratio) &&
         text.number_equal_to(ratio_to_transit(op.synchronization_ms, op.transit_ms)) &&
         text.literal("}");
}

bool UsualRecords::parse_transport(Cursor& text) {
  std::string_view name;
  if (!text.plain_string(name) || !text.literal(":")) return false;
  const std::size_t first = traffic_.size();
  Traffic whole{.transport = intern_(name)};
  traffic_.push_back(whole);
  if (!unused_transport_.empty() && text.literal(unused_transport_)) return true;

  const auto packets = [&] {
    std::string_view size;
    if (!text.plain_string(size) || size.empty()) return false;
    Traffic& line = traffic_.emplace_back(Traffic{whole.transport, intern_(size)});
    return text.literal(":") && text.literal("[") && text.number(line.amount) &&
           text.literal(",") && text.number(line.transit_ms) && text.literal("]");
  };
  const char* const begin = text.rest().data();
  double large_share = 0;
  const bool is_usual = text.key("{", field::transit_size) && text.number(whole.amount) &&
                        text.key(",", field::transit_time) && text.milliseconds(whole.transit_ms) &&
                        text.key(",", field::bandwidth) &&
                        text.number_equal_to(quotient(whole.amount, whole.transit_ms)) &&
                        text.key(",", field::large_packet_ratio) && text.number(large_share) &&
                        text.key(",", field::size_distribution) && text.object(packets) &&
                        text.literal("}");
  traffic_[first] = whole;
  const std::span lines = std::span(traffic_).subspan(first);
  if (!is_usual || large_share != large_packet_ratio(lines)) return false;
  if (lines.size() == 1 && whole.amount == 0 && whole.transit_ms == 0) {
    unused_transport_ = {begin, text.rest().data()};
  }
  return true;
}

bool UsualRecords::parse(OperatorKey key, std::string_view record,
                         std::vector<LinkTransfer>& links) {
  const LinkTransfer common = LinkTransfer::in_row(key.name, key.group, intern_);
  const std::size_t kept = links.size();
  Cursor text(record);
  if (text.object([&] { return parse_link(text, links.emplace_back(common)); }) &&
      text.rest().empty()) {
    return true;
  }
  links.resize(kept);
  return false;
}

bool UsualRecords::parse_link(Cursor& text, LinkTransfer& link) {
  std::string_view ends;
  std::string_view transport;
  const bool is_usual = text.plain_string(ends) && read_ends(ends, link) && text.literal(":") &&
                        text.key("{", field::transport) && text.plain_string(transport) &&
                        text.key(",", field::transit_size) && text.number(link.size_mb) &&
                        text.key(",", field::transit_time) && text.milliseconds(link.transit_ms) &&
                        text.key(",", field::bandwidth) && text.number(link.bandwidth_gb_s);
  if (!is_usual) return false;
  link.transport = intern_(transport);
  if (text.literal(",")) {
    std::string_view name;
    const bool has_name =
        text.key(field::operator_name) || text.key(field::mindspore_operator_name);
    if (!has_name || !text.plain_string(name)) return false;
    if (names_its_operator(link)) link.name = intern_(name);
  }
  return text.literal("}");
}

}  // namespace tracemill::communication
