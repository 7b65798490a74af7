#include "stages/formats/json_text.hpp"

#include <algorithm>

#include <simdjson.h>

#include "tracemill/text.hpp"

namespace tracemill {
namespace {

/// The index just past the string that opens at `quote`.
std::size_t end_of_string(std::string_view text, std::size_t quote) {
  std::size_t at = quote + 1;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
  return std::min(at + 1, text.size());
}

/// The index of the comma or bracket after the value that `text` starts with.
std::size_t end_of_value(std::string_view text) {
  std::size_t depth = 0;
  std::size_t at = 0;
  while (at < text.size()) {
    const char c = text[at];
    const bool closes = c == '}' || c == ']';
    if (depth == 0 && (closes || c == ',')) break;
    if (closes) --depth;
    if (c == '{' || c == '[') ++depth;
    at = c == '"' ? end_of_string(text, at) : at + 1;
  }
  return at;
}

}  // namespace

JsonMembers::JsonMembers(std::string_view object) : rest_(trim(object)) {
  if (!rest_.starts_with('{')) rest_ = {};
}

std::optional<JsonMember> JsonMembers::next() {
  const std::size_t quote = rest_.find('"');
  if (quote == std::string_view::npos) return std::nullopt;
  const std::size_t key_end = end_of_string(rest_, quote);
  const std::size_t colon = rest_.find(':', key_end);
  if (colon == std::string_view::npos) return std::nullopt;

  const std::string_view key = without_quotes(rest_.substr(quote, key_end - quote));
  rest_.remove_prefix(colon + 1);
  const std::string_view value = rest_.substr(0, end_of_value(rest_));
  rest_.remove_prefix(value.size());
  return JsonMember{key, trim(value)};
}

std::string_view find_json_member(std::string_view object, std::string_view key) {
  std::string_view value;
  JsonMembers members(object);
  while (const auto member = members.next()) {
    if (member->key == key) value = member->value;
  }
  return value;
}

void append_merged_objects(std::string& out, std::string_view base, std::string_view added) {
  const auto append = [&out](const JsonMember& member) {
    if (out.back() != '{') out += ',';
    out.append("\"").append(member.key).append("\":").append(member.value);
  };
  out += '{';
  JsonMembers base_members(base);
  while (const auto member = base_members.next()) {
    if (find_json_member(added, member->key).empty()) append(*member);
  }
  JsonMembers added_members(added);
  while (const auto member = added_members.next()) append(*member);
  out += '}';
}

std::string decode_json_string(std::string_view value) {
  if (value.starts_with('"') && contains(value, "\\")) {
    simdjson::dom::parser parser;
    std::string_view text;
    if (parser.parse(value.data(), value.size()).get(text) == simdjson::SUCCESS) {
      return std::string(text);
    }
  }
  return std::string(without_quotes(value));
}

}  // namespace tracemill
