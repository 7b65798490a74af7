#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "tracemill/value.hpp"

namespace tracemill {

/// Whether it is ASCII that needs no escape.
bool is_plain_in_json(std::string_view text);

/// Appends `text` in quotes. Bytes that are not UTF-8 become U+FFFD.
void append_json_string(std::string& out, std::string_view text);

/// Appends compact JSON to a string, placing the commas. The string may be flushed and cleared
/// between calls.
class JsonWriter {
 public:
  explicit JsonWriter(std::string& out) : out_(&out) {}

  JsonWriter& begin_object() { return open('{'); }
  JsonWriter& end_object() { return close('}'); }
  JsonWriter& begin_array() { return open('['); }
  JsonWriter& end_array() { return close(']'); }
  JsonWriter& key(std::string_view name);

  JsonWriter& text(std::string_view value);
  JsonWriter& integer(std::int64_t value);
  /// null if it is not finite.
  JsonWriter& real(double value);
  JsonWriter& microseconds(Nanoseconds value);
  JsonWriter& boolean(bool value) { return raw(value ? "true" : "false"); }
  JsonWriter& null() { return raw("null"); }
  JsonWriter& value(const Value& cell);
  /// A value that is JSON already.
  JsonWriter& raw(std::string_view json);

  /// Starts the next key or value on a new line.
  JsonWriter& new_line();

 private:
  JsonWriter& open(char bracket);
  JsonWriter& close(char bracket);
  void separate();

  std::string* out_;
  bool needs_comma_ = false;
};

}  // namespace tracemill
