#include "stages/formats/trace_scanner.hpp"

#include <algorithm>
#include <array>
#include <bitset>
#include <charconv>

#include "stages/formats/json_lexer.hpp"
#include "tracemill/text.hpp"

namespace tracemill::trace {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t unicode_escape_size = 6;

bool event_follows(std::string_view text, std::size_t at) {
  for (const char expected : {',', '{', '"'}) {
    at = json_lexer::skip_past(text, at, expected);
    if (at == npos) return false;
  }
  return at < text.size() && text[at] >= 'a' && text[at] <= 'z';
}

/// The code of the \uXXXX that `text` starts with.
std::optional<unsigned> unicode_escape(std::string_view text) {
  if (text.size() < unicode_escape_size || !text.starts_with("\\u")) return std::nullopt;
  constexpr int hexadecimal = 16;
  unsigned code = 0;
  const char* const end = text.data() + unicode_escape_size;
  if (std::from_chars(text.data() + 2, end, code, hexadecimal).ptr != end) return std::nullopt;
  return code;
}

/// The size of the escape that `text` starts with; 0 if it is not valid.
std::size_t escape_size(std::string_view text) {
  constexpr unsigned surrogate_mask = 0xFC00;
  constexpr unsigned first_half = 0xD800;
  constexpr unsigned second_half = 0xDC00;

  if (text.size() >= 2 && std::string_view(R"("\/bfnrt)").find(text[1]) != npos) return 2;
  const std::optional<unsigned> code = unicode_escape(text);
  if (!code || (*code & surrogate_mask) == second_half) return 0;
  if ((*code & surrogate_mask) != first_half) return unicode_escape_size;
  const std::optional<unsigned> next = unicode_escape(text.substr(unicode_escape_size));
  return next && (*next & surrogate_mask) == second_half ? 2 * unicode_escape_size : 0;
}

std::size_t replace_lone_surrogates(std::string& text) {
  std::size_t count = 0;
  std::size_t at = text.find('\\');
  while (at != npos) {
    const std::string_view rest = std::string_view(text).substr(at);
    const std::size_t size = escape_size(rest);
    if (size == 0 && unicode_escape(rest)) {
      text.replace(at, unicode_escape_size, "\\ufffd");
      ++count;
    }
    at = text.find('\\', at + std::max<std::size_t>(size, 1));
  }
  return count;
}

std::size_t replace_non_finite_numbers(std::string& text) {
  constexpr std::array<std::string_view, 3> spellings{"NaN", "Infinity", "-Infinity"};
  std::size_t count = 0;
  std::string repaired;
  std::string_view rest = text;
  while (!rest.empty()) {
    const auto* const spelling = std::ranges::find_if(
        spellings, [rest](std::string_view word) { return rest.starts_with(word); });
    if (spelling != spellings.end()) {
      repaired += "null";
      rest.remove_prefix(spelling->size());
      ++count;
      continue;
    }
    const std::string_view kept = rest.substr(0, json_lexer::advance(rest, 0));
    repaired += kept;
    rest.remove_prefix(kept.size());
  }
  text = std::move(repaired);
  return count;
}

}  // namespace

std::optional<std::size_t> first_boundary(std::string_view text) {
  for (std::size_t at = text.find('}'); at != npos; at = text.find('}', at + 1)) {
    if (event_follows(text, at + 1)) return at + 1;
  }
  return std::nullopt;
}

std::optional<std::size_t> last_boundary(std::string_view text) {
  for (std::size_t end = text.size(); end > 0; --end) {
    if (text[end - 1] == '}' && event_follows(text, end)) return end;
  }
  return std::nullopt;
}

Extent measure_object(std::string_view text) {
  std::bitset<max_nesting + 1> in_object;
  std::size_t depth = 0;
  char previous = ':';
  for (std::size_t at = 0; at < text.size(); at = json_lexer::advance(text, at)) {
    const char c = text[at];
    if (is_json_space(c)) continue;
    const bool closes = c == '}' || c == ']';
    if (previous == '"' && !closes && c != ':' && c != ',') return {Extent::broken};

    if (c == '{' || c == '[') {
      if (in_object[depth] && previous != ':') return {Extent::broken};
      if (depth == max_nesting) return {Extent::too_deep};
      in_object[++depth] = c == '{';
    } else if (closes) {
      if (depth == 0 || in_object[depth] != (c == '}')) return {Extent::broken};
      if (--depth == 0) return {Extent::closed, at + 1};
    }
    previous = c;
  }
  return {Extent::open};
}

bool escapes_are_valid(std::string_view text) {
  std::size_t at = text.find('\\');
  while (at != npos) {
    const std::size_t size = escape_size(text.substr(at));
    if (size == 0) return false;
    at = text.find('\\', at + size);
  }
  return true;
}

Repairs repair_object(std::string& text) {
  Repairs repairs;
  repairs.characters = repair_utf8(text);
  repairs.characters += replace_lone_surrogates(text);
  repairs.numbers = replace_non_finite_numbers(text);
  return repairs;
}

}  // namespace tracemill::trace
