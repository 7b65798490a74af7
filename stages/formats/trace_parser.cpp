#include <cstring>

#include <simdjson.h>

#include "stages/formats/json_text.hpp"
#include "stages/formats/json_tokens.hpp"
#include "stages/formats/trace_scanner.hpp"
#include "stages/formats/trace_skeletons.hpp"
#include "stages/formats/trace_text.hpp"
#include "tracemill/text.hpp"

namespace tracemill::trace {
namespace {

namespace ondemand = simdjson::ondemand;

// simdjson checks structure and UTF-8, but not values that nobody asks for. Events are copied to
// the output as they stand, so numbers, literals and escapes are checked here. The text is padded,
// which makes it safe to look a few bytes ahead.

template <std::size_t Size>
bool starts_with(const char* text, const char (&prefix)[Size]) {
  return std::memcmp(text, prefix, Size - 1) == 0;
}

[[gnu::always_inline]] inline std::string_view token_of(ondemand::value& value) {
  std::string_view token = value.raw_json_token();
  while (token.size() > 1 && is_json_space(token.back())) token.remove_suffix(1);
  return token;
}

// Values are passed by copy to what is not inlined: one whose address is taken has to live in
// memory, and the stalls of copying it there cost a fifth of the parse.
bool check_container(ondemand::value value, char bracket, std::size_t depth);

/// Consumes a value that lies inside `depth` containers and starts with `token`.
[[gnu::always_inline]] inline bool check_value(ondemand::value& value, std::string_view token,
                                               std::size_t depth) {
  const char first = *token.data();
  if (first == '"') return value.get_raw_json_string().error() == simdjson::SUCCESS;
  if (first == '{' || first == '[') return check_container(value, first, depth + 1);
  return is_json_number_or_literal(token);
}

bool check_container(ondemand::value value, char bracket, std::size_t depth) {
  if (depth > max_nesting) return false;
  if (bracket == '[') {
    ondemand::array array;
    if (value.get_array().get(array) != simdjson::SUCCESS) return false;
    for (auto element : array) {
      if (element.error() != simdjson::SUCCESS) return false;
      ondemand::value& inner = element.value_unsafe();
      if (!check_value(inner, token_of(inner), depth)) return false;
    }
    return true;
  }
  ondemand::object object;
  if (value.get_object().get(object) != simdjson::SUCCESS) return false;
  for (auto member : object) {
    if (member.error() != simdjson::SUCCESS) return false;
    ondemand::value& inner = member.value_unsafe().value();
    if (!check_value(inner, token_of(inner), depth)) return false;
  }
  return true;
}

/// `key` points just past its opening quote.
std::string_view* field_named(const char* key, Fields& fields) {
  switch (*key) {
    case 'n':
      return starts_with(key, "name\"") ? &fields.name : nullptr;
    case 'p':
      if (starts_with(key, "ph\"")) return &fields.ph;
      return starts_with(key, "pid\"") ? &fields.pid : nullptr;
    case 't':
      if (starts_with(key, "ts\"")) return &fields.ts;
      return starts_with(key, "tid\"") ? &fields.tid : nullptr;
    case 'd':
      return starts_with(key, "dur\"") ? &fields.dur : nullptr;
    case 'c':
      return starts_with(key, "cat\"") ? &fields.cat : nullptr;
    case 'i':
      return starts_with(key, "id\"") ? &fields.id : nullptr;
    default:
      return nullptr;
  }
}

/// The end of the last token before `next`.
const char* end_before(const char* next) {
  while (is_json_space(next[-1])) --next;
  return next;
}

/// The end of what was last consumed, or null if the document is in error.
const char* consumed_end(ondemand::document& document) {
  const char* next = nullptr;
  return document.current_location().get(next) == simdjson::SUCCESS ? end_before(next) : nullptr;
}

bool read_event(ondemand::document& document, ondemand::value& value, EventText& text) {
  const char* const begin = value.raw_json_token().data();
  ondemand::object object;
  if (value.get_object().get(object) != simdjson::SUCCESS) return false;
  for (auto member : object) {
    if (member.error() != simdjson::SUCCESS) return false;
    ondemand::field& field = member.value_unsafe();
    const char* const key = field.key().raw();
    const std::string_view token = token_of(field.value());
    if (!check_value(field.value(), token, 1)) return false;

    if (std::string_view* const slot = field_named(key, text.fields)) {
      *slot = token;
    } else if (starts_with(key, "args\"")) {
      const char* const args_end = token == "{" ? consumed_end(document) : nullptr;
      text.last_arg_end = args_end != nullptr ? end_before(args_end - 1) : nullptr;
    }
  }
  const char* const end = consumed_end(document);
  if (end == nullptr) return false;
  text.whole = {begin, end};
  return true;
}

std::uint16_t args_tail(const EventText& text) {
  if (text.last_arg_end == nullptr) return 0;
  const std::ptrdiff_t tail = text.whole.data() + text.whole.size() - text.last_arg_end;
  return tail < only_args ? tail : 0;
}

}  // namespace

class EventParser::State {
 public:
  State(SymbolPool& symbols, Method method) : method_(method), interpreter_(symbols) {}

