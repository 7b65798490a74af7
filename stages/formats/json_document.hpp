// A JSON file that is small enough to be held whole.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <simdjson.h>

#include "tracemill/capture.hpp"

namespace tracemill {

class Context;

/// A value, or the lack of one. Indexing either gives another: `root["a"]["b"]`.
using JsonValue = simdjson::simdjson_result<simdjson::dom::element>;

class JsonDocument {
 public:
  static constexpr std::uint64_t max_bytes = std::uint64_t{1} << 30;

  /// Takes a byte order mark, trailing commas, and bytes that are not UTF-8. Throws InputError,
  /// with the place in `file`, if the text is empty, cut short or otherwise not JSON.
  JsonDocument(std::string text, const std::string& file);

  /// Also undoes compression and UTF-16, and reports replaced bytes.
  static JsonDocument load(const Context& context, const InputFile& file);

  /// Valid until the document is moved or destroyed.
  JsonValue root() const { return document_.root(); }
  std::size_t replaced_bytes() const { return replaced_bytes_; }

 private:
  simdjson::dom::document document_;
  std::size_t replaced_bytes_ = 0;
};

/// simdjson says that a document is wrong, but not where, so this runs after it has said so. Blanks
/// out trailing commas, and throws InputError, with the place in `file`, at any other mistake in
/// the structure. Escapes and the spelling of numbers are left for the parser to judge.
void mend_or_locate_json_error(std::string& text, const std::string& file);

// Each is empty if the value is absent or of another kind. Profilers write numbers and flags as
// strings too, so those are taken, and so is 3.0 for an integer.

std::optional<std::int64_t> integer_in(JsonValue value);
std::optional<double> real_in(JsonValue value);
std::optional<bool> flag_in(JsonValue value);
std::optional<std::string_view> text_in(JsonValue value);

}  // namespace tracemill
