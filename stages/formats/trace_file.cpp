#include "stages/formats/trace_file.hpp"

#include <mutex>

#include <fmt/core.h>

#include "stages/formats/json_text.hpp"
#include "stages/formats/source_window.hpp"
#include "stages/formats/trace_scanner.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::trace {
namespace {

/// How much simdjson gets at a time: with its index, this stays in the processor's cache.
constexpr std::size_t run_size = 128 << 10;
/// Holds most events, and the gap between any two.
constexpr std::size_t glance_size = 4 << 10;
/// Errs on the low side, so that a piece's vector of events seldom has to grow.
constexpr std::size_t typical_event_size = 128;

/// The offset of the first byte from `offset` on that `skip` refuses, or the file's size.
template <class Predicate>
std::uint64_t skip_while(SourceWindow& window, std::uint64_t offset, Predicate skip) {
  for (std::string_view text; !(text = window.view(offset, glance_size)).empty();) {
    const auto stop = std::ranges::find_if_not(text, skip);
    offset += stop - text.begin();
    if (stop != text.end()) break;
  }
  return offset;
}

/// The first boundary after `from`, looking not much further than `until`.
std::optional<std::uint64_t> next_boundary(SourceWindow& window, std::uint64_t from,
                                           std::uint64_t until) {
  for (; from < until; from += glance_size) {
    if (const auto found = first_boundary(window.view(from, 2 * glance_size))) return from + *found;
  }
  return std::nullopt;
}

std::optional<std::uint64_t> find_wrapped_array(SourceWindow& window, std::uint64_t from) {
  constexpr std::string_view key = "\"traceEvents\"";
  for (std::string_view text; !(text = window.view(from, run_size)).empty();) {
    const std::size_t found = text.find(key);
    if (found == std::string_view::npos) {
      from += run_size - key.size();
      continue;
    }
    from = skip_while(window, from + found + key.size(),
                      [](char c) { return c == ':' || is_json_space(c); });
    if (window.view(from, 1) == "[") return from + 1;
  }
  return std::nullopt;
}

}  // namespace

/// Passes parsers and buffers from one piece to the next, with the shapes and names they have met.
class File::Toolbox {
 public:
  struct Tools {
    Tools(const Source& source, SymbolPool& symbols)
        : window(source, 2 * glance_size), parser(symbols) {}

    SourceWindow window;
    EventParser parser;
  };

  Toolbox(const Source& source, SymbolPool& symbols) : source_(&source), symbols_(&symbols) {}

  std::unique_ptr<Tools> take() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return std::make_unique<Tools>(*source_, *symbols_);
    std::unique_ptr<Tools> tools = std::move(idle_.back());
    idle_.pop_back();
    return tools;
  }

  void give_back(std::unique_ptr<Tools> tools) {
    const std::lock_guard lock(mutex_);
    if (tools->parser.uses_skeletons()) idle_.push_back(std::move(tools));
  }

 private:
  const Source* source_;
  SymbolPool* symbols_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Tools>> idle_;
};

/// Reads one piece: in long runs while the text is valid, and otherwise event by event.
class File::Walk {
 public:
  Walk(const File& file, Toolbox::Tools& tools, std::uint64_t position, std::uint64_t until)
      : file_(&file), until_(until), window_(tools.window), parser_(tools.parser) {
    piece_.begin = piece_.end = position;
    if (position < until) piece_.events.reserve((until - position) / typical_event_size);
  }

  Piece run() && {
    while (piece_.ending == Piece::Ending::none && piece_.end <= until_) {
      const std::uint64_t at =
          skip_while(window_, piece_.end, [](char c) { return c == ',' || is_json_space(c); });
      const std::string_view next = window_.view(at, 1);
      if (next.empty()) {
        piece_.ending = Piece::Ending::cut_short;
      } else if (next == "]") {
        close_array(at);
      } else if (next != "{") {
        skip_damage(at, "it is not a JSON object");
      } else if (!read_run(at)) {
        read_event(at);
      }
    }
    return std::move(piece_);
  }

 private:
  bool read_run(std::uint64_t at) {
    if (at < careful_until_ || at >= until_) return false;
    const std::string_view text = window_.view(at, std::min<std::uint64_t>(run_size, until_ - at));
    const std::optional<std::size_t> size = last_boundary(text);
    if (!size) return false;
    if (!parser_.parse(text.substr(0, *size), *file_->source_, at, piece_)) {
      careful_until_ = at + *size;
      return false;
    }
    piece_.end = at + *size;
    return true;
  }

  void read_event(std::uint64_t at) {
    const Extent extent = measure(at);
    if (extent.verdict == Extent::closed) {
      const std::string_view text = window_.view(at, extent.size);
      if (parser_.parse(text, *file_->source_, at, piece_) || read_repaired(text, at)) {
        piece_.end = at + extent.size;
        return;
      }
    } else if (extent.verdict == Extent::open && !next_boundary(window_, at, size())) {
      piece_.ending = Piece::Ending::cut_short;
      return;
    }
    skip_damage(at, "it is not valid JSON");
  }

