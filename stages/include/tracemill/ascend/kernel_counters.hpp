// A kernel's hardware counters. They stay text in Kernel::row until someone asks for one:
//
//   const KernelCounter mac_time("aic_mac_time_us");
//   KernelCounters counters;
//   for (const Kernel& kernel : kernels) total += counters.read(kernel, mac_time).value_or(0);
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tracemill/ascend/kernels.hpp"
#include "tracemill/span_store.hpp"

namespace tracemill {

/// The column of `kernels` for one of the profiler's: "aic_mac_time(us)" is "aic_mac_time_us".
std::string counter_name(std::string_view profiler_name);

/// Names a counter, in either spelling. It need not be one that `kernels` has a column for.
class KernelCounter {
 public:
  explicit KernelCounter(std::string_view name);

 private:
  friend class KernelCounters;
  std::string name_;
  std::optional<std::size_t> listed_;  // its index among those that have a column
};

/// Reads through one buffer, so it is quickest in the kernels' own order. For one thread, and for
/// no longer than the capture, or the job, whose kernels it reads.
class KernelCounters {
 public:
  /// Empty if the profiler did not count it for this kernel.
  std::optional<double> read(const Kernel& kernel, const KernelCounter& counter);
  /// The cell as it stands, such as that of "HF32 Eligible". Valid until the next call.
  std::string_view text(const Kernel& kernel, const KernelCounter& counter);
  /// Those that `kernels` has no column for, as "a=1;b=2".
  std::string unlisted(const Kernel& kernel);
  /// The text of Kernel::row, valid until the next call.
  std::string_view row(const Kernel& kernel);

 private:
  void learn(Symbol header);
  std::string_view cell(const Kernel& kernel, std::size_t column);

  Symbol header_;
  std::vector<std::string> names_;           // of its columns, as counter_name gives them
  std::vector<std::size_t> listed_columns_;  // by KernelCounter::listed_
  std::vector<std::size_t> unlisted_columns_;

  SpanReader read_;
  Span split_row_;
  std::vector<std::string_view> cells_;  // of `split_row_`
};

/// For a reader that has counters but no text. Make one for each batch:
///
///   KernelCounterWriter counters(store, symbols, {"aic_mac_time(us)", "aic_mac_ratio"});
///   kernels.push_back(kernel);
///   counters.add(kernels, values);
///   ...
///   counters.attach(kernels);
class KernelCounterWriter {
 public:
  /// `names` are the profiler's, which kernel_details.csv repeats. Besides counters they may be
  /// other columns of that file that Kernel has no field for, such as "OP State".
  KernelCounterWriter(SpanStore& store, SymbolPool& symbols, const std::vector<std::string>& names);

  /// Gives the last of `kernels` a value for each name, null where there is none.
  void add(std::vector<Kernel>& kernels, std::span<const Value> values);
  /// Call before emitting them.
  void attach(std::vector<Kernel>& kernels) { store_->attach(texts_, kernels, &Kernel::row); }

 private:
  SpanStore* store_;
  Symbol header_;
  std::size_t width_;
  SpanTexts texts_;
  std::string row_;
};

}  // namespace tracemill
