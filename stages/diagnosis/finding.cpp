// Findings and opportunities as records, and the stages that list an analysis's.

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "stages/diagnosis/analysis_record.hpp"
#include "stages/diagnosis/register.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/stage.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

std::vector<int> rising(std::vector<int> ranks) {
  std::ranges::sort(ranks);
  ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
  return ranks;
}

/// Protobuf refuses other text, and a plugin may quote a capture.
std::string as_utf8(std::string text) {
  repair_utf8(text);
  return text;
}

template <class Stored, class Record>
Stored store_shared_fields(const Record& record) {
  if (!std::isfinite(record.cost_ms)) {
    throw std::invalid_argument("the cost of '" + record.kind + "' is not a number");
  }
  Stored stored;
  stored.set_kind(as_utf8(record.kind));
  for (const int rank : rising(record.ranks)) stored.add_ranks(rank);
  stored.set_cost_ms(record.cost_ms);
  stored.set_message(as_utf8(record.message));
  stored.set_advice(as_utf8(record.advice));
  return stored;
}

template <class Record>
Value ranks_cell(const Record& record) {
  return Value::of_text(as_ranges(rising(record.ranks)));
}

template <class Record>
std::string encode_stored(const Record& record) {
  return to_stored(record).SerializeAsString();
}

template <class Stored>
auto decode_stored(std::string_view bytes, Interner& /*intern*/) {
  Stored stored;
  if (!stored.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    throw std::runtime_error("a finding or an opportunity is damaged");
  }
  return from_stored(stored);
}

template <auto list>
class ListingStage {
 public:
  explicit ListingStage(Context& context) : context_(context) {}

  void take(const Batch<AnalysisRecord>& analyses) {
    for (const AnalysisRecord& record : analyses) context_.emit((AnalysisView(record).*list)());
  }

 private:
  Context& context_;
};

}  // namespace

analysis::Finding to_stored(const Finding& finding) {
  auto stored = store_shared_fields<analysis::Finding>(finding);
  stored.set_unmasked_cost_ms(finding.unmasked_cost_ms > 0 ? finding.unmasked_cost_ms
                                                           : finding.cost_ms);
  for (const std::string& host : finding.hosts) stored.add_hosts(as_utf8(host));
  for (const std::string& type : finding.operators) stored.add_operators()->set_type(as_utf8(type));
  if (finding.worst_step) stored.set_worst_step(*finding.worst_step);
  if (!finding.ranks.empty()) stored.set_worst_rank(finding.ranks.front());
  return stored;
}

Finding from_stored(const analysis::Finding& stored) {
  Finding finding{.kind = stored.kind(),
                  .ranks = {stored.ranks().begin(), stored.ranks().end()},
                  .cost_ms = stored.cost_ms(),
                  .message = stored.message(),
                  .advice = stored.advice(),
                  .hosts = {stored.hosts().begin(), stored.hosts().end()},
                  .unmasked_cost_ms = stored.unmasked_cost_ms()};
  for (const auto& type : stored.operators()) finding.operators.push_back(type.type());
  if (stored.has_worst_step()) finding.worst_step = stored.worst_step();
  return finding;
}

analysis::Opportunity to_stored(const Opportunity& opportunity) {
  auto stored = store_shared_fields<analysis::Opportunity>(opportunity);
  stored.set_saving_ms(opportunity.saving_ms);
  for (const Opportunity::Operator& one : opportunity.operators) {
    analysis::OperatorCost& cost = *stored.add_operators();
    cost.set_type(as_utf8(one.type));
    cost.set_input_shapes(as_utf8(one.input_shapes));
    cost.set_ms(one.ms);
  }
  return stored;
}

Opportunity from_stored(const analysis::Opportunity& stored) {
  Opportunity opportunity{.kind = stored.kind(),
                          .ranks = {stored.ranks().begin(), stored.ranks().end()},
                          .cost_ms = stored.cost_ms(),
                          .saving_ms = stored.saving_ms(),
                          .message = stored.message(),
                          .advice = stored.advice()};
  for (const analysis::OperatorCost& cost : stored.operators()) {
    opportunity.operators.push_back({cost.type(), cost.input_shapes(), cost.ms()});
  }
  return opportunity;
}

RecordType Finding::describe() {
  return Describe<Finding>("finding")
      .column("kind", &Finding::kind, "such as slow_compute")
      .computed("ranks", ValueKind::text, ranks_cell<Finding>, "such as 0-7,16")
      .computed(
          "hosts", ValueKind::text,
          [](const Finding& finding) { return Value::of_text(join(finding.hosts, ",")); },
          "those that the ranks fill, separated by commas")
      .column("cost_ms", &Finding::cost_ms, "what fixing it alone would save in a step")
      .column("unmasked_cost_ms", &Finding::unmasked_cost_ms,
              "the same, once the other findings are fixed")
      .computed(
          "operators", ValueKind::text,
          [](const Finding& finding) { return Value::of_text(join(finding.operators, ",")); },
          "the types responsible, separated by commas")
      .column("worst_step", &Finding::worst_step)
      .column("message", &Finding::message)
      .column("advice", &Finding::advice, "what to try")
      .codec(encode_stored<Finding>, decode_stored<analysis::Finding>);
}

RecordType Opportunity::describe() {
  return Describe<Opportunity>("job_opportunity")
      .column("kind", &Opportunity::kind, "such as memory_bound")
      .computed("ranks", ValueKind::text, ranks_cell<Opportunity>, "such as 0-7,16")
      .column("cost_ms", &Opportunity::cost_ms,
              "the time in a step that goes to it, on those ranks")
      .column("saving_ms", &Opportunity::saving_ms, "what the step would gain")
      .column("message", &Opportunity::message)
      .column("advice", &Opportunity::advice, "what to try")
      .codec(encode_stored<Opportunity>, decode_stored<analysis::Opportunity>);
}

void register_findings(Registry& registry) {
  using Findings = ListingStage<&AnalysisView::findings>;
  registry
      .add<Findings>("findings", Scope::job,
                     "Lists the findings of a diagnosis as rows, for the generic stages.")
      .input("analysis", &Findings::take, "the diagnosis")
      .output<Finding>("a row for each finding, costliest first");
  using Opportunities = ListingStage<&AnalysisView::opportunities>;
  registry
      .add<Opportunities>(
          "opportunities", Scope::job,
          "Lists the opportunities of an assessment as rows, for the generic stages.")
      .input("analysis", &Opportunities::take, "the assessment")
      .output<Opportunity>("a row for each opportunity, largest saving first");
}

}  // namespace tracemill
