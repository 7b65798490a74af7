#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "stages/formats/json_text.hpp"
#include "stages/formats/trace_fields.hpp"
#include "stages/formats/trace_text.hpp"
#include "tracemill/json_writer.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::trace {
namespace {

enum class Key : std::size_t { ph, name, pid, tid, ts, dur, id, cat, args, other };

constexpr std::array<std::string_view, static_cast<std::size_t>(Key::other)> key_names{
    "ph", "name", "pid", "tid", "ts", "dur", "id", "cat", "args"};

Key key_named(std::string_view name) {
  return static_cast<Key>(std::ranges::find(key_names, name) - key_names.begin());
}

/// Whether the event's own field gives the key its value.
bool governs(const Event& event, Key key) {
  switch (key) {
    case Key::ts:
      return event.phase != phase::metadata;
    case Key::dur:
      return event.phase == phase::slice;
    case Key::id:
      return event.is_flow();
    case Key::args:
      return !event.extra_args.empty();
    default:
      return key != Key::other;
  }
}

bool spells(std::string_view value, Symbol text) {
  return value.starts_with('"') ? text == decode_json_string(value) : text.empty();
}

/// Whether the source's value still says what the event does.
bool still_holds(std::string_view value, const Event& event, Key key) {
  switch (key) {
    case Key::ph:
      return without_quotes(value) == std::string_view(&event.phase, 1);
    case Key::name:
      return spells(value, event.name);
    case Key::cat:
      return spells(value, event.category);
    case Key::pid:
      return track_id_of(value) == event.pid;
    case Key::tid:
      return track_id_of(value) == event.tid;
    case Key::ts:
      return parse_microseconds(without_quotes(value)) == event.start;
    case Key::dur:
      return parse_microseconds(without_quotes(value)) == event.duration;
    case Key::id:
      return flow_id_of(value) == event.flow_id;
    default:
      return false;
  }
}

/// A few keys and numbers, gathered so that they are appended in one go.
class Scrap {
 public:
  Scrap& text(std::string_view text) {
    end_ = std::copy(text.begin(), text.end(), end_);
    return *this;
  }
  Scrap& integer(std::int64_t number) {
    end_ = write_integer(end_, number);
    return *this;
  }
  Scrap& time(Nanoseconds time, Spelling spelling) {
    quote(spelling);
    end_ = write_microseconds(end_, time);
    return quote(spelling);
  }
  Scrap& duration(Nanoseconds length, Spelling spelling) {
    return time(length, spelling == Spelling::original ? spelling : Spelling::numeric);
  }
  Scrap& id(std::uint64_t id, Spelling spelling) {
    quote(spelling);
    end_ = std::to_chars(end_, end_ + max_number_length, id).ptr;
    return quote(spelling);
  }
  std::string_view view() const { return {buffer_.data(), end_}; }

 private:
  Scrap& quote(Spelling spelling) { return spelling != Spelling::numeric ? text("\"") : *this; }

  std::array<char, 8 * max_number_length> buffer_;
  char* end_ = buffer_.data();
};

class Writer {
 public:
  Writer(std::string& out, Spelling spelling) : out_(out), spelling_(spelling) {}

  void write(const Event& event) {
    out_ += event_separator;
    if (event.source.empty()) return write_new(event);
    const std::string_view text = read_(event.source);
    if (event.args_tail == only_args) return write_with_args(event, text);
    const bool unchanged = spelling_ != Spelling::numeric && event.seal == event.fingerprint();
    if (unchanged && adds_no_args(event, text)) {
      out_ += text;
    } else if (!unchanged || !splice_args(event, text, event.args_tail)) {
      rewrite(event, text);
    }
  }

 private:
  static bool adds_no_args(const Event& event, std::string_view text) {
    return event.extra_args.empty() ||
           (event.phase == phase::metadata && event.extra_args == find_json_member(text, "args"));
  }

  void write_new(const Event& event) {
    if (!event.extra_args.empty()) {
      write_fields(event, R"(,"args":)");
      out_.append(event.extra_args.view()) += '}';
    } else {
      write_fields(event, event.is_flow() ? "}" : R"(,"args":{}})");
    }
  }

  void write_with_args(const Event& event, std::string_view text) {
    constexpr std::size_t closing_braces = 2;
    write_fields(event, ",");
    if (event.extra_args.empty()) {
      out_ += text.substr(1);
    } else if (!splice_args(event, text.substr(1), closing_braces)) {
      out_ += R"("args":)";
      append_merged_objects(out_, find_json_member(text, "args"), event.extra_args.view());
      out_ += '}';
    }
  }

