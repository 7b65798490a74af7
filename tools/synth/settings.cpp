#include "tools/synth/settings.hpp"

#include <algorithm>
#include <set>

namespace tracemill::synth {
namespace {

constexpr double longest_delay = 100'000;

std::vector<std::string_view> split_at_commas(std::string_view text) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    parts.push_back(text.substr(0, text.find(',')));
    text.remove_prefix(std::min(text.size(), parts.back().size() + 1));
  }
  return parts;
}

}  // namespace

std::vector<int> parse_list(std::string_view key, std::string_view text, int least, int most) {
  std::set<int> values;
  for (const std::string_view range : split_at_commas(text)) {
    const std::size_t dash = range.find('-', 1);
    const int first = parse_number(key, range.substr(0, dash), least, most);
    const int last = dash == std::string_view::npos
                         ? first
                         : parse_number(key, range.substr(dash + 1), first, most);
    for (int value = first; value <= last; ++value) values.insert(value);
  }
  if (values.empty()) throw UsageError(fmt::format("{} has no value", key));
  return {values.begin(), values.end()};
}

Settings::Settings(std::string_view text) {
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos) return;
  std::string* value = nullptr;
  for (const std::string_view part : split_at_commas(text.substr(colon + 1))) {
    if (const std::size_t equals = part.find('='); equals != std::string_view::npos) {
      const auto [entry, added] = values_.emplace(part.substr(0, equals), part.substr(equals + 1));
      if (!added) throw UsageError(fmt::format("{} is given twice", entry->first));
      value = &entry->second;
    } else if (value != nullptr) {
      value->append(",").append(part);
    } else {
      throw UsageError(fmt::format("expected key=value, not '{}'", part));
    }
  }
}

std::optional<std::string> Settings::take(const std::string& key) {
  known_.push_back(key);
  auto entry = values_.extract(key);
  return entry ? std::optional(std::move(entry.mapped())) : std::nullopt;
}

Nanoseconds Settings::take_delay(const std::string& key, double fallback, Nanoseconds unit) {
  return scaled(unit, take_number(key, fallback, 0.0, longest_delay));
}

void Settings::reject_the_rest() const {
  if (values_.empty()) return;
  throw UsageError(
      fmt::format("unknown key '{}'; this kind takes {}", values_.begin()->first,
                  known_.empty() ? "none" : fmt::format("{}", fmt::join(known_, ", "))));
}

}  // namespace tracemill::synth
