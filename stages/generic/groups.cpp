#include "stages/generic/groups.hpp"

#include <algorithm>
#include <numeric>

#include "stages/generic/values.hpp"

namespace tracemill::generic {

std::size_t Groups::of(const Rows& rows, std::size_t row, const Positions& positions) {
  make_key(key_, rows, row, positions);
  const auto [entry, is_new] = numbers_.try_emplace(key_, cells_.size());
  if (is_new) {
    std::vector<Value>& cells = cells_.emplace_back();
    for (const std::size_t position : positions) cells.push_back(owned(rows.cell(row, position)));
  }
  return entry->second;
}

std::vector<std::size_t> Groups::sorted() const {
  std::vector<std::size_t> groups(size());
  std::iota(groups.begin(), groups.end(), 0);
  std::stable_sort(groups.begin(), groups.end(), [this](std::size_t a, std::size_t b) {
    return std::ranges::lexicographical_compare(
        cells_[a], cells_[b],
        [](const Value& left, const Value& right) { return std::is_lt(compare(left, right)); });
  });
  return groups;
}

}  // namespace tracemill::generic
