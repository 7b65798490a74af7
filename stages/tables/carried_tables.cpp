#include <algorithm>
#include <array>
#include <map>
#include <stdexcept>

#include "stages/formats/csv_numbers.hpp"
#include "stages/tables/register.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/tables.hpp"
#include "tracemill/csv_reader.hpp"
#include "tracemill/stage.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

struct CarriedTable {
  std::string_view role;
  std::string_view file;
  /// Names whose standard spelling is known. Any other column is carried as it is.
  std::string_view known_columns;
};

constexpr auto carried_tables = std::to_array<CarriedTable>({
    {role::op_statistic, "op_statistic.csv",
     "OP Type,Core Type,Count,Total Time(us),Min Time(us),Avg Time(us),Max Time(us),Ratio(%)"},
    {role::api_statistic, "api_statistic.csv",
     "Level,API Name,Time(us),Count,Avg(us),Min(us),Max(us),Variance"},
    {role::npu_module_mem, "npu_module_mem.csv",
     "Component,Timestamp(us),Total Reserved(KB),Device"},
    {role::l2_cache, "l2_cache.csv", "Stream Id,Task Id,Hit Rate,Victim Rate,Op Name"},
    {role::static_op_mem, "static_op_mem.csv"},
    {role::hbm, "hbm.csv"},
    {role::nic, "nic.csv"},
    {role::roce, "roce.csv"},
    {role::pcie, "pcie.csv"},
    {role::hccs, "hccs.csv"},
    {role::aicpu, "data_preprocess.csv"},
});

std::vector<CsvColumn> columns_of(const CarriedTable& table) {
  std::vector<CsvColumn> columns = {{device_id_column}};
  if (table.known_columns.empty()) return columns;
  for (const std::string_view name : split(table.known_columns, ',')) columns.push_back({name});
  return columns;
}

std::vector<std::size_t> timestamp_columns(const std::vector<std::string>& header) {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < header.size(); ++column) {
    if (contains(to_lower(header[column]), "timestamp")) columns.push_back(column);
  }
  return columns;
}

std::string copy_rows(CsvRows& rows, const std::vector<std::size_t>& timestamps) {
  std::string text;
  while (rows.next()) {
    for (const std::size_t column : timestamps) {
      if (csv::is_rounded_number(rows.text(column))) rows.timestamp(column, IfRounded::keep_row);
    }
    if (rows.rejected()) continue;
    text += rows.row();
    text += '\n';
  }
  return text;
}

class CarriedTables {
 public:
  explicit CarriedTables(Context& context) : context_(context) {}

  void take(const Batch<CarriedRows>& batch) {
    for (const CarriedRows& supplied : batch) {
      const auto carried = std::ranges::find(carried_tables, supplied.role, &CarriedTable::role);
      if (carried == carried_tables.end()) {
        throw std::invalid_argument("'" + supplied.role + "' is not a table that is carried over");
      }
      if (!context_.capture().files_of(carried->role).empty()) continue;
      auto& [header, output] =
          supplied_
              .try_emplace(carried->role, supplied.header,
                           result_table(context_, carried->file, supplied.header))
              .first->second;
      if (header != supplied.header) {
        throw std::invalid_argument("was given '" + supplied.role + "' with two different headers");
      }
      output.write(supplied.rows);
    }
  }

  Routine finish() {
    const Capture& capture = context_.capture();
    for (const CarriedTable& carried : carried_tables) {
      CsvTable table(context_, capture.files_of(carried.role),
                     export_spec(capture, columns_of(carried)));
      CsvOutput output = result_table(context_, carried.file, table.header_row());
      const std::vector<std::size_t> timestamps = timestamp_columns(table.header());
      Routine copying = table.read([&](CsvRows& rows) { return copy_rows(rows, timestamps); },
                                   [&](const std::string& rows) { output.write(rows); });
      co_yield copying;
    }
  }

 private:
  Context& context_;
  std::map<std::string_view, std::pair<std::string, CsvOutput>> supplied_;  // with their headers
};

}  // namespace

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

RecordType CarriedRows::describe() {
  return Describe<CarriedRows>("carried_rows")
      .column("role", &CarriedRows::role, "which table, such as api_statistic")
      .column("header", &CarriedRows::header, "as CSV")
      .column("rows", &CarriedRows::rows, "as CSV");
}

void register_carried_tables(Registry& registry) {
  registry
      .add<CarriedTables>(
          "carried_tables", Scope::capture,
          "Carries msprof's op_statistic, api_statistic, npu_module_mem, l2_cache, static_op_mem, "
          "hbm, nic, roce, pcie, hccs and aicpu tables over, with their slices joined.")
      .input("tables", &CarriedTables::take,
             "the same tables from other readers; a file of the capture takes precedence",
             Need::optional)
      .only_if(lacks<Supply::results>);
}

}  // namespace tracemill
