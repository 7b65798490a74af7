#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tracemill {

/// A choice of ranks or steps, written like "0-7,16".
class NumberSet {
 public:
  /// Every number.
  NumberSet() = default;

  /// Empty text means every number.
  static std::optional<NumberSet> parse(std::string_view text);

  bool is_everything() const { return ranges_.empty(); }
  bool contains(std::int64_t number) const;

 private:
  std::vector<std::pair<std::int64_t, std::int64_t>> ranges_;
};

/// "0-7,16" for sorted numbers.
std::string as_ranges(std::span<const int> numbers);

}  // namespace tracemill
