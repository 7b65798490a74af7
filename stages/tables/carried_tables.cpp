#include <algorithm>
#include <array>
#include <map>
#include <stdexcept>

#include "stages/formats/csv_numbers.hpp"
#include "stages/formats/csv_standard.hpp"
#include "stages/tables/register.hpp"
#include "stages/timeline/framework.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/tables.hpp"
#include "tracemill/csv_reader.hpp"
#include "tracemill/numbers.hpp"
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
    {role::task_time, "task_time.csv"},
    {role::soc_pmu, "soc_pmu.csv"},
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

/// Gives npu_module_mem's total in MB, if the framework does. Any other table passes unchanged.
class Units {
 public:
  Units(const Capture& capture, std::string_view table, std::string_view header) : header_(header) {
    if (table != role::npu_module_mem ||
        !timeline::framework_of(capture).files.has_module_memory_in_megabytes) {
      return;
    }
    std::vector<std::string_view> names;
    csv::split_cells(header, names);
    const auto total = std::ranges::find(names, "Total Reserved(KB)");
    if (total == names.end()) return;
    column_ = total - names.begin();
    header_.replace(total->data() - header.data(), total->size(), "Total Reserved(MB)");
  }

  const std::string& header() const { return header_; }

  std::string convert(std::string rows) const {
    if (column_ == absent_column) return rows;
    constexpr double kilobytes_per_megabyte = 1024;
    std::string converted;
    std::size_t column = 0;
    for (std::string_view left = rows; !left.empty();) {
      std::string_view cell = csv::first_cell(left);
      if (!cell.starts_with('"')) cell = cell.substr(0, cell.find('\n'));
      const std::optional<double> size = column == column_ ? parse_real(trim(cell)) : std::nullopt;
      size ? append_real(converted, *size / kilobytes_per_megabyte) : void(converted += cell);
      const std::string_view separator = left.substr(cell.size(), 1);
      converted += separator;
      column = separator == "\n" ? 0 : column + 1;
      left.remove_prefix(cell.size() + separator.size());
    }
    return converted;
  }

 private:
  std::string header_;
  std::size_t column_ = absent_column;
};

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
      const Units units(context_.capture(), carried->role, supplied.header);
      auto& [header, output] =
          supplied_
              .try_emplace(carried->role, supplied.header,
                           result_table(context_, carried->file, units.header()))
              .first->second;
      if (header != supplied.header) {
        throw std::invalid_argument("was given '" + supplied.role + "' with two different headers");
      }
      output.write(units.convert(supplied.rows));
    }
  }

  Routine finish() {
    const Capture& capture = context_.capture();
    for (const CarriedTable& carried : carried_tables) {
      CsvTable table(context_, capture.files_of(carried.role),
                     export_spec(capture, columns_of(carried)));
      const Units units(capture, carried.role, table.header_row());
      CsvOutput output = result_table(context_, carried.file, units.header());
      const std::vector<std::size_t> timestamps = timestamp_columns(table.header());
      Routine copying =
          table.read([&](CsvRows& rows) { return units.convert(copy_rows(rows, timestamps)); },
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
          "hbm, nic, roce, pcie, hccs and aicpu tables over, with their slices joined; for "
          "torch_npu also task_time and soc_pmu.")
      .input("tables", &CarriedTables::take,
             "the same tables from other readers; a file of the capture takes precedence",
             Need::optional)
      .only_if(lacks<Supply::results>);
}

}  // namespace tracemill
