#include "stages/raw/dictionaries.hpp"

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include "stages/formats/problems.hpp"
#include "stages/raw/series.hpp"
#include "tracemill/text.hpp"

namespace tracemill::raw {
namespace {

std::optional<std::uint64_t> parse_key(std::string_view text) {
  std::uint64_t key = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, key);
  return error == std::errc() && stop == end ? std::optional(key) : std::nullopt;
}

/// `add` takes a line's key and name, and returns whether the key is one.
template <class Add>
void read_entries(const Context& context, const Layout& layout, bool quietly, Add add) {
  for (const Stretch& stretch : find_stretches(context, layout, quietly)) {
    std::string text = stretch.read(0, stretch.size);
    if (const std::size_t whole = text.rfind('\n') + 1; whole < text.size()) {
      if (!quietly) {
        context.report(cut_record, stretch.place_of(whole),
                       "ends within a line; kept those before it");
      }
      text.resize(whole);
    }
    for (std::string_view line : split(text, '\n')) {
      const auto place = [&, offset = line.data() - text.data()] {
        return stretch.place_of(offset);
      };
      if (line.ends_with('\r')) line.remove_suffix(1);
      if (line.empty()) continue;
      const std::size_t colon = line.find(':');
      std::string name(line.substr(colon + 1));
      if (repair_utf8(name) > 0 && !quietly) context.report(not_utf8, place(), not_utf8_message);
      const bool is_entry = colon != std::string_view::npos &&
                            add(line.substr(0, colon), context.symbols().intern(name));
      if (!is_entry && !quietly) {
        context.report(bad_record, place(), "skipped a line that is not a key, a colon and a name");
      }
    }
  }
}

}  // namespace

Dictionaries::Dictionaries(const Context& context, bool quietly)
    : symbols_(context.symbols()), zero_(symbols_.intern("0")) {
  read_entries(context, layout::hashes, quietly, [this](std::string_view key, Symbol name) {
    const std::optional<std::uint64_t> hash = parse_key(key);
    if (hash) texts_[*hash] = name;
    return hash.has_value();
  });
  read_entries(context, layout::types, quietly, [this](std::string_view key, Symbol name) {
    const std::size_t gap = key.find('_');
    const std::optional<std::uint64_t> level = parse_key(key.substr(0, gap));
    const std::optional<std::uint64_t> type = parse_key(key.substr(gap + 1));
    if (gap == std::string_view::npos || !level || !type) return false;
    types_[{*level, *type}] = name;
    return true;
  });
}

Symbol Dictionaries::text(std::uint64_t hash) const {
  if (const auto found = texts_.find(hash); found != texts_.end()) return found->second;
  return hash == 0 ? zero_ : symbols_.intern(std::to_string(hash));
}

Symbol Dictionaries::type(std::uint16_t level, std::uint64_t type) const {
  const auto found = types_.find(std::pair<std::uint64_t, std::uint64_t>(level, type));
  return found != types_.end() ? found->second : symbols_.intern(std::to_string(type));
}

}  // namespace tracemill::raw
