#include <fmt/core.h>

#include "tracemill/testing.hpp"

namespace tracemill {

std::string StageResult::table() const {
  std::string text;
  const auto add_line = [&text](std::size_t width, const auto& cell) {
    for (std::size_t column = 0; column < width; ++column)
      text += (column > 0 ? "," : "") + cell(column);
    text += '\n';
  };
  for (const Rows& rows : batches) {
    const Columns& columns = rows.columns();
    if (text.empty())
      add_line(columns.size(), [&](std::size_t column) { return columns[column].name; });
    for (std::size_t row = 0; row < rows.size(); ++row) {
      add_line(columns.size(),
               [&](std::size_t column) { return rows.cell(row, column).to_string(); });
    }
  }
  return text;
}

std::string StageResult::problem_lines() const {
  std::string text;
  for (const Problem& problem : problems) {
    text += fmt::format("{} {}: {}\n", problem.severity == Severity::damage ? "damage" : "note",
                        problem.code, problem.to_string());
  }
  return text;
}

void StageResult::require_type(const Rows& rows, const RecordType& type) {
  if (rows.type() == nullptr || rows.type()->name != type.name) {
    throw std::invalid_argument(fmt::format("the stage did not emit {} records", type.name));
  }
}

}  // namespace tracemill
