#include "tracemill/ascend/kernel_counters.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "stages/formats/csv_standard.hpp"
#include "stages/kernels/op_summary_columns.hpp"
#include "tracemill/csv_writer.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

/// Every known column by its counter_name, with its index if it is a counter.
const std::map<std::string, std::optional<std::size_t>>& known_names() {
  static const auto all = [] {
    std::map<std::string, std::optional<std::size_t>> names;
    for (const CsvColumn& column : op_summary::known_columns()) names[counter_name(column.name)];
    std::size_t index = 0;
    for (const CsvColumn& column : op_summary::counter_columns()) {
      names[counter_name(column.name)] = index++;
    }
    return names;
  }();
  return all;
}

}  // namespace

std::string counter_name(std::string_view profiler_name) {
  std::string name;
  for (const char c : to_lower(profiler_name)) {
    const bool follows_word = !name.empty() && name.back() != '_';
    if ((c >= 'a' && c <= 'z') || is_digit(c)) {
      name += c;
    } else if (follows_word) {
      name += '_';
    }
    if (c == '%') name += "pct";
  }
  if (name.ends_with('_')) name.pop_back();
  return name;
}

KernelCounter::KernelCounter(std::string_view name) : name_(counter_name(name)) {
  const auto known = known_names().find(name_);
  if (known != known_names().end()) listed_ = known->second;
}

void KernelCounters::learn(Symbol header) {
  if (header == header_ && !listed_columns_.empty()) return;
  header_ = header;
  names_.clear();
  unlisted_columns_.clear();
  listed_columns_.assign(op_summary::counter_columns().size(), absent_column);
  std::vector<std::string_view> cells;
  csv::split_cells(header.view(), cells);
  for (std::size_t column = 0; column < cells.size(); ++column) {
    const auto known = known_names().find(names_.emplace_back(counter_name(cells[column])));
    if (known == known_names().end()) {
      unlisted_columns_.push_back(column);
    } else if (known->second) {
      listed_columns_[*known->second] = column;
    }
  }
}

std::string_view KernelCounters::row(const Kernel& kernel) {
  split_row_ = {};  // the buffer under its cells may move
  return kernel.row.empty() ? std::string_view() : read_(kernel.row);
}

std::string_view KernelCounters::cell(const Kernel& kernel, std::size_t column) {
  if (kernel.row.empty() || column >= names_.size()) return {};
  if (kernel.row.source() != split_row_.source() || kernel.row.offset() != split_row_.offset()) {
    csv::split_cells(row(kernel), cells_);
    split_row_ = kernel.row;
  }
  return column < cells_.size() ? trim(cells_[column]) : std::string_view();
}

std::string_view KernelCounters::text(const Kernel& kernel, const KernelCounter& counter) {
  learn(kernel.header);
  const std::size_t column =
      counter.listed_
          ? listed_columns_[*counter.listed_]
          : static_cast<std::size_t>(std::ranges::find(names_, counter.name_) - names_.begin());
  return cell(kernel, column);
}

std::optional<double> KernelCounters::read(const Kernel& kernel, const KernelCounter& counter) {
  const std::string_view number = text(kernel, counter);
  return number.empty() ? std::nullopt : parse_real(number);
}

std::string KernelCounters::unlisted(const Kernel& kernel) {
  learn(kernel.header);
  std::string list;
  for (const std::size_t column : unlisted_columns_) {
    const std::string_view text = cell(kernel, column);
    if (!parse_real(text)) continue;
    if (!list.empty()) list += ';';
    list.append(names_[column]).append("=").append(text);
  }
  return list;
}

KernelCounterWriter::KernelCounterWriter(SpanStore& store, SymbolPool& symbols,
                                         const std::vector<std::string>& names)
    : store_(&store), width_(names.size()) {
  CsvWriter writer(row_);
  for (const std::string& name : names) writer.text(name);
  header_ = symbols.intern(row_);
}

void KernelCounterWriter::add(std::vector<Kernel>& kernels, std::span<const Value> values) {
  if (kernels.empty() || values.size() != width_) {
    throw std::logic_error("counters need a kernel, and a value for each name");
  }
  row_.clear();
  CsvWriter writer(row_);
  for (const Value& value : values) {
    value.is_null() ? writer.raw(not_available) : writer.value(value);
  }
  kernels.back().header = header_;
  texts_.add(kernels.size() - 1, row_);
}

}  // namespace tracemill
