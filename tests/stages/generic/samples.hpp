#pragma once

#include <initializer_list>

#include "stages/generic/register.hpp"
#include "stages/generic/values.hpp"
#include "tests/support/check.hpp"
#include "tracemill/testing.hpp"
#include "tracemill/text.hpp"

namespace tracemill::test {

/// `header` is like "name:text,calls:integer", and a line like "Add,3". An empty cell is null.
inline Rows table_of(std::string_view header, std::initializer_list<std::string_view> lines) {
  Columns columns;
  for (const std::string_view column : split(header, ',')) {
    const auto parts = split(column, ':');
    columns.push_back({std::string(parts.at(0)), generic::parse_kind(parts.at(1)).value()});
  }
  Table table(columns);
  for (const std::string_view line : lines) {
    const auto cells = split(line, ',');
    for (std::size_t column = 0; column < columns.size(); ++column) {
      table.add(generic::cell_as(line.empty() ? "" : cells.at(column), columns[column].kind));
    }
  }
  return table.take();
}

/// A typed record, whose columns are known at validation.
struct Task {
  std::string name;
  Nanoseconds duration = 0;

  static RecordType describe() {
    return Describe<Task>("task").column("name", &Task::name).time("duration_us", &Task::duration);
  }
};

struct GenericTest : StageTest {
  explicit GenericTest(std::string type) : StageTest(register_generic_stages, std::move(type)) {}
};

/// What validation says, or else the problems of the run.
inline std::string complaints(StageTest& test) {
  try {
    return test.run().problem_lines();
  } catch (const std::exception& error) {
    return std::string("invalid: ") + error.what();
  }
}

}  // namespace tracemill::test
