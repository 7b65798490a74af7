// MindData, MindSpore's input pipeline.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tracemill/record.hpp"

namespace tracemill {

/// An operator as profiled. A capture's operators travel in one batch, by rising id, and form a
/// tree under operator 0, which is the last to handle the data.
struct DataOperator {
  std::int64_t id = 0;
  std::string type;  // "MapOp"
  std::int64_t workers = 0;
  std::optional<std::int64_t> parent;
  std::vector<std::int64_t> children;

  /// The capacity of its output queue; empty without a queue.
  std::optional<std::int64_t> queue_length;
  std::vector<std::int64_t> queue_samples;
  /// User plus system, in percent of one core; empty unless the CPU file lists the operator.
  std::optional<double> cpu_pct;

  // Of the pipeline as a whole, so the same in each of its operators.

  double sampling_interval_ms = 0;
  /// Whether the CPU file and a device queue or iterator file were both read.
  bool fully_profiled = false;
  /// Means from the second batch on; empty where no line gives them.
  std::optional<double> pipeline_time_ms;
  std::optional<double> push_time_ms;
  std::optional<double> batch_time_ms;

  static RecordType describe();
};

/// An operator's figures, and what to do about them. One batch a capture, by rising id.
struct DataOperatorSummary {
  std::int64_t id = 0;
  std::string name;   // "Map"
  std::string label;  // "Map(id=3)"
  std::int64_t workers = 0;
  std::optional<std::int64_t> parent;
  std::vector<std::int64_t> children;
  /// It hands the batches to the device.
  bool is_sink = false;

  // Empty where there is no queue, or no sample. Rounded to two places.

  std::optional<double> queue_average_size;
  std::optional<double> queue_utilization_pct;
  std::optional<double> queue_empty_pct;
  /// How often the queue that feeds this operator was empty. For the sink: the device starved.
  std::optional<double> input_empty_pct;
  std::optional<double> cpu_pct;
  std::optional<double> cpu_pct_per_worker;

  // Whole sentences; empty unless a rule fires.

  std::string cpu_advice;
  std::string queue_advice;
  /// Set for at most one operator: the pipeline's bottleneck.
  std::string bottleneck_advice;

  // As in DataOperator.

  bool fully_profiled = false;
  std::optional<double> pipeline_time_ms;
  std::optional<double> push_time_ms;
  std::optional<double> batch_time_ms;

  static RecordType describe();
};

}  // namespace tracemill
