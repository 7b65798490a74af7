// A table that was cut at the end of a row looks whole. Only the capture's other files can tell.
#include <fmt/core.h>

#include "stages/database/files.hpp"
#include "stages/kernels/op_summary_columns.hpp"
#include "stages/kernels/register.hpp"
#include "tracemill/ascend/kernels.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/stage.hpp"

namespace tracemill {
namespace {

constexpr ProblemKind kernels_missing{"kernel_rows_missing", Severity::damage};

/// Computing is the time in which any kernel ran, so their sum is no less, but for a few small
/// tasks that only the timeline has.
constexpr double least_share_of_computing = 0.95;

class KernelTableCheck {
 public:
  explicit KernelTableCheck(Context& context) : context_(context) {}

  void take_kernels(const Batch<Kernel>& kernels) {
    for (const Kernel& kernel : kernels) {
      if (kernel.is_communication()) continue;
      ++listed_;
      listed_ms_ += milliseconds(kernel.duration);
    }
  }

  void take_statistics(const Batch<OperatorStatistic>& statistics) {
    for (const OperatorStatistic& statistic : statistics) {
      if (Kernel{.core = statistic.core}.is_communication()) continue;
      counted_ += static_cast<std::uint64_t>(statistic.count);
    }
  }

  void take_step_times(const Batch<StepTime>& times) {
    for (const StepTime& time : times) computing_ms_ += milliseconds(time.computing);
  }

  void finish() {
    // A pipeline that is not wired for databases has none of their kernels.
    if (listed_ == 0 && database::has_main(context_.capture())) return;
    if (listed_ < counted_) {
      report(fmt::format("lists {} where op_statistic counts {}",
                         counted(listed_, "compute kernel"), with_thousands(counted_)));
    } else if (listed_ms_ < least_share_of_computing * computing_ms_) {
      report(
          fmt::format("lists {:.3f} ms of compute kernels where the steps computed for {:.3f} ms",
                      listed_ms_, computing_ms_));
    }
  }

 private:
  static double milliseconds(Nanoseconds time) { return static_cast<double>(time) / 1e6; }

  void report(const std::string& contradiction) const {
    const Capture& capture = context_.capture();
    const bool is_database = database::has_main(capture);
    const auto files = is_database ? capture.files_of(role::database) : op_summary::files(capture);
    context_.report(kernels_missing, {files.back()->name},
                    fmt::format("{}{}, so it ends early or has lost rows",
                                is_database ? "table TASK " : "", contradiction));
  }

  Context& context_;
  std::uint64_t listed_ = 0;
  std::uint64_t counted_ = 0;
  double listed_ms_ = 0;
  double computing_ms_ = 0;
};

bool has_kernel_table(const Capture& capture) {
  return !op_summary::files(capture).empty() || database::has_main(capture);
}

}  // namespace

void register_kernel_table_check(Registry& registry) {
  registry
      .add<KernelTableCheck>("kernel_table_check", Scope::capture,
                             "Reports a kernel table as damaged if it holds less than the "
                             "capture's other files say that the device ran.")
      .input("kernels", &KernelTableCheck::take_kernels, "the table's rows, unfiltered")
      .input("statistics", &KernelTableCheck::take_statistics, "to count them by", Need::optional)
      .input("step_times", &KernelTableCheck::take_step_times, "for the time spent computing",
             Need::optional)
      .only_if(has_kernel_table);
}

}  // namespace tracemill
