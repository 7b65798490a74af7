#include "stages/formats/trace_skeletons.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "stages/formats/json_lexer.hpp"
#include "stages/formats/json_tokens.hpp"
#include "stages/formats/trace_scanner.hpp"
#include "tracemill/text.hpp"

namespace tracemill::trace {
namespace {

/// These bound the work that a file of ever new shapes can cause.
constexpr std::size_t most_nodes = 2048;
constexpr std::size_t most_alternatives = 32;
constexpr std::size_t most_bones = 128;

constexpr std::array all_fields{&Fields::name, &Fields::ph,  &Fields::pid, &Fields::tid,
                                &Fields::ts,   &Fields::dur, &Fields::cat, &Fields::id};

template <class Word>
Word word_at(const char* at) {
  Word word;
  std::memcpy(&word, at, sizeof word);
  return word;
}

template <class Word>
bool are_equal_in_words(const char* a, const char* b, std::size_t size) {
  const std::size_t last = size - sizeof(Word);
  for (std::size_t at = 0; at < last; at += sizeof(Word)) {
    if (word_at<Word>(a + at) != word_at<Word>(b + at)) return false;
  }
  return word_at<Word>(a + last) == word_at<Word>(b + last);
}

/// Bones are too short to repay a call of memcmp.
[[gnu::always_inline]] inline bool is_at(const char* at, const char* end, std::string_view bone) {
  const std::size_t size = bone.size();
  if (static_cast<std::size_t>(end - at) < size) return false;
  if (size >= 8) return are_equal_in_words<std::uint64_t>(at, bone.data(), size);
  if (size >= 4) return are_equal_in_words<std::uint32_t>(at, bone.data(), size);
  return are_equal_in_words<char>(at, bone.data(), size);
}

/// Past a string with escapes or beyond ASCII, or null if it is not valid.
const char* end_of_unusual_string(const char* quote, const char* end) {
  const std::size_t size = json_lexer::string_end({quote, end}, 0);
  if (size == json_lexer::nowhere) return nullptr;
  const std::string_view text(quote, size);
  const auto is_control = [](unsigned char c) { return c < ' '; };
  const bool is_valid =
      std::ranges::none_of(text, is_control) && escapes_are_valid(text) && is_utf8(text);
  return is_valid ? quote + size : nullptr;
}

const char* end_of_string(const char* quote, const char* end) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t each = 0x0101010101010101;
  for (const char* at = quote + 1; end - at >= 8; at += 8) {
    // A borrow can mark a later byte wrongly, but never the first.
    const auto word = word_at<std::uint64_t>(at);
    const std::uint64_t quotes = (word ^ each * '"') - each;
    const std::uint64_t backslashes = (word ^ each * '\\') - each;
    const std::uint64_t stops = (quotes | backslashes | (word - each * ' ') | word) & each * 0x80;
    if (stops == 0) continue;
    at += std::countr_zero(stops) / 8;
    if (*at == '"') return at + 1;
    break;
  }
  return end_of_unusual_string(quote, end);
}

/// Past the digits at `at`.
const char* end_of_digits(const char* at, const char* end) {
  constexpr std::uint64_t each = 0x0101010101010101;
  for (; end - at >= 8; at += 8) {
    const std::uint64_t values = word_at<std::uint64_t>(at) ^ each * '0';
    const std::uint64_t others = ((values + each * (0x80 - 10)) | values) & each * 0x80;
    if (others != 0) return at + std::countr_zero(others) / 8;
  }
  while (is_digit(*at)) ++at;
  return at;
}

/// Null unless a valid string, number or literal is there.
const char* end_of_scalar(const char* at, const char* end) {
  if (at == end) return nullptr;
  if (*at == '"') return end_of_string(at, end);
  if (*at >= '1' && *at <= '9') {
    const char* const past = end_of_digits(at, end);
    if (*past == ',' || *past == '}') return past;
  }
  if (const char* past = at; skip_json_number(past)) return past;
  for (const std::string_view literal : json_literals) {
    if (is_at(at, end, literal)) return at + literal.size();
  }
  return nullptr;
}

}  // namespace

bool Skeletons::match(std::string_view text, EventText& event) const {
  const char* at = text.data();
  const char* const end = at + text.size();
  for (std::uint32_t index = nodes_.empty() ? none : 0; index != none;) {
    const Node& node = nodes_[index];
    const Bone& bone = node.bone;
    index = node.alternative;
    if (!is_at(at, end, bone.text)) continue;
    const char* const value = at + bone.text.size();
    const char* const past = bone.is_last ? value : end_of_scalar(value, end);
    if (past == nullptr) continue;

    if (bone.args_end != none) event.last_arg_end = at + bone.args_end;
    if (bone.field != nullptr) event.fields.*bone.field = {value, past};
    if (bone.is_last) {
      event.whole = {text.data(), past};
      return true;
    }
    at = past;
    index = node.next;
  }
  return false;
}

std::vector<Skeletons::Bone> Skeletons::bones_of(const EventText& event) {
  const std::string_view text = event.whole;
  std::vector<Bone> bones;
  std::size_t from = 0;
  const auto add_bone = [&](std::size_t until) {
    Bone& bone = bones.emplace_back(Bone{.text = std::string(text.substr(from, until - from)),
                                         .is_last = until == text.size()});
    for (const auto field : all_fields) {
      if ((event.fields.*field).data() == text.data() + until) bone.field = field;
    }
    if (event.last_arg_end == nullptr) return;
    const std::size_t args_end = event.last_arg_end - text.data();
    if (args_end >= from && args_end <= until) bone.args_end = args_end - from;
  };
  for (std::size_t at = 0; at < text.size() && bones.size() < most_bones;) {
    if (is_json_space(text[at]) || contains("{}[],:", text.substr(at, 1))) {
      ++at;
      continue;
    }
    const std::size_t past = json_lexer::value_end(text, at);
    if (json_lexer::skip_past(text, past, ':') == json_lexer::nowhere) {
      add_bone(at);
      from = past;
    }
    at = past;
  }
  add_bone(text.size());

  const auto has_its_bone = [&](auto field) {
    return (event.fields.*field).empty() || std::ranges::count(bones, field, &Bone::field) > 0;
  };
  if (bones.size() > most_bones || !std::ranges::all_of(all_fields, has_its_bone)) return {};
  return bones;
}

void Skeletons::learn(const EventText& event) {
  if (nodes_.size() > most_nodes) return;
  std::uint32_t parent = none;
  for (Bone& bone : bones_of(event)) {
    std::uint32_t index = parent != none ? nodes_[parent].next : nodes_.empty() ? none : 0;
    std::uint32_t previous = none;
    for (std::size_t tried = 0; index != none && nodes_[index].bone != bone; ++tried) {
      if (tried == most_alternatives) return;
      previous = std::exchange(index, nodes_[index].alternative);
    }
    if (index == none) {
      index = nodes_.size();
      nodes_.push_back({std::move(bone)});
      if (previous != none) {
        nodes_[previous].alternative = index;
      } else if (parent != none) {
        nodes_[parent].next = index;
      }
    }
    parent = index;
  }
}

}  // namespace tracemill::trace
