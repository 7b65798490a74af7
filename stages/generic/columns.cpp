#include "stages/generic/columns.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "stages/generic/values.hpp"
#include "tracemill/text.hpp"

namespace tracemill::generic {

std::size_t require_column(const Columns& columns, std::string_view name) {
  if (const auto position = find_column(columns, name)) return *position;
  std::vector<std::string> names;
  for (const Column& column : columns) names.push_back(column.name);
  std::string hint = suggestion(name, names);
  if (hint.empty()) hint = "; the columns are " + join(names, ", ");
  throw Mistake(fmt::format("there is no column '{}'{}", name, hint));
}

Positions require_columns(const Columns& columns, std::span<const std::string> names,
                          std::string_view option, const Mistakes& mistakes) {
  Positions positions;
  for (const std::string& name : names) {
    mistakes.attempt(option, [&] { positions.push_back(require_column(columns, name)); });
  }
  return positions;
}

void require_distinct(const Columns& columns, std::string_view option, const Mistakes& mistakes) {
  for (std::size_t position = 0; position < columns.size(); ++position) {
    const std::string& name = columns[position].name;
    if (find_column(columns, name) != position) {
      mistakes.add(option, fmt::format("two columns would be called '{}'", name));
    }
  }
}

std::vector<std::optional<std::size_t>> locate(const Columns& wanted, const Columns& columns) {
  std::vector<std::optional<std::size_t>> positions;
  for (const Column& column : wanted) positions.push_back(find_column(columns, column.name));
  return positions;
}

void merge_columns(Columns& all, const Columns& more) {
  for (const Column& column : more) {
    const auto position = find_column(all, column.name);
    if (!position) {
      all.push_back(column);
    } else if (all[*position].kind != column.kind) {
      all[*position].kind = ValueKind::null;
    }
  }
}

void make_key(std::string& key, const Rows& rows, std::size_t row, const Positions& positions) {
  key.clear();
  for (const std::size_t position : positions) append_key(key, rows.cell(row, position));
}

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
