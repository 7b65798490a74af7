#include <fmt/core.h>

#include "stages/minddata/operators.hpp"
#include "stages/minddata/register.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::minddata {
namespace {

constexpr int figure_places = 2;
constexpr int time_places = 3;
constexpr double percent = 100;

std::optional<double> rounded(std::optional<double> number, int places) {
  if (number) number = round_to(*number, places);
  return number;
}

DataOperatorSummary summarize(const DataOperator& one) {
  DataOperatorSummary summary;
  summary.id = one.id;
  summary.name = one.type.ends_with("Op") ? one.type.substr(0, one.type.size() - 2) : one.type;
  summary.label = fmt::format("{}(id={})", summary.name, one.id);
  summary.workers = one.workers;
  summary.parent = one.parent;
  summary.children = one.children;
  summary.is_sink = summary.name == "DeviceQueue" || summary.name == "DataQueue";

  summary.queue_average_size = rounded(average_queue_size(one), figure_places);
  if (summary.queue_average_size && one.queue_length) {
    const std::vector<std::int64_t>& samples = one.queue_samples;
    const auto times_empty = std::count(samples.begin(), samples.end(), 0);
    summary.queue_utilization_pct =
        round_to(percent * *summary.queue_average_size / *one.queue_length, figure_places);
    summary.queue_empty_pct = round_to(percent * times_empty / samples.size(), figure_places);
  }
  summary.cpu_pct = rounded(one.cpu_pct, figure_places);

  summary.fully_profiled = one.fully_profiled;
  summary.pipeline_time_ms = rounded(one.pipeline_time_ms, time_places);
  summary.push_time_ms = rounded(one.push_time_ms, time_places);
  summary.batch_time_ms = rounded(one.batch_time_ms, time_places);
  return summary;
}

class MindDataSummary {
 public:
  explicit MindDataSummary(Context& context) : context_(context) {}

  void take(const Batch<DataOperator>& operators) {
    for (const DataOperator& one : operators) summaries_.push_back(summarize(one));
  }

  void finish() {
    const bool knows_cpu = std::all_of(summaries_.begin(), summaries_.end(),
                                       [](const auto& one) { return one.cpu_pct.has_value(); });
    for (DataOperatorSummary& one : summaries_) {
      const DataOperatorSummary* input = input_of(one, summaries_);
      if (input != nullptr) one.input_empty_pct = input->queue_empty_pct;
      if (knows_cpu && one.workers > 0) {
        one.cpu_pct_per_worker = round_to(*one.cpu_pct / one.workers, figure_places);
      }
    }
    if (knows_cpu) advise(summaries_);
    context_.emit(std::move(summaries_));
  }

 private:
  Context& context_;
  std::vector<DataOperatorSummary> summaries_;
};

}  // namespace

void register_summary(Registry& registry) {
  registry
      .add<MindDataSummary>("minddata_summary", Scope::capture,
                            "Works out each MindData operator's queue and CPU figures, finds the "
                            "pipeline's bottleneck, and says which setting to change.")
      .input("operators", &MindDataSummary::take, "from minddata_reader")
      .output<DataOperatorSummary>("each operator's figures and advice, by rising id");
}

}  // namespace tracemill::minddata
