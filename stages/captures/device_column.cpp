#include "stages/captures/device_column.hpp"

#include <algorithm>

#include "stages/captures/file_name.hpp"
#include "stages/formats/csv_header.hpp"
#include "tracemill/discovery.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::captures {

std::optional<int> first_row_device(const InputFile& table) {
  // Holds a header and a row, even with every hardware counter and in UTF-16.
  constexpr std::size_t table_head_bytes = 16 * 1024;
  const CsvSpec spec{.columns = {{.name = "Device_id", .required = true}}};
  csv::Sample sample;
  try {
    sample = csv::take_sample(read_small_text(table, table_head_bytes), spec);
  } catch (const InputError&) {
    return std::nullopt;  // the table's reader will say what is wrong
  }
  const std::vector<std::string> names = csv::standard_names(sample.header, spec);
  const std::size_t column = std::find(names.begin(), names.end(), "Device_id") - names.begin();
  if (column == names.size() || sample.rows.empty() || column >= sample.rows.front().size()) {
    return std::nullopt;
  }
  const auto device = parse_integer(trim(sample.rows.front()[column]));
  if (!device || *device < 0 || *device > max_rank) return std::nullopt;
  return static_cast<int>(*device);
}

}  // namespace tracemill::captures