  Extent measure(std::uint64_t at) {
    for (std::size_t wanted = glance_size;; wanted = std::min(4 * wanted, max_event_size)) {
      const Extent extent = measure_object(window_.view(at, wanted));
      if (extent.verdict == Extent::too_deep) {
        refuse(at, fmt::format("an event is nested past the limit of {} levels", max_nesting));
      }
      if (extent.verdict != Extent::open || at + wanted >= size()) return extent;
      if (wanted == max_event_size) {
        // An event that runs into a stretch of zeros was overwritten, and is not really that long.
        if (window_.view(at + wanted, 1).front() == '\0') return {Extent::broken};
        refuse(at, "an event is longer than the limit of " + counted(max_event_size, "byte"));
      }
    }
  }

  [[noreturn]] void refuse(std::uint64_t at, const std::string& why) const {
    throw InputError({.file = file_->source_->name(), .byte = at}, why);
  }

  bool read_repaired(std::string_view original, std::uint64_t at) {
    std::string text(original);
    const Repairs repairs = repair_object(text);
    if (repairs.characters + repairs.numbers == 0 || text.size() > max_event_size) return false;

    const std::size_t flaw_count = piece_.flaws.size();
    if (!parser_.parse(text, *file_->source_, at, piece_)) return false;
    if (piece_.flaws.size() > flaw_count) return true;

    piece_.events.back().source = file_->store_(text);
    if (repairs.characters > 0) {
      piece_.flaws.push_back({Flaw::replaced_characters, at, {}, repairs.characters});
    }
    if (repairs.numbers > 0) {
      piece_.flaws.push_back({Flaw::replaced_numbers, at, {}, repairs.numbers});
    }
    return true;
  }

  /// Goes on with the next event that can be found.
  void skip_damage(std::uint64_t at, std::string_view reason) {
    piece_.flaws.push_back({.offset = at, .reason = reason});
    const std::optional<std::uint64_t> boundary = next_boundary(window_, at, size());
    if (const auto start = next_event_start(at + 1, boundary.value_or(size()))) {
      piece_.end = *start;
    } else if (boundary) {
      piece_.end = *boundary;
    } else {
      end_file();
    }
  }

  /// The damage may have taken the closing brace that a boundary needs, so this looks for a
  /// whole object with a phase.
  std::optional<std::uint64_t> next_event_start(std::uint64_t from, std::uint64_t until) {
    for (; from < until; ++from) {
      from = skip_while(window_, from, [](char c) { return c != '{'; });
      if (from >= until) break;
      const std::string_view text = window_.view(from, glance_size);
      const Extent extent = measure_object(text);
      if (!find_json_member(text.substr(0, extent.size), "ph").empty()) return from;
    }
    return std::nullopt;
  }

  void close_array(std::uint64_t at) {
    const std::uint64_t after = skip_while(window_, at + 1, is_json_space);
    if (file_->wrapped_ || after == size()) {
      end_file();
    } else {
      piece_.end = after;
      piece_.ending = Piece::Ending::trailing_text;
    }
  }

  void end_file() {
    const std::uint64_t tail = size() - std::min<std::uint64_t>(size(), glance_size);
    const std::uint64_t from = std::max(tail, piece_.end);
    const bool closed =
        trim(window_.view(from, glance_size)).ends_with(file_->wrapped_ ? '}' : ']');
    piece_.ending = closed ? Piece::Ending::complete : Piece::Ending::cut_short;
  }

  std::uint64_t size() const { return file_->source_->size(); }

  const File* file_;
  std::uint64_t until_;
  std::uint64_t careful_until_ = 0;  // the end of the last run that failed
  SourceWindow& window_;
  EventParser& parser_;
  Piece piece_;
};

File::File(const Source& source, SymbolPool& symbols, Store store)
    : source_(&source),
      toolbox_(std::make_shared<Toolbox>(source, symbols)),
      store_(std::move(store)) {
  SourceWindow window(source, glance_size);
  const bool marked = window.view(0, utf8_byte_order_mark.size()) == utf8_byte_order_mark;
  const std::uint64_t at =
      skip_while(window, marked ? utf8_byte_order_mark.size() : 0, is_json_space);
  wrapped_ = window.view(at, 1) == "{";
  if (wrapped_) {
    first_position_ = find_wrapped_array(window, at);
  } else if (window.view(at, 1) == "[") {
    first_position_ = at + 1;
  }
}

Piece File::read(std::uint64_t position, std::uint64_t until) const {
  std::unique_ptr<Toolbox::Tools> tools = toolbox_->take();
  Piece piece = Walk(*this, *tools, position, until).run();
  toolbox_->give_back(std::move(tools));
  return piece;
}

std::optional<Piece> File::guess_and_read(std::uint64_t from, std::uint64_t until) const {
  try {
    SourceWindow window(*source_, glance_size);
    const std::optional<std::uint64_t> guess =
        from == first_position_ ? from : next_boundary(window, from, until);
    if (!guess || *guess > until) return std::nullopt;
    return read(*guess, until);
  } catch (const InputError&) {
    return std::nullopt;  // If it was not just a bad guess, reading from the true position throws.
  }
}

}  // namespace tracemill::trace
