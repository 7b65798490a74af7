// Finding columns by name, and rows by their cells. The batches of one stream can differ in their
// columns, as when each rank's CSV file has its own header, so positions hold for one batch only.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "stages/generic/mistakes.hpp"

namespace tracemill::generic {

using Positions = std::vector<std::size_t>;

/// Where a stage makes more rows than it was given, it emits about this many cells at a time.
constexpr std::size_t cells_per_batch = std::size_t{1} << 16;

/// Throws a Mistake with the nearest name, or with all of them.
std::size_t require_column(const Columns& columns, std::string_view name);

/// The positions of those of `names` that exist. The others are mistakes in `option`.
Positions require_columns(const Columns& columns, std::span<const std::string> names,
                          std::string_view option, const Mistakes& mistakes);

/// Adds a mistake for each name that an earlier column has too.
void require_distinct(const Columns& columns, std::string_view option, const Mistakes& mistakes);

/// Where each of `wanted` lies in `columns`, if anywhere.
std::vector<std::optional<std::size_t>> locate(const Columns& wanted, const Columns& columns);

/// Appends the columns that `all` lacks. One that it has with another kind becomes of any kind.
void merge_columns(Columns& all, const Columns& more);

/// Replaces `key` by bytes that are the same for rows with equal cells at `positions`.
void make_key(std::string& key, const Rows& rows, std::size_t row, const Positions& positions);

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