  Method method() const { return method_; }

  bool parse(std::string_view run, const Source& source, std::uint64_t offset, Parsed& out) {
    if (method_ == Method::general || !run.ends_with('}')) {
      return parse_generally(run, source, offset, out);
    }
    for (std::size_t at = 0; at != json_lexer::nowhere;) {
      const std::string_view rest = run.substr(at);
      if (EventText text; skeletons_.match(rest, text)) {
        add(text, Span(source, offset + at, text.whole.size()), out);
        at += text.whole.size();
        ++matched_;
      } else if (++missed_ > misses_allowed + matched_ / matches_for_a_miss) {
        method_ = Method::general;
        return parse_generally(rest, source, offset + at, out);
      } else {
        const std::size_t size = json_lexer::value_end(rest, 0);
        if (size == json_lexer::nowhere || !rest.starts_with('{') ||
            !parse_generally(rest.substr(0, size), source, offset + at, out)) {
          return false;
        }
        at += size;
      }
      if (at == run.size()) return true;
      at = json_lexer::skip_spaces(run, json_lexer::skip_past(run, at, ','));
    }
    return false;
  }

 private:
  /// A miss costs several matches. Text with no recurring shapes is left to the general parser.
  static constexpr std::size_t misses_allowed = 200;
  static constexpr std::size_t matches_for_a_miss = 8;

  bool parse_generally(std::string_view run, const Source& source, std::uint64_t offset,
                       Parsed& out) {
    if (!escapes_are_valid(run)) return false;
    array_.assign("[").append(run).append("]").append(simdjson::SIMDJSON_PADDING, ' ');
    const char* const begin = array_.data() + 1;

    ondemand::document document;
    ondemand::array events;
    if (parser_.iterate(array_.data(), run.size() + 2, array_.size()).get(document) !=
            simdjson::SUCCESS ||
        document.get_array().get(events) != simdjson::SUCCESS) {
      return false;
    }
    const char* end = begin;
    for (auto element : events) {
      if (element.error() != simdjson::SUCCESS) return false;
      EventText text;
      if (!read_event(document, element.value_unsafe(), text)) return false;
      if (method_ == Method::skeletons) skeletons_.learn(text);
      add(text, Span(source, offset + (text.whole.data() - begin), text.whole.size()), out);
      end = text.whole.data() + text.whole.size();
    }
    // The trace's own closing bracket ends the array early.
    return end == begin + run.size();
  }

  void add(const EventText& text, const Span& span, Parsed& out) {
    // In place, since copying fields that were just written stalls the processor.
    Event& event = out.events.emplace_back();
    event.source = span;
    event.args_tail = args_tail(text);
    if (std::optional<Flaw> flaw = interpreter_.interpret(text.fields, event)) {
      out.events.pop_back();
      flaw->offset = span.offset();
      out.flaws.push_back(*flaw);
      return;
    }
    // What metadata says decides what all other events mean, so it is not left to the span.
    if (event.phase == phase::metadata) {
      const std::string_view args = find_json_member(text.whole, "args");
      if (args.starts_with('{')) event.extra_args = interpreter_.intern(args);
    }
  }

  Method method_;
  Skeletons skeletons_;
  std::size_t matched_ = 0;
  std::size_t missed_ = 0;
  ondemand::parser parser_;
  std::string array_;
  Interpreter interpreter_;
};

EventParser::EventParser(SymbolPool& symbols, Method method)
    : state_(std::make_unique<State>(symbols, method)) {}

EventParser::~EventParser() = default;

bool EventParser::uses_skeletons() const {
  return state_->method() == Method::skeletons;
}

bool EventParser::parse(std::string_view run, const Source& source, std::uint64_t offset,
                        Parsed& out) {
  const std::size_t event_count = out.events.size();
  const std::size_t flaw_count = out.flaws.size();
  if (state_->parse(run, source, offset, out)) return true;
  out.events.resize(event_count);
  out.flaws.resize(flaw_count);
  return false;
}

}  // namespace tracemill::trace
