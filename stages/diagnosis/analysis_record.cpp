#include "stages/diagnosis/analysis_record.hpp"

#include <stdexcept>

namespace tracemill {
namespace {

AnalysisRecord decode(std::string_view bytes, Interner& /*intern*/) {
  auto analysis = std::make_shared<analysis::JobAnalysis>();
  if (!analysis->ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    throw std::runtime_error("the job analysis is damaged");
  }
  return {std::move(analysis)};
}

}  // namespace

RecordType AnalysisRecord::describe() {
  return Describe<AnalysisRecord>("analysis")
      .computed(
          "ranks", ValueKind::integer,
          [](const AnalysisRecord& record) {
            return Value::of_integer(record.analysis->ranks_size());
          },
          "how many ranks were analysed")
      .computed(
          "step_time_ms", ValueKind::real,
          [](const AnalysisRecord& record) {
            if (!record.analysis->has_step_time_ms()) return Value();
            return Value::of_real(record.analysis->step_time_ms());
          },
          "the mean over steps and ranks")
      .computed(
          "findings", ValueKind::integer,
          [](const AnalysisRecord& record) {
            return Value::of_integer(record.analysis->findings_size());
          },
          "how many findings there are")
      .codec([](const AnalysisRecord& record) { return record.analysis->SerializeAsString(); },
             decode);
}

}  // namespace tracemill
