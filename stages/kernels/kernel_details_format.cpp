#include "stages/kernels/kernel_details_format.hpp"

#include <algorithm>
#include <array>

#include "stages/formats/csv_numbers.hpp"
#include "stages/formats/csv_standard.hpp"
#include "stages/kernels/op_summary_columns.hpp"
#include "stages/tables/capture_tables.hpp"
#include "tracemill/csv_writer.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

struct RecordColumn {
  CsvColumn column;
  Symbol Kernel::*text = nullptr;
  Nanoseconds Kernel::*time = nullptr;
};

constexpr auto record_columns = std::to_array<RecordColumn>({
    {.column = op_summary::name, .text = &Kernel::name},
    {.column = op_summary::type, .text = &Kernel::type},
    {.column = op_summary::core, .text = &Kernel::core},
    {.column = op_summary::start, .time = &Kernel::start},
    {.column = op_summary::duration, .time = &Kernel::duration},
    {.column = op_summary::wait, .time = &Kernel::wait},
});

bool is_dropped(std::string_view column, bool is_level0) {
  return column == device_id_column ||
         (is_level0 && std::ranges::count(op_summary::level1_columns, column) > 0);
}

}  // namespace

KernelDetailsFormat::KernelDetailsFormat(Symbol source_header, bool is_level0)
    : source_header_(source_header) {
  if (source_header.empty()) {
    for (const RecordColumn& known : record_columns) add_column(known.column.name, is_level0);
  }
  for (std::string_view rest = source_header.view(); !rest.empty();) {
    const std::string_view cell = csv::first_cell(rest);
    add_column(cell, is_level0);
    rest.remove_prefix(std::min(cell.size() + 1, rest.size()));
  }
  while (!treatments_.empty() && treatments_.back().is_copy()) treatments_.pop_back();
  if (header_.ends_with(',')) header_.pop_back();
  blank_row_.pop_back();
}

void KernelDetailsFormat::add_column(std::string_view cell, bool is_level0) {
  Treatment treatment{.dropped = is_dropped(cell, is_level0)};
  for (const RecordColumn& known : record_columns) {
    if (known.column.name != cell) continue;
    treatment = {.text = known.text, .time = known.time};
    cell = known.column.alias;
  }
  treatments_.push_back(treatment);
  blank_row_.append(not_available).push_back(',');
  if (!treatment.dropped) header_.append(cell).push_back(',');
}

void KernelDetailsFormat::Writer::append(std::string& out, const Kernel& kernel,
                                         Symbol launch_name) {
  const bool has_row = !kernel.row.empty() && kernel.header == format_.source_header_;
  const std::string_view row = has_row ? read_(kernel.row) : format_.blank_row_;
  const std::size_t size_before = out.size();
  std::size_t copied = 0;  // of the row; unchanged cells are copied in runs
  std::size_t next = 0;
  for (const Treatment& treatment : format_.treatments_) {
    const std::size_t begin = std::min(next, row.size());
    const std::string_view cell = csv::first_cell(row.substr(begin));
    next = begin + cell.size() + 1;

    const bool takes_launch = treatment.text == &Kernel::name && !launch_name.empty();
    const bool is_changed = treatment.dropped || takes_launch ||
                            (treatment.text != nullptr && !says(cell, kernel.*treatment.text)) ||
                            (treatment.time != nullptr && !says(cell, kernel.*treatment.time));
    if (!is_changed) continue;

    out += row.substr(copied, begin - copied);
    copied = std::min(treatment.dropped ? next : next - 1, row.size());
    if (takes_launch) {
      buffer_.assign(launch_name.view()).append("/").append(kernel.name.view());
      append_csv_cell(out, buffer_);
    } else if (treatment.text != nullptr) {
      append_csv_cell(out, (kernel.*treatment.text).view());
    } else if (treatment.time != nullptr) {
      append_microseconds(out, kernel.*treatment.time);
    } else if (next > row.size() && out.size() > size_before) {
      out.pop_back();  // the comma before a dropped last cell
    }
  }
  out += row.substr(copied);
}

bool KernelDetailsFormat::Writer::says(std::string_view cell, Symbol text) {
  if (text == cell) return true;
  return cell.empty() ? text == not_available : text == csv::cell_text(cell, buffer_);
}

bool KernelDetailsFormat::Writer::says(std::string_view cell, Nanoseconds time) {
  // 0 is what the reader makes of a cell that holds no usable time.
  const std::string_view text = trim(cell);
  const std::optional<Nanoseconds> written = parse_microseconds(text);
  return written == time || (time == 0 && (!written || csv::is_rounded_number(text)));
}

}  // namespace tracemill
