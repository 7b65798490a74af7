#include "tracemill/json_writer.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

void append_escape(std::string& out, unsigned char byte) {
  constexpr std::string_view short_forms = "\"\\\n\r\t";
  constexpr std::string_view short_letters = "\"\\nrt";
  constexpr std::string_view hex = "0123456789abcdef";
  out += '\\';
  if (const auto at = short_forms.find(static_cast<char>(byte)); at != std::string_view::npos) {
    out += short_letters[at];
  } else {
    out.append("u00").append({hex[byte / 16], hex[byte % 16]});
  }
}

}  // namespace

bool is_plain_in_json(std::string_view text) {
  if (text.size() < sizeof(std::uint64_t)) {
    return std::ranges::all_of(
        text, [](unsigned char c) { return c >= ' ' && c < 0x80 && c != '"' && c != '\\'; });
  }
  // The high bit of some byte is set if any byte is one of those.
  constexpr std::uint64_t each = 0x0101010101010101;
  const auto stops_at = [&](std::size_t at) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data() + at, sizeof word);
    return ((word ^ each * '"') - each) | ((word ^ each * '\\') - each) | (word - each * ' ') |
           word;
  };
  const std::size_t last = text.size() - sizeof(std::uint64_t);
  std::uint64_t stops = stops_at(last);
  for (std::size_t at = 0; at < last; at += sizeof(std::uint64_t)) stops |= stops_at(at);
  return (stops & each * 0x80) == 0;
}

void append_json_string(std::string& out, std::string_view text) {
  if (is_plain_in_json(text)) {
    (out += '"').append(text) += '"';
    return;
  }
  std::string repaired;
  if (!is_utf8(text)) {
    repaired = text;
    repair_utf8(repaired);
    text = repaired;
  }
  out += '"';
  std::size_t copied = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    if (byte >= 0x20 && byte != '"' && byte != '\\') continue;
    out += text.substr(copied, at - copied);
    append_escape(out, byte);
    copied = at + 1;
  }
  out += text.substr(copied);
  out += '"';
}

void JsonWriter::separate() {
  if (needs_comma_) *out_ += ',';
  needs_comma_ = true;
}

JsonWriter& JsonWriter::open(char bracket) {
  separate();
  *out_ += bracket;
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::close(char bracket) {
  *out_ += bracket;
  needs_comma_ = true;
  return *this;
}

JsonWriter& JsonWriter::new_line() {
  return open('\n');
}

JsonWriter& JsonWriter::key(std::string_view name) {
  text(name);
  *out_ += ':';
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::text(std::string_view value) {
  separate();
  append_json_string(*out_, value);
  return *this;
}

JsonWriter& JsonWriter::integer(std::int64_t value) {
  separate();
  append_integer(*out_, value);
  return *this;
}

JsonWriter& JsonWriter::real(double value) {
  if (!std::isfinite(value)) return null();
  separate();
  append_real(*out_, value);
  return *this;
}

JsonWriter& JsonWriter::microseconds(Nanoseconds value) {
  separate();
  append_microseconds(*out_, value);
  return *this;
}

JsonWriter& JsonWriter::value(const Value& cell) {
  switch (cell.kind()) {
    case ValueKind::integer:
      return integer(cell.integer());
    case ValueKind::real:
      return real(cell.real());
    case ValueKind::time:
      return microseconds(cell.integer());
    case ValueKind::text:
      return text(cell.text());
    case ValueKind::null:
      break;
  }
  return null();
}

JsonWriter& JsonWriter::raw(std::string_view json) {
  separate();
  *out_ += json;
  return *this;
}

}  // namespace tracemill
