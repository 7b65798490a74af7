#include "stages/kernels/kernel_details_format.hpp"

#include <algorithm>
#include <array>

#include "stages/formats/csv_standard.hpp"
#include "stages/kernels/op_summary_columns.hpp"
#include "tracemill/ascend/tables.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill {

/// A column, and the one member that holds it.
struct KernelDetailsFormat::Field {
  CsvColumn column;
  Symbol Kernel::*label = nullptr;
  Symbol Kernel::*list = nullptr;
  Nanoseconds Kernel::*time = nullptr;
  std::optional<std::uint32_t> Kernel::*number = nullptr;
  std::optional<double> Kernel::*count = nullptr;
  /// Another name for a column above, and so written only if the source has it.
  bool is_variant = false;
};

namespace {

using DetailsField = KernelDetailsFormat::Field;

constexpr auto details_fields = std::to_array<DetailsField>({
    {.column = {"Model ID"}, .number = &Kernel::model_id},
    {.column = {"Task ID"}, .number = &Kernel::task_id},
    {.column = {"Stream ID"}, .number = &Kernel::stream_id},
    {.column = op_summary::name, .label = &Kernel::name},
    {.column = op_summary::type, .label = &Kernel::type},
    {.column = op_summary::core, .label = &Kernel::core},
    {.column = op_summary::start, .time = &Kernel::start},
    {.column = op_summary::duration, .time = &Kernel::duration},
    {.column = op_summary::wait, .time = &Kernel::wait},
    {.column = {"Block Dim"}, .number = &Kernel::block_dim},
    {.column = {"Input Shapes"}, .list = &Kernel::input_shapes},
    {.column = {"Input Data Types"}, .list = &Kernel::input_types},
    {.column = {"Input Formats"}, .list = &Kernel::input_formats},
    {.column = {"Output Shapes"}, .list = &Kernel::output_shapes},
    {.column = {"Output Data Types"}, .list = &Kernel::output_types},
    {.column = {"Output Formats"}, .list = &Kernel::output_formats},
    {.column = {"cube_fops"}, .count = &Kernel::cube_fops},
    {.column = {"vector_fops"}, .count = &Kernel::vector_fops},
    {.column = {"Block Num"}, .number = &Kernel::block_dim, .is_variant = true},
    {.column = {"aic_cube_fops"}, .count = &Kernel::cube_fops, .is_variant = true},
    {.column = {"aiv_vector_fops"}, .count = &Kernel::vector_fops, .is_variant = true},
});

const DetailsField* field_named(std::string_view name) {
  const auto found = std::ranges::find(details_fields, name,
                                       [](const DetailsField& field) { return field.column.name; });
  return found == details_fields.end() ? nullptr : &*found;
}

/// The renamed columns, the number of blocks, and the inputs and outputs.
bool is_basic(std::string_view column) {
  const DetailsField* const field = field_named(column);
  return field != nullptr && (!field->column.alias.empty() || field->list != nullptr ||
                              field->number == &Kernel::block_dim);
}

bool is_dropped(std::string_view column, const timeline::FileStyle& style, bool is_level0) {
  if (column == device_id_column) return !style.has_device_column;
  if (!is_level0) return false;
  return style.level0_has_only_basics ? !is_basic(column)
                                      : std::ranges::count(op_summary::level1_columns, column) > 0;
}

void append_field(std::string& out, const DetailsField& field, const Kernel& kernel) {
  if (field.label != nullptr)
    return append_csv_cell(out, op_summary::label((kernel.*field.label).view()));
  if (field.time != nullptr) return append_microseconds(out, kernel.*field.time);
  if (field.number != nullptr && kernel.*field.number)
    return append_integer(out, *(kernel.*field.number));
  if (field.count != nullptr && kernel.*field.count)
    return append_real(out, *(kernel.*field.count));
  const std::string list(field.list != nullptr ? (kernel.*field.list).view() : "");
  const bool is_shapes =
      field.list == &Kernel::input_shapes || field.list == &Kernel::output_shapes;
  append_csv_cell(out, op_summary::label(is_shapes && !list.empty() ? '"' + list + '"' : list));
}

}  // namespace

