#include "stages/communication/scanner.hpp"

#include <algorithm>

#include "stages/formats/json_lexer.hpp"
#include "tracemill/ascend/communication.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::communication {
namespace {

using json_lexer::has_at;
using json_lexer::nowhere;
using json_lexer::skip_past;
using json_lexer::skip_spaces;
using json_lexer::string_end;
using json_lexer::value_end;

constexpr std::string_view spaces = " \t\r\n";

// How many objects are open.
constexpr int in_file = 1;
constexpr int in_step = 2;
constexpr int in_class = 3;

/// These bound the work that one @ can cause. Longer keys are still read, only more slowly.
constexpr std::size_t longest_hash = 64;
constexpr std::size_t longest_name = 4096;

/// Where the { lies, if a colon and an object follow the key that ends at `key_end`.
std::size_t object_after(std::string_view text, std::size_t key_end) {
  const std::size_t inside = skip_past(text, skip_past(text, key_end, ':'), '{');
  return inside == nowhere ? nowhere : inside - 1;
}

/// The opening quote of the record key that holds the @ at `sign`, if one does.
std::size_t key_around(std::string_view text, std::size_t sign) {
  const std::size_t to_quote = text.substr(sign, longest_hash).find('"');
  if (to_quote == nowhere || object_after(text, sign + to_quote + 1) == nowhere) return nowhere;
  const std::size_t earliest = sign - std::min(sign, longest_name);
  for (std::size_t at = sign; at-- > earliest;) {
    if (text[at] != '"' || (at > 0 && text[at - 1] == '\\')) continue;
    const bool closes_another_key = has_at(text, skip_spaces(text, at + 1), ':');
    return closes_another_key ? nowhere : at;
  }
  return nowhere;
}

std::size_t next_record_start(std::string_view text, std::size_t after) {
  for (std::size_t sign = text.find('@', after); sign != nowhere; sign = text.find('@', sign + 1)) {
    const std::size_t start = key_around(text, sign);
    if (start != nowhere && start > after) return start;
  }
  return text.size();
}

struct Heading {
  std::optional<std::int64_t> step;  // empty in a class's heading
  bool point_to_point = false;
  std::size_t end = 0;
};

std::optional<Heading> heading_at(std::string_view text, std::size_t quote) {
  constexpr std::size_t longest_heading = 32;
  constexpr std::string_view step_prefix = "step";
  if (!has_at(text, quote, '"')) return std::nullopt;
  std::string_view key = text.substr(quote + 1, longest_heading);
  const std::size_t length = key.find('"');
  if (length == nowhere) return std::nullopt;
  key = key.substr(0, length);

  const std::size_t brace = object_after(text, quote + length + 2);
  if (brace == nowhere) return std::nullopt;
  Heading heading{.point_to_point = key == "p2p", .end = brace + 1};
  if (key == "p2p" || key == "collective") return heading;
  if (!key.starts_with(step_prefix)) return std::nullopt;
  // torch_npu writes a bare "step" for records that it could not place.
  heading.step = key == step_prefix ? unknown_step : parse_integer(key.substr(step_prefix.size()));
  return heading.step ? std::optional(heading) : std::nullopt;
}

/// Walks the text from one record's key to the next's.
class Segment {
 public:
  Segment(std::string_view text, int depth, bool ends_file, RecordHandler& handler)
      : text_(text), depth_(depth), ends_file_(ends_file), handler_(handler) {}

  /// Returns where the whole records end, if the file is cut short.
  std::optional<std::size_t> walk() {
    if (depth_ > 0 && is_one_sound_record()) return std::nullopt;
    while ((at_ = skip_spaces(text_, at_)) < text_.size()) {
      if (text_[at_] == '"') {
        if (!member()) return at_;
      } else {
        punctuation();
      }
    }
    return ends_file_ && depth_ > 0 ? std::optional(text_.size()) : std::nullopt;
  }

 private:
  /// Nearly every segment is `key: {...},`, and letting the parser confirm that saves a pass.
  bool is_one_sound_record() {
    const std::size_t comma = text_.find_last_not_of(spaces);
    if (ends_file_ || text_[comma] != ',' || text_.size() > max_record_size) return false;
    const std::size_t close = text_.find_last_not_of(spaces, comma - 1);
    const std::size_t key_end = string_end(text_, 0);
    const std::size_t open = object_after(text_, key_end);
    return open != nowhere && text_[close] == '}' &&
           !handler_.record(text_.substr(0, key_end), text_.substr(open, close + 1 - open));
  }

  void punctuation() {
    const char next = text_[at_];
    if (next == '}' && depth_ > 0) {
      --depth_;
    } else if (next == '{' && depth_ == 0) {
      depth_ = in_file;
    } else if (next != ',') {
      return skip({}, "is not part of a JSON object", text_.size());
    }
    ++at_;
  }

