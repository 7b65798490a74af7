#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "stages/formats/appender.hpp"
#include "stages/formats/json_text.hpp"
#include "stages/formats/trace_fields.hpp"
#include "stages/formats/trace_text.hpp"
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

class Writer {
 public:
  Writer(Appender& out, Spelling spelling) : out_(out), spelling_(spelling) {}

  void write(const Event& event) {
    out_.raw(event_separator);
    if (event.source.empty()) return write_new(event);
    const std::string_view text = read_(event.source);
    if (event.args_tail == only_args) return write_with_args(event, text);
    const bool unchanged = spelling_ != Spelling::numeric && event.seal == event.fingerprint();
    if (unchanged && adds_no_args(event, text)) {
      out_.raw(text);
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
    write_fields(event);
    if (!event.extra_args.empty()) {
      out_.raw(R"(,"args":)").raw(event.extra_args.view());
    } else if (!event.is_flow()) {
      out_.raw(R"(,"args":{})");
    }
    out_.raw('}');
  }

  void write_with_args(const Event& event, std::string_view text) {
    constexpr std::size_t closing_braces = 2;
    write_fields(event);
    out_.raw(',');
    if (event.extra_args.empty()) {
      out_.raw(text.substr(1));
    } else if (!splice_args(event, text.substr(1), closing_braces)) {
      out_.raw(R"("args":)");
      write_merged_args(event, find_json_member(text, "args"));
      out_.raw('}');
    }
  }

  void write_fields(const Event& event) {
    out_.raw(R"({"name":)").json_string(event.name.view());
    if (event.phase == phase::slice || !event.category.empty()) {
      out_.raw(R"(,"cat":)").json_string(event.category.view());
    }
    out_.raw(R"(,"ph":")").raw(letter_of(event));
    out_.raw(R"(","pid":)").integer(event.pid).raw(R"(,"tid":)").integer(event.tid);
    if (governs(event, Key::ts)) {
      out_.raw(R"(,"ts":)");
      write_time(event.start, spelling_ != Spelling::numeric);
    }
    if (governs(event, Key::dur)) {
      out_.raw(R"(,"dur":)");
      write_time(event.duration, spelling_ == Spelling::original);
    }
    if (event.is_flow() && event.flow_id != no_flow) {
      out_.raw(R"(,"id":)");
      write_id(event.flow_id);
      out_.raw(R"(,"bp":"e")");
    }
  }

  void write_time(Nanoseconds time, bool quoted) {
    quoted ? out_.raw('"').microseconds(time).raw('"') : out_.microseconds(time);
  }

  void write_id(std::uint64_t id) {
    const std::string_view quote = spelling_ != Spelling::numeric ? "\"" : "";
    out_.raw(quote);
    std::in_range<std::int64_t>(id) ? out_.integer(static_cast<std::int64_t>(id))
                                    : out_.raw(std::to_string(id));
    out_.raw(quote);
  }

  void write_merged_args(const Event& event, std::string_view own) {
    out_.with_string(
        [&](std::string& text) { append_merged_objects(text, own, event.extra_args.view()); });
  }

  static char letter_of(const Event& event) {
    const bool is_plain =
        event.phase > ' ' && event.phase <= '~' && event.phase != '"' && event.phase != '\\';
    return is_plain ? event.phase : '?';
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
    out_.raw(head);
    if (!head.ends_with('{')) out_.raw(',');
    out_.raw(added.substr(1, added.size() - 2)).raw(text.substr(head.size()));
    return true;
  }

  void rewrite(const Event& event, std::string_view text) {
    std::array<bool, key_names.size() + 1> written{};
    out_.raw('{');
    JsonMembers members(text);
    while (const std::optional<JsonMember> member = members.next()) {
      const Key key = key_named(member->key);
      written[static_cast<std::size_t>(key)] = true;
      begin_member(member->key);
      const bool respelled = spelling_ == Spelling::numeric && key >= Key::pid && key <= Key::id;
      if (governs(event, key) && (respelled || !still_holds(member->value, event, key))) {
        write_value(event, key, member->value);
      } else {
        out_.raw(member->value);
      }
    }
    for (std::size_t index = 0; index < key_names.size(); ++index) {
      const auto key = static_cast<Key>(index);
      if (written[index] || !governs(event, key) || still_holds({}, event, key)) continue;
      begin_member(key_names[index]);
      write_value(event, key, {});
    }
    out_.raw('}');
  }

  void begin_member(std::string_view key) {
    out_.raw(out_.back() == '{' ? "\"" : ",\"").raw(key).raw("\":");
  }

  void write_value(const Event& event, Key key, std::string_view old_value) {
    if (key == Key::args) write_merged_args(event, old_value);
    if (key == Key::name) out_.json_string(event.name.view());
    if (key == Key::cat) out_.json_string(event.category.view());
    if (key == Key::ph) out_.raw('"').raw(letter_of(event)).raw('"');
    if (key == Key::pid) out_.integer(event.pid);
    if (key == Key::tid) out_.integer(event.tid);
    if (key == Key::ts) write_time(event.start, spelling_ != Spelling::numeric);
    if (key == Key::dur) write_time(event.duration, spelling_ == Spelling::original);
    if (key == Key::id) write_id(event.flow_id);
  }

  Appender& out_;
  Spelling spelling_;
  SpanReader read_;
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
  return appended(likely_size(events), [&](Appender& out) {
    Writer writer(out, spelling);
    for (const Event& event : events) writer.write(event);
  });
}

}  // namespace tracemill::trace