  void write_fields(const Event& event, std::string_view ending) {
    out_ += R"({"name":)";
    write_text(event.name);
    if (event.phase == phase::slice || !event.category.empty()) {
      out_ += R"(,"cat":)";
      write_text(event.category);
    }
    Scrap scrap;
    scrap.text(R"(,"ph":")").text(letter_of(event));
    scrap.text(R"(","pid":)").integer(event.pid).text(R"(,"tid":)").integer(event.tid);
    if (governs(event, Key::ts)) scrap.text(R"(,"ts":)").time(event.start, spelling_);
    if (governs(event, Key::dur)) scrap.text(R"(,"dur":)").duration(event.duration, spelling_);
    if (event.is_flow() && event.flow_id != no_flow) {
      scrap.text(R"(,"id":)").id(event.flow_id, spelling_).text(R"(,"bp":"e")");
    }
    out_ += scrap.text(ending).view();
  }

  /// Names repeat, so one that needed no escapes is remembered and not scanned again.
  void write_text(Symbol text) {
    Symbol& plain = plain_texts_[text.hash() % plain_texts_.size()];
    if (plain == text) {
      (out_ += '"').append(text.view()) += '"';
      return;
    }
    const std::size_t unescaped_end = out_.size() + text.view().size() + 2;
    append_json_string(out_, text.view());
    if (out_.size() == unescaped_end) plain = text;
  }

  static std::string_view letter_of(const Event& event) {
    const bool is_plain =
        event.phase > ' ' && event.phase <= '~' && event.phase != '"' && event.phase != '\\';
    return is_plain ? std::string_view(&event.phase, 1) : "?";
  }

  /// The usual case: one new member, such as mindspore_op, goes at the end of the source's args.
  bool splice_args(const Event& event, std::string_view text, std::size_t tail) {
    const std::string_view added = event.extra_args.view();
    if (tail == 0 || tail >= text.size()) return false;
    if (!added.starts_with("{\"") || !added.ends_with('}') || contains(added, ",")) return false;
    const std::string_view key = added.substr(2, added.find('"', 2) - 2);
    // Unlike string_view::find, memmem does not stop at each occurrence of the first letter.
    if (memmem(text.data(), text.size(), key.data(), key.size()) != nullptr) return false;

    const std::string_view head = text.substr(0, text.size() - tail);
    out_ += head;
    if (!head.ends_with('{')) out_ += ',';
    out_.append(added.substr(1, added.size() - 2)).append(text.substr(head.size()));
    return true;
  }

  void rewrite(const Event& event, std::string_view text) {
    std::array<bool, key_names.size() + 1> written{};
    out_ += '{';
    JsonMembers members(text);
    while (const std::optional<JsonMember> member = members.next()) {
      const Key key = key_named(member->key);
      written[static_cast<std::size_t>(key)] = true;
      begin_member(member->key);
      const bool respelled = spelling_ == Spelling::numeric && key >= Key::pid && key <= Key::id;
      if (governs(event, key) && (respelled || !still_holds(member->value, event, key))) {
        write_value(event, key, member->value);
      } else {
        out_ += member->value;
      }
    }
    for (std::size_t index = 0; index < key_names.size(); ++index) {
      const auto key = static_cast<Key>(index);
      if (written[index] || !governs(event, key) || still_holds({}, event, key)) continue;
      begin_member(key_names[index]);
      write_value(event, key, {});
    }
    out_ += '}';
  }

  void begin_member(std::string_view key) {
    out_.append(out_.back() == '{' ? "\"" : ",\"").append(key).append("\":");
  }

  void write_value(const Event& event, Key key, std::string_view old_value) {
    if (key == Key::args) return append_merged_objects(out_, old_value, event.extra_args.view());
    if (key == Key::name) return append_json_string(out_, event.name.view());
    if (key == Key::cat) return append_json_string(out_, event.category.view());
    Scrap scrap;
    if (key == Key::ph) scrap.text("\"").text(letter_of(event)).text("\"");
    if (key == Key::pid) scrap.integer(event.pid);
    if (key == Key::tid) scrap.integer(event.tid);
    if (key == Key::ts) scrap.time(event.start, spelling_);
    if (key == Key::dur) scrap.duration(event.duration, spelling_);
    if (key == Key::id) scrap.id(event.flow_id, spelling_);
    out_ += scrap.view();
  }

  std::string& out_;
  Spelling spelling_;
  SpanReader read_;
  std::array<Symbol, 4096> plain_texts_{};
};

/// Seldom too small, so that the text is not copied as it grows.
std::size_t likely_size(std::span<const Event> events) {
  constexpr std::size_t keys_and_numbers = 160;
  constexpr std::size_t separator_and_slack = 8;
  std::size_t size = 0;
  for (const Event& event : events) {
    if (event.source.empty() || event.args_tail == only_args) {
      size += keys_and_numbers + event.name.view().size();
    }
    size += event.source.size() + event.extra_args.view().size() + separator_and_slack;
  }
  return size;
}

}  // namespace

std::string format_events(std::span<const Event> events, Spelling spelling) {
  std::string out;
  out.reserve(likely_size(events));
  Writer writer(out, spelling);
  for (const Event& event : events) writer.write(event);
  return out;
}

}  // namespace tracemill::trace
