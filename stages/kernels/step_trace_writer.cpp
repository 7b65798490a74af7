#include <fmt/core.h>

#include "stages/kernels/mindinsight.hpp"
#include "stages/kernels/register.hpp"
#include "tracemill/ascend/kernels.hpp"
#include "tracemill/ascend/steps.hpp"
#include "tracemill/stage.hpp"

namespace tracemill {
namespace {

constexpr ProblemKind start_unknown{"iteration_start_unknown", Severity::note};

constexpr Nanoseconds tick = 10;
/// An unnamed reduction is called after the column of step_trace in which it starts.
constexpr std::size_t first_reduction_column = 9;

std::vector<Nanoseconds> times_of(const Iteration& iteration, std::size_t reduction_count) {
  std::vector<Nanoseconds> times = {iteration.forward_start - iteration.data_wait,
                                    iteration.end,
                                    iteration.duration + iteration.data_wait,
                                    iteration.forward_start,
                                    iteration.backward_end,
                                    iteration.data_wait,
                                    iteration.forward_and_backward,
                                    iteration.tail};
  std::vector<Iteration::Reduction> reductions = iteration.reductions;
  reductions.resize(reduction_count);
  for (const auto [start, duration] : reductions) {
    times.insert(times.end(), {duration, start, start + duration});
  }
  return times;
}

class StepTraceWriter {
 public:
  explicit StepTraceWriter(Context& context)
      : context_(context), selected_(chosen_steps(context)) {}

  void take_iterations(const Batch<Iteration>& iterations) {
    for (const Iteration& iteration : iterations) {
      if (!selected_.contains(iteration.number)) continue;
      if (iteration.forward_start == 0) {
        context_.report(start_unknown, {},
                        fmt::format("iteration {} has no FP Start, nor anything to infer it from, "
                                    "so step_trace_raw leaves it out",
                                    iteration.number));
        continue;
      }
      iterations_.push_back(iteration);
      reduction_count_ = std::max(reduction_count_, iteration.reductions.size());
    }
  }

  void take_kernels(const Batch<Kernel>& kernels) {
    for (const Kernel& kernel : kernels) {
      if (reduction_names_.size() == reduction_count_) return;
      if (kernel.iteration != 1 || !kernel.is_communication()) continue;
      reduction_names_.push_back(fmt::format("stream_{}_{}_{}", kernel.stream_id.value_or(0),
                                             kernel.task_id.value_or(0), kernel.name.view()));
    }
  }

  void finish() {
    if (iterations_.empty()) return;
    std::string rows;
    CsvWriter writer(rows);
    std::vector<mindinsight::WideSum> sums;
    for (const Iteration& iteration : iterations_) {
      const std::vector<Nanoseconds> times = times_of(iteration, reduction_count_);
      sums.resize(times.size());
      writer.integer(iteration.number);
      for (std::size_t column = 0; column < times.size(); ++column) {
        writer.integer(times[column] / tick);
        sums[column] += times[column] / tick;
      }
      writer.end_row();
    }
    writer.text("-");
    const auto count = static_cast<std::int64_t>(iterations_.size());
    for (const mindinsight::WideSum sum : sums)
      writer.integer(static_cast<std::int64_t>(sum / count));
    writer.end_row();
    mindinsight::table(context_, "step_trace_raw_", "_detail_time.csv", header()).write(rows);
  }

 private:
  std::string header() const {
    std::string text;
    CsvWriter writer(text);
    writer.raw(
        "step_num,start_point,end_point,total,fp_point,bp_point,iteration_interval,fp_and_bp,tail");
    for (std::size_t index = 0; index < reduction_count_; ++index) {
      const std::string name = index < reduction_names_.size()
                                   ? reduction_names_[index]
                                   : fmt::format("hccl_{}", first_reduction_column + 2 * index);
      writer.text(name).text(name + "_start_point").text(name + "_end_point");
    }
    return text;
  }

  Context& context_;
  NumberSet selected_;
  std::vector<Iteration> iterations_;
  std::size_t reduction_count_ = 0;
  std::vector<std::string> reduction_names_;
};

}  // namespace

void register_step_trace_writer(Registry& registry) {
  registry
      .add<StepTraceWriter>("step_trace_writer", Scope::capture,
                            "Writes profiler/step_trace_raw_<rank>_detail_time.csv: each iteration "
                            "and their mean, in ticks of 10 ns.")
      .input("iterations", &StepTraceWriter::take_iterations, "the rows")
      .input("kernels", &StepTraceWriter::take_kernels,
             "to name the reductions of a 2023 export after its communication operators",
             Need::optional)
      .option(steps_option("the iterations to keep, such as 3-5; all by default"))
      .check(check_steps_option)
      .only_if(mindinsight::has_tables);
}

}  // namespace tracemill
