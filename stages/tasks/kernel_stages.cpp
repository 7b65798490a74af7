// The figures of msprof's kernel tables that follow from the tasks' times.

#include <algorithm>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include "stages/tasks/register.hpp"
#include "stages/tasks/tasks.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/kernels.hpp"
#include "tracemill/ascend/tables.hpp"

namespace tracemill::tasks {
namespace {

class KernelWaits {
 public:
  explicit KernelWaits(Context& context) : context_(context) {}

  void take(const Batch<Kernel>& batch) {
    std::vector<Kernel> kernels(batch.begin(), batch.end());
    for (Kernel& kernel : kernels) {
      kernel.wait = std::max<Nanoseconds>(kernel.start - last_end_.value_or(kernel.start), 0);
      last_end_ = kernel.end();
    }
    context_.emit(std::move(kernels));
  }

 private:
  Context& context_;
  std::optional<Nanoseconds> last_end_;
};

/// The rows of op_statistic.
class TypeTotals {
 public:
  struct Row {
    OperatorStatistic sum;
    Nanoseconds shortest = 0;
    Nanoseconds longest = 0;
  };

  void add(const Batch<DeviceTask>& tasks) {
    for (const DeviceTask& task : tasks) {
      if (task.tally == Tally::none) continue;
      total_ += static_cast<double>(task.duration);
      if (task.tally == Tally::row) add_to_row(task);
    }
  }

  /// Largest total first.
  std::vector<Row> take() {
    std::ranges::stable_sort(rows_, std::greater(), [](const Row& row) { return row.sum.total; });
    return std::move(rows_);
  }

  double percent(const Row& row) const {
    return total_ > 0 ? 100 * static_cast<double>(row.sum.total) / total_ : 0;
  }

 private:
  void add_to_row(const DeviceTask& task) {
    const auto [entry, is_new] = indices_.try_emplace({task.type, task.core}, rows_.size());
    if (is_new) rows_.push_back({{task.type, task.core}, task.duration, task.duration});
    Row& row = rows_[entry->second];
    ++row.sum.count;
    if (__builtin_add_overflow(row.sum.total, task.duration, &row.sum.total)) {
      row.sum.total = std::numeric_limits<Nanoseconds>::max();
    }
    row.shortest = std::min(row.shortest, task.duration);
    row.longest = std::max(row.longest, task.duration);
  }

  absl::flat_hash_map<std::pair<Symbol, Symbol>, std::size_t> indices_;
  std::vector<Row> rows_;
  double total_ = 0;
};

class OperatorStatistics {
 public:
  explicit OperatorStatistics(Context& context) : context_(context) {}

  void take_recorded(const Batch<OperatorStatistic>& rows) {
    is_recorded_ = true;
    context_.emit(rows);
  }
  void take(const Batch<DeviceTask>& tasks) {
    if (!is_recorded_) totals_.add(tasks);
  }

  void finish() {
    const std::vector<TypeTotals::Row> rows = totals_.take();
    std::vector<OperatorStatistic> sums(rows.size());
    std::ranges::transform(rows, sums.begin(), &TypeTotals::Row::sum);
    context_.emit(std::move(sums));
  }

 private:
  Context& context_;
  bool is_recorded_ = false;
  TypeTotals totals_;
};

class OpStatisticTable {
 public:
  explicit OpStatisticTable(Context& context) : context_(context) {}

  void take(const Batch<DeviceTask>& tasks) { totals_.add(tasks); }

  void finish() {
    const bool names_device = context_.options().flag("device_column");
    CarriedRows table{.role = role::op_statistic};
    if (names_device) table.header.append(device_id_column).append(",");
    table.header +=
        "OP Type,Core Type,Count,Total Time(us),Min Time(us),Avg Time(us),Max Time(us),Ratio(%)";
    CsvWriter csv(table.rows);
    for (const TypeTotals::Row& row : totals_.take()) {
      const OperatorStatistic& sum = row.sum;
      const double mean_us = static_cast<double>(sum.total) / 1e3 / static_cast<double>(sum.count);
      if (names_device) csv.integer(context_.capture().device);
      csv.text(sum.type.view()).text(sum.core.view()).integer(sum.count).microseconds(sum.total);
      csv.microseconds(row.shortest).raw(fmt::format("{:.3f}", mean_us)).microseconds(row.longest);
      csv.raw(fmt::format("{:.3f}", totals_.percent(row))).end_row();
    }
    if (!table.rows.empty()) context_.emit(std::vector{std::move(table)});
  }

 private:
  Context& context_;
  TypeTotals totals_;
};

}  // namespace

void register_kernel_stages(Registry& registry) {
  registry
      .add<KernelWaits>("kernel_waits", Scope::capture,
                        "Sets each kernel's wait: its start less the previous one's end, or 0.")
      .input("kernels", &KernelWaits::take, "by start")
      .output<Kernel>("the same kernels");
  registry
      .add<OperatorStatistics>("operator_statistics", Scope::capture,
                               "Sums a device's tasks by operator type and core.")
      .input("recorded", &OperatorStatistics::take_recorded,
             "rows that the capture brings ready, which are passed on instead", Need::optional)
      .input("tasks", &OperatorStatistics::take, "in any order", Need::optional)
      .output<OperatorStatistic>("the calls and time of each type and core");
  registry
      .add<OpStatisticTable>("op_statistic_table", Scope::capture,
                             "Makes op_statistic.csv from a device's tasks, for carried_tables.")
      .input("tasks", &OpStatisticTable::take, "in any order")
      .option({.name = "device_column",
               .kind = OptionKind::flag,
               .fallback = "true",
               .help = "whether the first column is Device_id"})
      .output<CarriedRows>("the table, largest total first");
}

}  // namespace tracemill::tasks
