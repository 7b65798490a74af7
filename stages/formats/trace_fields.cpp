#include "stages/formats/trace_fields.hpp"

#include <charconv>

#include <fast_float/fast_float.h>
#include <xxhash.h>

#include "stages/formats/json_text.hpp"
#include "tracemill/numbers.hpp"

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

/// Plain digits, too few to overflow: nearly every id, and read faster than from_chars does.
std::optional<std::int64_t> short_number(std::string_view text) {
  constexpr unsigned base = 10;
  if (text.size() > std::numeric_limits<std::int64_t>::digits10) return std::nullopt;
  std::int64_t number = 0;
  for (; text.size() >= 8 && fast_float::is_made_of_eight_digits_fast(text.data());
       text.remove_prefix(8)) {
    number = number * 100'000'000 + fast_float::parse_eight_digits_unrolled(text.data());
  }
  for (const char c : text) {
    const unsigned digit = c - '0';
    if (digit >= base) return std::nullopt;
    number = number * base + digit;
  }
  return number;
}

Symbol symbol_of(std::string_view value, Interner& intern) {
  if (!value.starts_with('"')) return {};
  if (value.find('\\') != std::string_view::npos) return intern(decode_json_string(value));
  return intern(without_quotes(value));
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

std::optional<Flaw> interpret(const Fields& fields, Interner& intern, Event& event) {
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
  event.name = symbol_of(fields.name, intern);
  event.category = symbol_of(fields.cat, intern);
  if (event.is_flow()) event.flow_id = flow_id_of(fields.id);
  event.seal = event.fingerprint();
  return std::nullopt;
}

std::int64_t track_id_of(std::string_view value) {
  const std::string_view text = id_text(value);
  if (const auto number = short_number(text)) return *number;
  std::int64_t id = 0;
  if (read_whole(text, id)) return id;
  return -1 - static_cast<std::int64_t>(XXH3_64bits(text.data(), text.size()) >> 2U);
}

std::uint64_t flow_id_of(std::string_view value) {
  if (value.empty()) return no_flow;
  const std::string_view text = id_text(value);
  if (const auto number = short_number(text)) return *number;
  std::uint64_t id = 0;
  return read_whole(text, id) && id != no_flow ? id : XXH3_64bits(text.data(), text.size());
}

}  // namespace tracemill::trace
