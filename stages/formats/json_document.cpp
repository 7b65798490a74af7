#include "stages/formats/json_document.hpp"

#include <cmath>

#include <fmt/core.h>

#include "tracemill/context.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

constexpr ProblemKind json_not_utf8{"json_not_utf8", Severity::note};

/// Up to here a double holds every whole number.
constexpr double max_exact_integer = 9007199254740992.0;

template <class T>
std::optional<T> as(JsonValue value) {
  T result{};
  if (value.get(result) != simdjson::SUCCESS) return std::nullopt;
  return result;
}

}  // namespace

JsonDocument::JsonDocument(std::string text, const std::string& file) {
  // Blanked rather than removed, so that offsets stay the file's.
  const std::size_t mark_size = text.size() - without_byte_order_mark(text).size();
  text.replace(0, mark_size, mark_size, ' ');
  if (trim(text).empty()) throw InputError({file}, "is empty");
  if (!is_utf8(text)) replaced_bytes_ = repair_utf8(text);

  simdjson::dom::parser parser;
  if (parser.parse_into_document(document_, text).error() == simdjson::SUCCESS) return;
  mend_or_locate_json_error(text, file);
  const simdjson::error_code error = parser.parse_into_document(document_, text).error();
  if (error != simdjson::SUCCESS) {
    throw InputError({file}, fmt::format("is not valid JSON: {}", simdjson::error_message(error)));
  }
}

JsonDocument JsonDocument::load(const Context& context, const InputFile& file) {
  const Source& source = context.open_text(file);
  if (source.size() > max_bytes) {
    throw InputError({file.name}, fmt::format("is larger than the limit of {} for such a file",
                                              readable_bytes(max_bytes)));
  }
  JsonDocument document(source.read_all(), file.name);
  if (document.replaced_bytes() > 0) {
    context.report(json_not_utf8, {file.name}, "replaced a byte that is not UTF-8",
                   document.replaced_bytes());
  }
  return document;
}

std::optional<std::int64_t> integer_in(JsonValue value) {
  const auto text = text_in(value);
  if (const auto exact = text ? parse_integer(trim(*text)) : as<std::int64_t>(value)) return exact;
  const auto real = real_in(value);
  if (!real || std::abs(*real) > max_exact_integer || *real != std::trunc(*real)) {
    return std::nullopt;
  }
  return static_cast<std::int64_t>(*real);
}

std::optional<double> real_in(JsonValue value) {
  const auto text = text_in(value);
  return text ? parse_real(trim(*text)) : as<double>(value);
}

std::optional<bool> flag_in(JsonValue value) {
  const auto text = text_in(value);
  if (!text) return as<bool>(value);
  const std::string word = to_lower(*text);
  if (word != "true" && word != "false") return std::nullopt;
  return word == "true";
}

std::optional<std::string_view> text_in(JsonValue value) {
  return as<std::string_view>(value);
}

}  // namespace tracemill
