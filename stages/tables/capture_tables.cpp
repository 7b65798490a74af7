#include "stages/tables/capture_tables.hpp"

#include "tracemill/ascend/capture.hpp"

namespace tracemill {

CsvSpec export_spec(const Capture& capture, std::vector<CsvColumn> columns,
                    std::string_view device_column) {
  CsvSpec spec{.columns = std::move(columns)};
  if (info_of(capture).shares_export) spec.selection = {device_column, capture.device};
  return spec;
}

CsvOutput result_table(const Context& context, std::string_view name, std::string header) {
  return {context, CsvOutput::Folder::capture,
          std::string(results_folder) + '/' + std::string(name), std::move(header)};
}

}  // namespace tracemill
