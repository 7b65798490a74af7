#include <array>

#include "stages/formats/csv_numbers.hpp"
#include "stages/tables/capture_tables.hpp"
#include "stages/tables/register.hpp"
#include "tracemill/ascend/capture.hpp"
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
};

}  // namespace

void register_carried_tables(Registry& registry) {
  registry
      .add<CarriedTables>(
          "carried_tables", Scope::capture,
          "Carries msprof's op_statistic, api_statistic, npu_module_mem, l2_cache, static_op_mem, "
          "hbm, nic, roce, pcie, hccs and aicpu tables over, with their slices joined.")
      .only_if(lacks<Supply::results>);
}

}  // namespace tracemill
