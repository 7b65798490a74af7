#include <fmt/core.h>

#include "stages/minddata/files.hpp"
#include "stages/minddata/register.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::minddata {
namespace {

constexpr ProblemKind minddata_damaged{"minddata_damaged", Severity::damage};
constexpr ProblemKind minddata_incomplete{"minddata_incomplete", Severity::note};
constexpr ProblemKind minddata_cpu_incomplete{"minddata_cpu_incomplete", Severity::note};

class MindDataReader {
 public:
  explicit MindDataReader(Context& context) : context_(context) {}

  void finish() {
    if (!read(role::minddata_pipeline, "there are no MindData results",
              &MindDataReader::read_pipeline)) {
      return;
    }
    const bool has_cpu =
        read(role::minddata_cpu, "there is no MindData summary", &MindDataReader::read_cpu_use);
    const bool has_times =
        read(role::minddata_device_queue, "it is not used", &MindDataReader::read_times) ||
        read(role::minddata_iterator, "it is not used", &MindDataReader::read_times);
    if (!has_cpu || !has_times) report_incomplete(has_cpu, has_times);
    for (DataOperator& one : operators_) one.fully_profiled = has_cpu && has_times;
    context_.emit(std::move(operators_));
  }

 private:
  /// Whether the capture has a file of that role, and it could be used.
  bool read(std::string_view file_role, std::string_view consequence,
            bool (MindDataReader::*parse)(const InputFile&)) {
    const std::vector<const InputFile*> files = context_.capture().files_of(file_role);
    if (files.empty()) return false;
    try {
      return (this->*parse)(*files.front());
    } catch (const InputError& error) {
      context_.report(minddata_damaged, error.place(),
                      fmt::format("{}; {}", error.what(), consequence));
      return false;
    }
  }

  bool read_pipeline(const InputFile& file) {
    operators_ = parse_pipeline(context_, file);
    return true;
  }

  bool read_cpu_use(const InputFile& file) {
    const auto use = parse_cpu_use(context_, file);
    for (DataOperator& one : operators_) {
      if (const auto found = use.find(one.id); found != use.end()) {
        one.cpu_pct = found->second;
      } else {
        context_.report(minddata_cpu_incomplete, {file.name},
                        fmt::format("does not list operator {}, so the summary has no advice and "
                                    "no CPU use per worker",
                                    one.id));
      }
    }
    return true;
  }

  bool read_times(const InputFile& file) {
    const std::optional<BatchTimes> times = read_batch_times(context_, file);
    if (!times) return false;
    for (DataOperator& one : operators_) {
      one.pipeline_time_ms = times->pipeline_ms;
      one.push_time_ms = times->push_ms;
      one.batch_time_ms = times->batch_ms;
    }
    return true;
  }

  void report_incomplete(bool has_cpu, bool has_times) const {
    context_.report(
        minddata_incomplete, {},
        fmt::format(
            "MindData has only its raw table: the summary also needs {}{}{}",
            has_cpu ? "" : "minddata_cpu_utilization_<rank>.json",
            has_cpu || has_times ? "" : " and ",
            has_times ? "" : "a device_queue_profiling or dataset_iterator_profiling file"));
  }

  Context& context_;
  std::vector<DataOperator> operators_;
};

}  // namespace

void register_reader(Registry& registry) {
  registry
      .add<MindDataReader>("minddata_reader", Scope::capture,
                           "Reads the profile of MindSpore's input pipeline: its operators and "
                           "queues, their CPU use, and the time that a batch takes.")
      .output<DataOperator>("each operator, by rising id");
}

}  // namespace tracemill::minddata