  /// False if the file ends inside it.
  bool member() {
    if (const auto heading = heading_at(text_, at_)) {
      heading->step ? handler_.step_heading(*heading->step)
                    : handler_.class_heading(heading->point_to_point);
      depth_ = heading->step ? in_step : in_class;
      at_ = heading->end;
      return true;
    }

    const std::size_t key_end = string_end(text_, at_);
    const std::string_view key = key_end == nowhere ? "" : text_.substr(at_, key_end - at_);
    const std::size_t open = object_after(text_, key_end);
    const std::size_t end = value_end(text_, open);
    if (end != nowhere && !borrows_a_brace(end)) {
      const auto fault = handler_.record(key, text_.substr(open, end - open));
      fault ? skip(key, *fault, end) : void(at_ = end);
      return true;
    }
    const bool has_other_value =
        open == nowhere && text_.find_first_not_of(": \t\r\n", key_end) != nowhere;
    if (ends_file_ && !has_other_value && next_heading(text_.size()) == text_.size()) return false;
    skip(key, has_other_value ? "is not an object" : "is not valid JSON", text_.size());
    return true;
  }

  /// A record that has lost a brace takes one of its parents', and may then parse well. It shows
  /// in that too few are left before the next heading.
  bool borrows_a_brace(std::size_t record_end) const {
    const std::size_t next =
        std::min(text_.find_first_not_of("}, \t\r\n", record_end), text_.size());
    const auto heading = heading_at(text_, next);
    if (!heading) return false;
    const auto closed = std::count(text_.begin() + record_end, text_.begin() + next, '}');
    return depth_ - closed > (heading->step ? in_file : in_step);
  }

  /// Damage can hide the end of a record, so a heading that seems to lie inside it still counts.
  void skip(std::string_view key, std::string_view cause, std::size_t end) {
    handler_.malformed(text_.data() + at_, key, cause);
    at_ = next_heading(end);
    const bool may_have_taken_last_brace = skip_spaces(text_, at_) == text_.size();
    if (may_have_taken_last_brace) depth_ = 0;
  }

  std::size_t next_heading(std::size_t end) const {
    std::size_t quote = text_.find('"', at_ + 1);
    while (quote < end && !heading_at(text_, quote)) quote = text_.find('"', quote + 1);
    return std::min(quote, end);
  }

  std::string_view text_;
  std::size_t at_ = 0;
  int depth_;
  bool ends_file_;
  RecordHandler& handler_;
};

}  // namespace

std::optional<std::size_t> scan_records(std::string_view piece, PiecePlace place,
                                        RecordHandler& handler) {
  const int record_depth = place.has_headings ? in_class : in_file;
  int depth = record_depth;
  std::size_t start = 0;
  if (place.first) {
    depth = 0;
    start = piece.size() - without_byte_order_mark(piece).size();
    if (place.last && skip_spaces(piece, start) == piece.size()) return 0;
  }
  while (start < piece.size()) {
    const std::size_t end = next_record_start(piece, start);
    const bool ends_file = place.last && end == piece.size();
    const std::string_view text = piece.substr(start, end - start);
    if (const auto key = oversized_record(text)) handler.oversized(*key);
    Segment segment(text, depth, ends_file, handler);
    if (const auto cut = segment.walk()) return start + *cut;
    start = end;
    depth = record_depth;
  }
  return std::nullopt;
}

std::size_t last_record_start(std::string_view text) {
  for (std::size_t sign = text.rfind('@'); sign != nowhere && sign > 0;
       sign = text.rfind('@', sign - 1)) {
    if (const std::size_t start = key_around(text, sign); start != nowhere) return start;
  }
  return 0;
}

std::optional<std::string_view> oversized_record(std::string_view text) {
  if (text.size() <= max_record_size) return std::nullopt;
  for (std::size_t at = text.find('"'); at != nowhere; at = text.find('"', at)) {
    if (const auto heading = heading_at(text, at)) {
      at = heading->end;
      continue;
    }
    const std::size_t key_end = string_end(text, at);
    const std::size_t open = object_after(text, key_end);
    if (open == nowhere) {
      at = key_end;
      continue;
    }
    const std::size_t end = value_end(text.substr(0, open + max_record_size), open);
    if (end == nowhere && text.size() - open > max_record_size) {
      return text.substr(at, key_end - at);
    }
    at = end;
  }
  return std::nullopt;
}

bool starts_with_heading(std::string_view text) {
  return heading_at(text, text.find('"')).has_value();
}

}  // namespace tracemill::communication
