#include "stages/formats/trace_fields.hpp"

#include <charconv>

#include <fast_float/fast_float.h>
#include <xxhash.h>

#include "stages/formats/json_text.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::trace {
namespace {

template <class Number>
bool read_whole(std::string_view text, Number& number) {
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  return error == std::errc() && stop == end;
}

/// Without its quotes, and without the ".0" that a whole number gains in pandas.
std::string_view id_text(std::string_view value) {
  if (value.ends_with(".0")) value.remove_suffix(2);
  return without_quotes(value);
}

/// Plain digits, too few to overflow: nearly every id, and read faster than from_chars does. Any
/// other text gives -1.
[[gnu::always_inline]] inline std::int64_t short_number(std::string_view text) {
  constexpr unsigned base = 10;
  if (text.size() > std::numeric_limits<std::int64_t>::digits10) return -1;
  std::int64_t number = 0;
  for (; text.size() >= 8 && fast_float::is_made_of_eight_digits_fast(text.data());
       text.remove_prefix(8)) {
    number = number * 100'000'000 + fast_float::parse_eight_digits_unrolled(text.data());
  }
  for (const char c : text) {
    const unsigned digit = c - '0';
    if (digit >= base) return -1;
    number = number * base + digit;
  }
  return number;
}

/// As a spreadsheet leaves an epoch time: 1.76E+15.
bool looks_rounded(Nanoseconds time, std::string_view text) {
  constexpr Nanoseconds millisecond = 1'000'000;
  return time % millisecond == 0 && time >= earliest_epoch_time &&
         text.find_first_of("eE") != std::string_view::npos;
}

std::optional<Flaw> interpret_times(const Fields& fields, Event& event) {
  const std::optional<Nanoseconds> start = parse_microseconds(without_quotes(fields.ts));
  if (!start) return Flaw{.reason = "its ts is missing or not a time"};
  if (looks_rounded(*start, fields.ts)) return Flaw{.kind = Flaw::rounded_time};
  event.start = *start;

  if (event.phase == phase::slice) {
    const std::optional<Nanoseconds> duration = parse_microseconds(without_quotes(fields.dur));
    if (!duration) return Flaw{.reason = "its dur is missing or not a time"};
    event.duration = *duration;
  }
  if (!is_plausible_event(event.start, event.duration)) {
    return Flaw{.reason = "its ts or dur is out of range"};
  }
  return std::nullopt;
}

}  // namespace

Symbol Interpreter::symbol_of(std::string_view value) {
  if (!value.starts_with('"')) return {};
  if (value.find('\\') != std::string_view::npos) return intern_(decode_json_string(value));
  return intern_(without_quotes(value));
}

/// msprof puts the id in a flow's name. Such names would push those that recur out of the cache.
Symbol Interpreter::flow_name_of(std::string_view value) {
  const std::string_view text = without_quotes(value);
  const bool has_id =
      value.starts_with('"') && !text.empty() && is_digit(text.back()) && !contains(text, "\\");
  return has_id ? symbols_->intern(text) : symbol_of(value);
}

std::optional<Flaw> Interpreter::interpret(const Fields& fields, Event& event) {
  constexpr std::size_t quoted_letter = 3;
  if (fields.ph.size() != quoted_letter || fields.ph.front() != '"') {
    return Flaw{.reason = "its ph is missing or not one letter"};
  }
  event.phase = fields.ph[1];
  if (event.phase != phase::metadata) {
    if (auto flaw = interpret_times(fields, event)) return flaw;
  }
  event.pid = track_id_of(fields.pid);
  event.tid = track_id_of(fields.tid);
  event.name = event.is_flow() ? flow_name_of(fields.name) : symbol_of(fields.name);
  event.category = symbol_of(fields.cat);
  if (event.is_flow()) event.flow_id = flow_id_of(fields.id);
  event.seal = event.fingerprint();
  return std::nullopt;
}

std::int64_t track_id_of(std::string_view value) {
  const std::string_view text = id_text(value);
  if (const std::int64_t number = short_number(text); number >= 0) return number;
  std::int64_t id = 0;
  if (read_whole(text, id)) return id;
  return -1 - static_cast<std::int64_t>(XXH3_64bits(text.data(), text.size()) >> 2U);
}

std::uint64_t flow_id_of(std::string_view value) {
  if (value.empty()) return no_flow;
  const std::string_view text = id_text(value);
  if (const std::int64_t number = short_number(text); number >= 0) return number;
  std::uint64_t id = 0;
  return read_whole(text, id) && id != no_flow ? id : XXH3_64bits(text.data(), text.size());
}

}  // namespace tracemill::trace
