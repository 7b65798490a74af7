// A stage that shows what the CSV reader makes of a table with the columns Name and Time(us).
#pragma once

#include <string>
#include <vector>

namespace tracemill::test {

struct CsvReading {
  /// The header and the rows that were kept, as loaded through their spans.
  std::string rows;
  /// The names and times, as "name=nanoseconds|".
  std::string values;
  /// A line for each: "damage CODE xCOUNT line 3: MESSAGE".
  std::string problems;

  bool operator==(const CsvReading&) const = default;
};

struct CsvProbe {
  std::size_t piece_size = std::size_t{1} << 20;
  /// Whether the reader is told of the two columns, or must find the header unaided.
  bool knows_columns = true;
};

CsvReading read_csv(const std::string& file, CsvProbe probe = {});
CsvReading read_csv_files(const std::vector<std::string>& files, CsvProbe probe = {});

}  // namespace tracemill::test
