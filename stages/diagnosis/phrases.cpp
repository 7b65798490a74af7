#include "stages/diagnosis/phrases.hpp"

#include <fmt/core.h>

#include "tracemill/numbers.hpp"

namespace tracemill::diagnosis {

std::string name_ranks(std::span<const int> numbers) {
  constexpr std::size_t longest_list = 60;
  const std::string list = as_ranges(numbers);
  if (list.size() <= longest_list) return (numbers.size() == 1 ? "rank " : "ranks ") + list;
  return fmt::format("{} ranks ({},...)", numbers.size(),
                     list.substr(0, list.rfind(',', longest_list)));
}

std::string milliseconds(double ms) {
  const int places = ms >= 100 ? 0 : ms >= 10 ? 1 : 2;
  return fmt::format("{:.{}f} ms", ms, places);
}

std::string capitalized(std::string text) {
  if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') text[0] += 'A' - 'a';
  return text;
}

}  // namespace tracemill::diagnosis
