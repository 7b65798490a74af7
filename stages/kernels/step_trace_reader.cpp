#include <algorithm>
#include <array>
#include <set>

#include "stages/kernels/register.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/kernels.hpp"
#include "tracemill/ascend/tables.hpp"
#include "tracemill/csv_reader.hpp"
#include "tracemill/stage.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

constexpr std::string_view number_column = "Iteration ID";
constexpr std::string_view model_column = "Model ID";

struct TimeColumn {
  std::string_view name;
  Nanoseconds Iteration::*field;
  bool is_timestamp = false;
};

constexpr auto time_columns = std::to_array<TimeColumn>({
    {"FP Start(us)", &Iteration::forward_start, true},
    {"BP End(us)", &Iteration::backward_end, true},
    {"Iteration End(us)", &Iteration::end, true},
    {"Iteration Time(us)", &Iteration::duration},
    {"FP to BP Time(us)", &Iteration::forward_and_backward},
    {"Iteration Refresh(us)", &Iteration::tail},
    {"Data Aug Bound(us)", &Iteration::data_wait},
});

CsvSpec step_trace_spec(const Capture& capture) {
  CsvSpec spec = export_spec(capture, {{.name = number_column, .required = true}, {model_column}});
  for (const TimeColumn& column : time_columns) {
    spec.columns.push_back({.name = column.name, .required = true});
  }
  spec.allows_short_rows = true;
  return spec;
}

class IterationColumns {
 public:
  explicit IterationColumns(const CsvTable& table)
      : number_(table.column(number_column)), model_(table.column(model_column)) {
    for (const TimeColumn& column : time_columns) times_.push_back(table.column(column.name));
    find_reductions(table.header());
  }

  Iteration operator()(CsvRows& row, Interner& /*intern*/) const {
    Iteration iteration{.number = row.needed(&CsvRows::integer, number_),
                        .model_id = row.integer(model_)};
    for (std::size_t index = 0; index < times_.size(); ++index) {
      const TimeColumn& column = time_columns[index];
      const auto time = column.is_timestamp ? row.timestamp(times_[index]) : row.gap(times_[index]);
      // Graphs without a forward or backward mark lack the other times, but none lacks its end.
      if (column.field == &Iteration::end && !time) row.reject_missing(times_[index]);
      iteration.*column.field = time.value_or(0);
    }
    for (std::size_t index = 0; index < std::min(starts_.size(), durations_.size()); ++index) {
      iteration.reductions.push_back({.start = row.timestamp(starts_[index]).value_or(0),
                                      .duration = row.duration(durations_[index]).value_or(0)});
    }
    return iteration;
  }

 private:
  /// By name, so that they may move, or failing that as the pairs after Model ID.
  void find_reductions(const std::vector<std::string>& header) {
    for (std::size_t column = 0; column < header.size(); ++column) {
      if (std::ranges::find(times_, column) != times_.end()) continue;
      const std::string name = to_lower(header[column]);
      if (contains(name, "start")) starts_.push_back(column);
      if (contains(name, "duration")) durations_.push_back(column);
    }
    if (starts_.size() == durations_.size() && !starts_.empty()) {
      // Only their order tells reductions apart, so undo a reversal of the columns.
      if (durations_.front() < starts_.front() && starts_.back() < number_) {
        std::ranges::reverse(starts_);
        std::ranges::reverse(durations_);
      }
      return;
    }
    starts_.clear();
    durations_.clear();
    if (model_ == absent_column || model_ < std::max(number_, std::ranges::max(times_))) return;
    for (std::size_t column = model_ + 1; column + 1 < header.size(); column += 2) {
      starts_.push_back(column);
      durations_.push_back(column + 1);
    }
  }

  std::size_t number_;
  std::size_t model_;
  std::vector<std::size_t> times_;  // one for each of time_columns
  std::vector<std::size_t> starts_;
  std::vector<std::size_t> durations_;
};

/// Fills in a missing FP Start from the iteration's length, or else from the end of the one before.
void infer_starts(std::vector<Iteration>& iterations) {
  const Iteration* previous = nullptr;
  for (Iteration& iteration : iterations) {
    if (iteration.forward_start == 0 && iteration.duration > 0) {
      iteration.forward_start = iteration.end - iteration.duration;
    } else if (iteration.forward_start == 0 && previous != nullptr &&
               previous->end < iteration.end) {
      iteration.forward_start =
          std::clamp(previous->end + iteration.data_wait, previous->end, iteration.end);
    }
    if (iteration.duration == 0 && iteration.forward_start != 0) {
      iteration.duration = iteration.end - iteration.forward_start;
    }
    previous = &iteration;
  }
}

class StepTraceReader {
 public:
  explicit StepTraceReader(Context& context) : context_(context) {}

  Routine finish() {
    std::vector<Iteration> fullest;
    for (const Files& files : versions()) {
      CsvTable table(context_, files, step_trace_spec(context_.capture()));
      std::vector<Iteration> iterations;
      Routine reading = table.read_into(iterations, IterationColumns(table));
      co_yield reading;
      if (iterations.size() > fullest.size()) fullest = std::move(iterations);
    }
    infer_starts(fullest);
    context_.emit(std::move(fullest));
  }

 private:
  using Files = std::vector<const InputFile*>;

  /// Each file of a 2023 export lists every iteration, so one can stand in for another that was
  /// cut. Those of one size are taken for copies.
  std::vector<Files> versions() const {
    const Files files = context_.capture().files_of(role::step_trace);
    if (files.empty() || !iteration_of(*files.front())) return {files};
    std::vector<Files> distinct;
    std::set<std::uint64_t> sizes;
    for (const InputFile* file : files) {
      if (sizes.insert(file->size).second) distinct.push_back({file});
    }
    return distinct;
  }

  Context& context_;
};

}  // namespace

void register_step_trace_reader(Registry& registry) {
  registry
      .add<StepTraceReader>("step_trace_reader", Scope::capture,
                            "Reads msprof's step_trace, the training iterations that the device "
                            "marked. Of a 2023 export, whose files repeat it, only the fullest.")
      .output<Iteration>("an iteration for each row, with its reductions");
}

}  // namespace tracemill
