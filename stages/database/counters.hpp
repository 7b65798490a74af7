// TASK_PMU_INFO, which has a row for each kernel and counter, turned into a row for each kernel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "stages/database/tables.hpp"

namespace tracemill::database {

class Counters {
 public:
  /// `only` has the stored names of those to read, or is empty for all.
  Counters(Tables& tables, std::vector<std::string> only);

  /// As op_summary calls them.
  std::vector<std::string> names() const;

  /// The counters of a task's next run: when a graph is replayed, each run has its own.
  std::optional<std::size_t> claim(std::int64_t task);

  // Thread-safe. `run` is from `claim`.

  /// Appends a comma and a cell for each name.
  void append_cells(std::string& row, std::optional<std::size_t> run) const;
  std::optional<double> cube_fops(std::optional<std::size_t> run) const;
  std::optional<double> vector_fops(std::optional<std::size_t> run) const;

 private:
  struct Column {
    std::string name;
    bool is_time = false;
    std::vector<double> values;  // by run
  };
  static constexpr std::size_t no_column = SIZE_MAX;

  bool is_wanted(Symbol name) const;
  std::size_t column_named(Symbol name);
  std::size_t first_run_of(std::int64_t task);
  void add(std::int64_t task, std::size_t column, double value);
  std::optional<double> value(std::size_t column, std::optional<std::size_t> run) const;

  std::vector<std::string> only_;
  std::vector<Column> columns_;
  absl::flat_hash_map<Symbol, std::size_t> column_by_name_;
  std::size_t cube_fops_ = no_column;
  std::size_t vector_fops_ = no_column;

  std::uint32_t runs_ = 0;
  IdMap<std::uint32_t> first_runs_;
  std::vector<std::uint32_t> claims_;  // by first run

  // Only for tasks that ran again. The keys start with a first run.
  absl::flat_hash_map<std::pair<std::size_t, std::size_t>, std::size_t> repeats_;     // by column
  absl::flat_hash_map<std::pair<std::size_t, std::size_t>, std::size_t> later_runs_;  // by repeat
};

}  // namespace tracemill::database
