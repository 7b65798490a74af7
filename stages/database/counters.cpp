#include "stages/database/counters.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string_view>

#include "tracemill/csv_reader.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::database {
namespace {

/// Real databases have about 30. Each costs memory for every kernel.
constexpr std::size_t most_counters = 256;

// No cell's value is either of these.
constexpr double no_row = std::numeric_limits<double>::quiet_NaN();
constexpr double null_value = std::numeric_limits<double>::infinity();

/// To 3 places, without the zeros of a whole number.
char* write_counter(char* out, double value) {
  constexpr double exact_limit = 1e12;
  constexpr double nearly_half = 0.499;
  if (std::abs(value) > exact_limit) return write_real(out, value);
  const double scaled = value * 1000;
  auto thousandths = static_cast<std::int64_t>(scaled + std::copysign(0.5, scaled));
  if (std::abs(scaled - static_cast<double>(thousandths)) > nearly_half) {
    thousandths = std::llround(round_to(value, 3) * 1000);
  }
  return thousandths % 1000 == 0 ? write_integer(out, thousandths / 1000)
                                 : write_microseconds(out, thousandths);
}

}  // namespace

Counters::Counters(Tables& tables, std::vector<std::string> only) : only_(std::move(only)) {
  // Rows come counter by counter.
  std::optional<std::int64_t> latest_name;
  std::size_t column = no_column;
  const auto take = [&](Cell task, Cell name, Cell value) {
    if (const std::int64_t id = name.integer(); id != latest_name) {
      column = column_named(tables.string(name));
      latest_name = id;
    }
    if (column == no_column) return;
    add(task.integer(), column, value.real_or_none().value_or(null_value));
  };
  constexpr std::string_view table = "TASK_PMU_INFO";
  const std::vector<Part> parts =
      only_.empty()
          ? std::vector<Part>(1)
          : tables.parts_with(table, "name", [this](Symbol name) { return is_wanted(name); });
  for (const Part& part : parts) tables.scan(table, {"globalTaskId", "name", "value"}, take, part);
  claims_.resize(runs_);
  repeats_ = {};
}

bool Counters::is_wanted(Symbol name) const {
  return only_.empty() || std::ranges::count(only_, name.view()) > 0;
}

std::size_t Counters::column_named(Symbol name) {
  if (const auto known = column_by_name_.find(name); known != column_by_name_.end()) {
    return known->second;
  }
  const std::string_view stored = name.view();
  // A vector core has neither of these pipes.
  if (stored.starts_with("aiv_mac_") || stored.starts_with("aiv_mte1_")) return no_column;
  if (stored == not_available || !is_wanted(name)) return no_column;
  if (columns_.size() == most_counters) throw BadRow("its counter is beyond the limit of 256");

  Column column{std::string(stored), stored.ends_with("_time")};
  if (stored == "aic_total_time" || stored == "total_time") column.name = "aicore_time";
  if (stored == "aiv_total_time") column.name = "aiv_time";
  if (column.is_time) column.name += "(us)";
  if (stored.ends_with("cube_fops")) cube_fops_ = columns_.size();
  if (stored.ends_with("vector_fops")) vector_fops_ = columns_.size();
  column.values.assign(runs_, no_row);
  columns_.push_back(std::move(column));
  return column_by_name_[name] = columns_.size() - 1;
}

std::size_t Counters::first_run_of(std::int64_t task) {
  if (const auto* const known = first_runs_.find(task)) return *known;
  first_runs_.add(task, runs_);
  return runs_++;
}

void Counters::add(std::int64_t task, std::size_t column, double value) {
  std::vector<double>& values = columns_[column].values;
  std::size_t run = first_run_of(task);
  if (run < values.size() && !std::isnan(values[run])) {
    const std::size_t repeat = ++repeats_[{run, column}];
    const auto [entry, is_new] = later_runs_.try_emplace({run, repeat}, runs_);
    if (is_new) ++runs_;
    run = entry->second;
  }
  if (run >= values.size()) values.resize(run + 1, no_row);
  values[run] = value;
}

std::vector<std::string> Counters::names() const {
  std::vector<std::string> names;
  names.reserve(columns_.size());
  for (const Column& column : columns_) names.push_back(column.name);
  return names;
}

std::optional<std::size_t> Counters::claim(std::int64_t task) {
  const auto* const first = first_runs_.find(task);
  if (first == nullptr) return std::nullopt;
  const std::size_t repeat = claims_[*first]++;
  if (repeat == 0) return *first;
  const auto later = later_runs_.find({*first, repeat});
  return later == later_runs_.end() ? std::nullopt : std::optional(later->second);
}

std::optional<double> Counters::value(std::size_t column, std::optional<std::size_t> run) const {
  if (column == no_column || !run || *run >= columns_[column].values.size()) return std::nullopt;
  const double stored = columns_[column].values[*run];
  if (!std::isfinite(stored)) return std::nullopt;
  return columns_[column].is_time ? stored / 1000 : stored;
}

void Counters::append_cells(std::string& row, std::optional<std::size_t> run) const {
  std::array<char, most_counters*(max_number_length + 1)> cells;
  char* end = cells.data();
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    *end++ = ',';
    const std::optional<double> number = value(column, run);
    end =
        number ? write_counter(end, *number) : end + not_available.copy(end, not_available.size());
  }
  row.append(cells.data(), end - cells.data());
}

std::optional<double> Counters::cube_fops(std::optional<std::size_t> run) const {
  return value(cube_fops_, run);
}

std::optional<double> Counters::vector_fops(std::optional<std::size_t> run) const {
  return value(vector_fops_, run);
}

}  // namespace tracemill::database
