#include <algorithm>

#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill {

std::optional<NumberSet> NumberSet::parse(std::string_view text) {
  NumberSet set;
  if (trim(text).empty()) return set;
  for (const std::string_view range : split(text, ',')) {
    const auto ends = split(range, '-');
    const auto first = parse_integer(trim(ends.front()));
    const auto last = parse_integer(trim(ends.back()));
    if (ends.size() > 2 || !first || !last || *first > *last) return std::nullopt;
    set.ranges_.emplace_back(*first, *last);
  }
  return set;
}

bool NumberSet::contains(std::int64_t number) const {
  return is_everything() || std::ranges::any_of(ranges_, [number](const auto& range) {
           return range.first <= number && number <= range.second;
         });
}

std::string as_ranges(std::span<const int> numbers) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] - numbers[last] <= 1) ++last;
    if (!text.empty()) text += ',';
    append_integer(text, numbers[first]);
    if (numbers[last] == numbers[first]) continue;
    text += '-';
    append_integer(text, numbers[last]);
  }
  return text;
}

}  // namespace tracemill
