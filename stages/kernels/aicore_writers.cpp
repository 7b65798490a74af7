// MindInsight's totals: by operator, and by operator type.
#include <absl/container/flat_hash_map.h>

#include "stages/kernels/mindinsight.hpp"
#include "stages/kernels/register.hpp"
#include "tracemill/ascend/kernels.hpp"
#include "tracemill/stage.hpp"

namespace tracemill {
namespace {

struct Total {
  mindinsight::WideSum time = 0;
  mindinsight::WideSum calls = 0;
  Symbol first_core;

  double milliseconds() const {
    return static_cast<double>(time) / mindinsight::nanoseconds_per_millisecond;
  }
};

using Totals = absl::flat_hash_map<Symbol, Total, std::hash<Symbol>>;

class AicoreDetailWriter {
 public:
  explicit AicoreDetailWriter(Context& context) : context_(context) {}

  void take(const Batch<Kernel>& kernels) {
    for (const Kernel& kernel : kernels) {
      Total& total = by_name_[kernel.name];
      if (total.calls++ == 0) total.first_core = kernel.core;
      total.time += kernel.duration;
    }
  }

  void finish() {
    std::string rows;
    CsvWriter writer(rows);
    for (const auto* entry : mindinsight::sorted_entries(by_name_)) {
      const auto& [name, total] = *entry;
      const auto calls = static_cast<std::int64_t>(total.calls);
      writer.text(name.view()).real(total.milliseconds() / calls).integer(calls);
      writer.text(total.first_core.view()).end_row();
    }
    mindinsight::table(context_, "aicore_intermediate_", "_detail.csv",
                       "full_op_name,task_duration,execution_frequency,task_type")
        .write(rows);
  }

 private:
  Context& context_;
  Totals by_name_;
};

class AicoreTypeWriter {
 public:
  explicit AicoreTypeWriter(Context& context) : context_(context) {}

  void take(const Batch<OperatorStatistic>& statistics) {
    for (const OperatorStatistic& statistic : statistics) {
      Total& total = by_type_[statistic.type];
      total.calls += statistic.count;
      total.time += statistic.total;
      all_time_ += statistic.total;
    }
  }

  void finish() {
    std::string rows;
    CsvWriter writer(rows);
    for (const auto* entry : mindinsight::sorted_entries(by_type_)) {
      const auto& [type, total] = *entry;
      const double share =
          all_time_ == 0 ? 0 : static_cast<double>(total.time) / static_cast<double>(all_time_);
      writer.text(type.view()).real(total.milliseconds());
      writer.integer(static_cast<std::int64_t>(total.calls)).real(share).end_row();
    }
    mindinsight::table(context_, "aicore_intermediate_", "_type.csv",
                       "op_type,total_time,execution_frequency,percent")
        .write(rows);
  }

 private:
  Context& context_;
  Totals by_type_;
  mindinsight::WideSum all_time_ = 0;
};

}  // namespace

void register_aicore_writers(Registry& registry) {
  registry
      .add<AicoreDetailWriter>("aicore_detail_writer", Scope::capture,
                               "Writes profiler/aicore_intermediate_<rank>_detail.csv: the mean "
                               "duration and the calls of each operator.")
      .input("kernels", &AicoreDetailWriter::take, "the kernels to sum up")
      .only_if(mindinsight::has_tables);
  registry
      .add<AicoreTypeWriter>("aicore_type_writer", Scope::capture,
                             "Writes profiler/aicore_intermediate_<rank>_type.csv: the time, calls "
                             "and share of each operator type.")
      .input("statistics", &AicoreTypeWriter::take, "the op_statistic rows to sum up")
      .only_if(mindinsight::has_tables);
}

}  // namespace tracemill
