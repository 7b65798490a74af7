// What the device ran: the rows of msprof's op_summary, op_statistic and step_trace tables.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tracemill/capture.hpp"
#include "tracemill/record.hpp"

namespace tracemill {

/// One run of an operator: a row of op_summary, or of an analysed kernel_details.csv.
struct Kernel {
  // These three are "N/A" where the file has no value.
  Symbol name;
  Symbol type;  // MatMulV2
  Symbol core;  // the task type: AI_CORE, AI_CPU, HCCL, ...

  Nanoseconds start = 0;  // 0 if unknown: N/A, or rounded by a spreadsheet
  Nanoseconds duration = 0;
  Nanoseconds wait = 0;  // 0 if unknown

  std::optional<std::int64_t> step;       // as the file states it, or as kernel_steps finds it
  std::optional<std::int32_t> iteration;  // only a 2023 export states it
  std::optional<std::uint32_t> model_id;
  std::optional<std::uint32_t> task_id;
  std::optional<std::uint32_t> stream_id;
  std::optional<std::uint32_t> block_dim;

  // An entry for each tensor, separated by semicolons, as in "32,1024;1024". Empty for N/A.
  Symbol input_shapes;
  Symbol input_types;
  Symbol input_formats;
  Symbol output_shapes;
  Symbol output_types;
  Symbol output_formats;

  std::optional<double> cube_fops;
  std::optional<double> vector_fops;

  /// What has no field, hardware counters above all, and the line that names those cells, both as
  /// CSV; see kernel_counters.hpp. Where a cell repeats a field, the field counts. May be empty.
  Span row;
  Symbol header;

  Nanoseconds end() const { return start + duration; }
  bool is_communication() const { return core == "HCCL" || core == "COMMUNICATION"; }

  static RecordType describe();
};

/// A row of op_statistic. A type has a row for each core that ran it, in each file.
struct OperatorStatistic {
  Symbol type;
  Symbol core;
  std::int64_t count = 0;
  Nanoseconds total = 0;
  std::optional<std::int32_t> iteration;  // only a 2023 export states it

  static RecordType describe();
};

/// A row of step_trace: one training iteration as the device marked it. A time of 0 is unknown.
struct Iteration {
  struct Reduction {
    Nanoseconds start = 0;
    Nanoseconds duration = 0;
  };

  std::int64_t number = 0;
  std::optional<std::int64_t> model_id;
  Nanoseconds forward_start = 0;
  Nanoseconds backward_end = 0;
  Nanoseconds end = 0;
  Nanoseconds duration = 0;              // from forward_start to end
  Nanoseconds forward_and_backward = 0;  // from forward_start to backward_end
  Nanoseconds tail = 0;                  // from backward_end to end
  Nanoseconds data_wait = 0;             // from the previous iteration's end to forward_start
  std::vector<Reduction> reductions;

  static RecordType describe();
};

}  // namespace tracemill
