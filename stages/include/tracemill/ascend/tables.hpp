// The tables that an Ascend capture holds, and those that are written for it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tracemill/csv_reader.hpp"
#include "tracemill/csv_writer.hpp"
#include "tracemill/record.hpp"

namespace tracemill {

constexpr std::string_view device_id_column = "Device_id";

/// For a table of msprof's export. Where several devices share that, it selects the capture's rows.
CsvSpec export_spec(const Capture& capture, std::vector<CsvColumn> columns,
                    std::string_view device_column = device_id_column);

/// A file in the capture's ASCEND_PROFILER_OUTPUT.
CsvOutput result_table(const Context& context, std::string_view name, std::string header);

/// Rows of a table that carried_tables writes, from a reader that has no such file to carry.
struct CarriedRows {
  std::string role;    // which table, such as role::api_statistic
  std::string header;  // a row of CSV without a line end; the same in all of the table's records
  std::string rows;    // any number of whole rows, as CsvWriter writes them

  static RecordType describe();
};

}  // namespace tracemill
