#include "stages/diagnosis/analysis_record.hpp"
#include "stages/diagnosis/register.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/stage.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

struct FindingRow {
  std::string kind;
  std::string ranks;
  std::string hosts;
  double cost_ms = 0;
  double unmasked_cost_ms = 0;
  std::string operators;
  std::optional<std::int64_t> worst_step;
  std::string message;
  std::string advice;

  static RecordType describe() {
    return Describe<FindingRow>("finding")
        .column("kind", &FindingRow::kind, "such as slow_compute")
        .column("ranks", &FindingRow::ranks, "such as 0-7,16")
        .column("hosts", &FindingRow::hosts, "those that the ranks fill, separated by commas")
        .column("cost_ms", &FindingRow::cost_ms, "what fixing it alone would save in a step")
        .column("unmasked_cost_ms", &FindingRow::unmasked_cost_ms,
                "the same, once the other findings are fixed")
        .column("operators", &FindingRow::operators, "the types responsible, separated by commas")
        .column("worst_step", &FindingRow::worst_step)
        .column("message", &FindingRow::message)
        .column("advice", &FindingRow::advice, "what to try");
  }
};

FindingRow row_of(const analysis::Finding& finding) {
  std::vector<std::string> operators;
  for (const auto& type : finding.operators()) operators.push_back(type.type());
  return {
      .kind = finding.kind(),
      .ranks = as_ranges({finding.ranks().data(), finding.ranks().data() + finding.ranks_size()}),
      .hosts = join(std::vector<std::string>(finding.hosts().begin(), finding.hosts().end()), ","),
      .cost_ms = finding.cost_ms(),
      .unmasked_cost_ms = finding.unmasked_cost_ms(),
      .operators = join(operators, ","),
      .worst_step = finding.has_worst_step() ? std::optional(finding.worst_step()) : std::nullopt,
      .message = finding.message(),
      .advice = finding.advice()};
}

class FindingsStage {
 public:
  explicit FindingsStage(Context& context) : context_(context) {}

  void take(const Batch<AnalysisRecord>& analyses) {
    std::vector<FindingRow> rows;
    for (const AnalysisRecord& record : analyses) {
      for (const auto& finding : record.analysis->findings()) rows.push_back(row_of(finding));
    }
    context_.emit(std::move(rows));
  }

 private:
  Context& context_;
};

}  // namespace

void register_findings(Registry& registry) {
  registry
      .add<FindingsStage>("findings", Scope::job,
                          "Lists the findings of a diagnosis as rows, for the generic stages.")
      .input("analysis", &FindingsStage::take, "the diagnosis")
      .output<FindingRow>("a row for each finding, costliest first");
}

}  // namespace tracemill
