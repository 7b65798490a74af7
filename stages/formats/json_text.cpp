#include "stages/formats/json_text.hpp"

#include <algorithm>

#include <simdjson.h>

#include "tracemill/text.hpp"

namespace tracemill {

JsonMembers::JsonMembers(std::string_view object) : rest_(trim(object)) {
  if (!rest_.starts_with('{')) rest_ = {};
}

std::optional<JsonMember> JsonMembers::next() {
  using json_lexer::nowhere;
  const std::size_t quote = rest_.find('"');
  if (quote == nowhere) return std::nullopt;
  const std::size_t key_end = json_lexer::string_end(rest_, quote);
  const std::size_t start =
      json_lexer::skip_spaces(rest_, json_lexer::skip_past(rest_, key_end, ':'));
  if (start == nowhere) return std::nullopt;

  const std::size_t end = std::min(json_lexer::value_end(rest_, start), rest_.size());
  const JsonMember member{without_quotes(rest_.substr(quote, key_end - quote)),
                          rest_.substr(start, end - start)};
  rest_.remove_prefix(end);
  return member;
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
