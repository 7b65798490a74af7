// Where JSON's tokens and values end. simdjson parses; this serves the code that finds records in
// text which may be damaged or cut short, or that must keep a value's spelling.
//
// Each function takes the index at which something starts, and returns the index just past it, or
// `nowhere` if the text ends first. None judges what it passes over.
#pragma once

#include <cstddef>
#include <string_view>

namespace tracemill {

constexpr bool is_json_space(char c) {
  return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t');
}

namespace json_lexer {

constexpr std::size_t nowhere = std::string_view::npos;

constexpr bool has_at(std::string_view text, std::size_t at, char wanted) {
  return at < text.size() && text[at] == wanted;
}

/// Stops at the end of the text.
constexpr std::size_t skip_spaces(std::string_view text, std::size_t at) {
  while (at < text.size() && is_json_space(text[at])) ++at;
  return at;
}

/// Passes spaces and then `wanted`. Gives `nowhere` if something else comes, and for `nowhere`.
constexpr std::size_t skip_past(std::string_view text, std::size_t at, char wanted) {
  at = skip_spaces(text, at);
  return has_at(text, at, wanted) ? at + 1 : nowhere;
}

constexpr std::size_t string_end(std::string_view text, std::size_t quote) {
  for (std::size_t at = quote + 1; at < text.size(); at += text[at] == '\\' ? 2 : 1) {
    if (text[at] == '"') return at + 1;
  }
  return nowhere;
}

/// A number, a literal, or what stands in the place of one. Stops at the end of the text.
constexpr std::size_t word_end(std::string_view text, std::size_t at) {
  const auto ends_word = [](char c) {
    return is_json_space(c) || c == ',' || c == ':' || c == ']' || c == '}';
  };
  while (at < text.size() && !ends_word(text[at])) ++at;
  return at;
}

/// Passes a string, or else one character.
constexpr std::size_t advance(std::string_view text, std::size_t at) {
  return text[at] == '"' ? string_end(text, at) : at + 1;
}

/// An object or array is matched by its own kind of bracket, so one of the other kind may be lost.
constexpr std::size_t value_end(std::string_view text, std::size_t at) {
  if (at >= text.size()) return nowhere;
  const char opener = text[at];
  if (opener == '"') return string_end(text, at);
  if (opener != '{' && opener != '[') return word_end(text, at);
  const char closer = opener == '{' ? '}' : ']';
  for (std::size_t open = 0; at < text.size(); at = advance(text, at)) {
    if (text[at] == opener) ++open;
    if (text[at] == closer && --open == 0) return at + 1;
  }
  return nowhere;
}

}  // namespace json_lexer
}  // namespace tracemill
