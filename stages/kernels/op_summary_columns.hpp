// The columns of op_summary, and their names in kernel_details.csv.
#pragma once

#include <array>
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

/// Every column whose standard spelling is known.
std::vector<CsvColumn> known_columns();

}  // namespace tracemill::op_summary
