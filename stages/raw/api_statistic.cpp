#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include "stages/raw/file_names.hpp"
#include "stages/raw/records.hpp"
#include "stages/raw/register.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/tables.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::raw {
namespace {

/// The durations of one function's calls, in microseconds, by Welford's method.
struct CallTimes {
  std::int64_t count = 0;
  double mean = 0;
  double squares = 0;  // of the deviations from the mean
  double shortest = 0;
  double longest = 0;

  void add(double time) {
    shortest = count == 0 ? time : std::min(shortest, time);
    longest = std::max(longest, time);
    const double deviation = time - mean;
    mean += deviation / static_cast<double>(++count);
    squares += deviation * (time - mean);
  }
};

class ApiStatistic {
 public:
  explicit ApiStatistic(Context& context) : context_(context) {}

  void take(const Batch<Call>& calls) {
    for (const Call& call : calls) {
      if (call.is_early) continue;
      times_[{call.name(), call.level}].add(static_cast<double>(call.duration) / 1e3);
    }
  }

  void finish() const {
    std::vector<std::pair<Function, CallTimes>> rows(times_.begin(), times_.end());
    std::ranges::sort(rows, [](const auto& a, const auto& b) { return a.first < b.first; });
    CarriedRows table{
        .role = role::api_statistic,
        .header = "Device_id,Level,API Name,Time(us),Count,Avg(us),Min(us),Max(us),Variance"};
    CsvWriter csv(table.rows);
    for (const auto& [function, times] : rows) {
      const auto count = static_cast<double>(times.count);
      // The export takes the variance about the mean as it prints it.
      const double mean = round_to(times.mean, 3);
      const double variance = times.squares / count + std::pow(times.mean - mean, 2);
      csv.raw("host").text(Call{.level = function.second}.level_name()).text(function.first.view());
      csv.raw(fmt::format("{:.3f},{},{:.3f},{:.3f},{:.3f},{:.3f}", times.mean * count, times.count,
                          mean, times.shortest, times.longest, variance));
      csv.end_row();
    }
    if (!rows.empty()) context_.emit(std::vector{std::move(table)});
  }

 private:
  using Function = std::pair<Symbol, std::uint16_t>;  // its name and level

  Context& context_;
  absl::flat_hash_map<Function, CallTimes> times_;
};

}  // namespace

void register_api_statistic(Registry& registry) {
  registry
      .add<ApiStatistic>("raw_api_statistic", Scope::capture,
                         "Makes api_statistic.csv from a raw capture's calls, for carried_tables.")
      .input("calls", &ApiStatistic::take, "in any order")
      .output<CarriedRows>("the table, by name")
      .only_if(is_decoded);
}

}  // namespace tracemill::raw
