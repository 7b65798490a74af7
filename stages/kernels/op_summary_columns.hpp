// The columns of op_summary, and their names in kernel_details.csv.
#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "tracemill/csv_reader.hpp"

namespace tracemill::op_summary {

// The alias of each is its name in kernel_details.csv.
constexpr CsvColumn name{"Op Name", "Name", true};
constexpr CsvColumn type{"OP Type", "Type"};
constexpr CsvColumn core{"Task Type", "Accelerator Core"};
constexpr CsvColumn start{"Task Start Time(us)", "Start Time(us)", true};
constexpr CsvColumn duration{"Task Duration(us)", "Duration(us)", true};
constexpr CsvColumn wait{"Task Wait Time(us)", "Wait Time(us)"};

/// These hold nothing at Level0.
constexpr auto level1_columns = std::to_array<std::string_view>(
    {"Mix Block Dim", "Mix Block Num", "HF32 Eligible", "Context ID", "Input Shapes",
     "Input Data Types", "Input Formats", "Output Shapes", "Output Data Types", "Output Formats"});

/// Every column whose standard spelling is known. Stored kernels refer to them by index.
const std::vector<CsvColumn>& known_columns();
/// Those that are hardware counters, but for the two that are fields of Kernel.
std::span<const CsvColumn> counter_columns();

/// A capture has op_summary files or a kernel_details.csv, never both.
std::vector<const InputFile*> files(const Capture& capture);

/// An analysed file may leave a cell empty for N/A.
inline std::string_view label(std::string_view cell) {
  return cell.empty() ? not_available : cell;
}

/// Shapes have a second pair of quotes.
inline std::string_view tensor_list(std::string_view cell) {
  if (cell.starts_with('"')) cell.remove_prefix(1);
  if (cell.ends_with('"')) cell.remove_suffix(1);
  return cell == not_available ? std::string_view() : cell;
}

}  // namespace tracemill::op_summary
