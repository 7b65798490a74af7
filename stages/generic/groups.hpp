#pragma once

#include <span>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "stages/generic/columns.hpp"

namespace tracemill::generic {

/// Numbers the distinct values of some columns from 0, in the order of their first rows.
class Groups {
 public:
  /// The row's group, which is new if it equals size() before the call.
  std::size_t of(const Rows& rows, std::size_t row, const Positions& positions);

  std::size_t size() const { return cells_.size(); }
  std::span<const Value> cells(std::size_t group) const { return cells_[group]; }
  /// Every group, by its cells.
  std::vector<std::size_t> sorted() const;

 private:
  absl::flat_hash_map<std::string, std::size_t> numbers_;
  std::vector<std::vector<Value>> cells_;
  std::string key_;
};

}  // namespace tracemill::generic