KernelDetailsFormat::KernelDetailsFormat(Symbol source_header, const timeline::FileStyle& style,
                                         bool is_level0) {
  std::vector<std::string_view> source;
  csv::split_cells(source_header.view(), source);
  if (std::ranges::count(source, op_summary::name.name) > 0) {
    whole_header_ = source_header;
  } else {
    for (const Field& field : details_fields) {
      if (field.is_variant || std::ranges::count(source, field.column.name) > 0) continue;
      names_.push_back(field.column.name);
    }
  }
  names_.insert(names_.end(), source.begin(), source.end());

  CsvWriter writer(header_);
  for (const std::string_view name : names_) {
    const bool dropped = is_dropped(name, style, is_level0);
    const Field* const field = dropped ? nullptr : field_named(name);
    treatments_.push_back({dropped, field});
    const bool is_renamed = field != nullptr && !field->column.alias.empty();
    if (!dropped) writer.raw(is_renamed ? field->column.alias : name);
  }
  while (!treatments_.empty() && treatments_.back().is_copy()) treatments_.pop_back();
}

void KernelDetailsFormat::Writer::append(std::string& out, const Kernel& kernel,
                                         Symbol launch_name) {
  const bool fits =
      !kernel.row.empty() && !kernel.header.empty() && kernel.header == format_.whole_header_;
  const std::string_view row = fits ? read_(kernel.row) : rearranged_row(kernel);
  const std::size_t size_before = out.size();
  std::size_t copied = 0;  // of the row; unchanged cells are copied in runs
  std::size_t next = 0;
  for (const auto [dropped, field] : format_.treatments_) {
    const std::size_t begin = std::min(next, row.size());
    const std::string_view cell = csv::first_cell(row.substr(begin));
    next = begin + cell.size() + 1;

    const bool takes_launch =
        field != nullptr && field->label == &Kernel::name && !launch_name.empty();
    if (!dropped && !takes_launch && (field == nullptr || says(cell, *field, kernel))) continue;

    out += row.substr(copied, begin - copied);
    copied = std::min(dropped ? next : next - 1, row.size());
    if (takes_launch) {
      buffer_.assign(launch_name.view()).append("/").append(kernel.name.view());
      append_csv_cell(out, buffer_);
    } else if (field != nullptr) {
      append_field(out, *field, kernel);
    } else if (next > row.size() && out.size() > size_before) {
      out.pop_back();  // the comma before a dropped last cell
    }
  }
  out += row.substr(copied);
}

/// The kernel's cells in the file's order, and for those that it lacks, its field or else N/A.
std::string_view KernelDetailsFormat::Writer::rearranged_row(const Kernel& kernel) {
  if (other_columns_.empty() || kernel.header != other_header_) {
    other_header_ = kernel.header;
    csv::split_cells(other_header_.view(), cells_);
    other_columns_.clear();
    for (const std::string_view name : format_.names_) {
      const auto found = std::ranges::find(cells_, name);
      other_columns_.push_back(found == cells_.end() ? absent_column : found - cells_.begin());
    }
  }
  csv::split_cells(kernel.row.empty() ? "" : read_(kernel.row), cells_);
  row_.clear();
  for (std::size_t column = 0; column < other_columns_.size(); ++column) {
    if (column > 0) row_ += ',';
    const Field* const field =
        column < format_.treatments_.size() ? format_.treatments_[column].field : nullptr;
    if (other_columns_[column] < cells_.size()) {
      row_ += cells_[other_columns_[column]];
    } else if (field != nullptr && (field->time != &Kernel::start || kernel.start != 0)) {
      append_field(row_, *field, kernel);
    } else {
      row_ += not_available;
    }
  }
  return row_;
}

/// Whether the reader would make the field's value of the cell.
bool KernelDetailsFormat::Writer::says(std::string_view cell, const Field& field,
                                       const Kernel& kernel) {
  if (field.label != nullptr) {
    const Symbol label = kernel.*field.label;
    return label == cell || label == op_summary::label(csv::cell_text(cell, buffer_));
  }
  if (field.list != nullptr) {
    const Symbol list = kernel.*field.list;
    return list == cell || list == op_summary::tensor_list(csv::cell_text(cell, buffer_));
  }
  if (field.time != nullptr) {
    const Nanoseconds time = kernel.*field.time;
    const bool is_unknown = time == 0 && field.time == &Kernel::start;
    return is_unknown || parse_microseconds(trim(cell)).value_or(0) == time;
  }
  if (field.count != nullptr) return parse_real(trim(cell)) == kernel.*field.count;
  const std::optional<std::uint32_t> number = kernel.*field.number;
  if (number && parse_integer(cell) == *number) return true;
  const std::optional<double> written = parse_real(trim(cell));
  const bool is_identifier = written && *written >= 0 && *written <= UINT32_MAX;
  return number ? written == *number : !is_identifier;
}

}  // namespace tracemill
