#include <map>

#include <fmt/core.h>

#include "stages/diagnosis/analysis_record.hpp"
#include "stages/diagnosis/phrases.hpp"
#include "stages/diagnosis/register.hpp"
#include "tracemill/json_writer.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/stage.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

using analysis::JobAnalysis;

constexpr int decimal_places = 6;  // a nanosecond, in milliseconds
constexpr int most_announced_findings = 10;
constexpr int most_announced_opportunities = 3;

void write(JsonWriter& json, double number) {
  json.real(round_to(number, decimal_places));
}
void write(JsonWriter& json, int number) {
  json.integer(number);
}
void write(JsonWriter& json, const std::string& text) {
  json.text(text);
}
void write(JsonWriter& json, const analysis::OperatorExcess& type);
void write(JsonWriter& json, const analysis::Evidence& chart);
void write(JsonWriter& json, const analysis::Finding& finding);
void write(JsonWriter& json, const analysis::Limit& limit);
void write(JsonWriter& json, const analysis::AccountEntry& entry);
void write(JsonWriter& json, const analysis::OperatorCost& cost);
void write(JsonWriter& json, const analysis::Opportunity& opportunity);
void write(JsonWriter& json, const analysis::HostGap& gap);
void write(JsonWriter& json, const analysis::PassKind& kind);

template <class List>
  requires requires(const List& list) { list.Get(0); }
void write(JsonWriter& json, const List& items) {
  json.begin_array();
  for (const auto& item : items) write(json, item);
  json.end_array();
}

void write(JsonWriter& json, const analysis::OperatorExcess& type) {
  json.begin_object().key("type").text(type.type());
  write(json.key("culprit_ms"), type.culprit_ms());
  write(json.key("peer_ms"), type.peer_ms());
  json.end_object();
}

void write(JsonWriter& json, const analysis::Evidence& chart) {
  json.begin_object().key("title").text(chart.title()).key("unit").text(chart.unit());
  write(json.key("labels"), chart.labels());
  write(json.key("culprit"), chart.culprit());
  write(json.key("peers"), chart.peers());
  json.end_object();
}

void write(JsonWriter& json, const analysis::Finding& finding) {
  json.new_line().begin_object().key("kind").text(finding.kind());
  write(json.key("ranks"), finding.ranks());
  write(json.key("hosts"), finding.hosts());
  write(json.key("cost_ms"), finding.cost_ms());
  write(json.key("unmasked_cost_ms"), finding.unmasked_cost_ms());
  json.key("message").text(finding.message()).key("advice").text(finding.advice());
  write(json.key("operators"), finding.operators());
  write(json.key("evidence"), finding.evidence());
  json.key("worst_rank").integer(finding.worst_rank());
  if (finding.has_worst_step()) json.key("worst_step").integer(finding.worst_step());
  if (finding.has_healthy_rank()) json.key("healthy_rank").integer(finding.healthy_rank());
  json.end_object();
}

void write(JsonWriter& json, const analysis::Limit& limit) {
  json.new_line().begin_object().key("code").text(limit.code());
  write(json.key("ranks"), limit.ranks());
  json.key("message").text(limit.message()).end_object();
}

void write(JsonWriter& json, const analysis::AccountEntry& entry) {
  json.new_line().begin_object().key("part").text(entry.part()).key("kind").text(entry.kind());
  write(json.key("ms"), entry.ms());
  json.end_object();
}

void write(JsonWriter& json, const analysis::OperatorCost& cost) {
  json.begin_object().key("type").text(cost.type()).key("input_shapes").text(cost.input_shapes());
  write(json.key("ms"), cost.ms());
  json.end_object();
}

void write(JsonWriter& json, const analysis::Opportunity& opportunity) {
  json.new_line().begin_object().key("kind").text(opportunity.kind());
  write(json.key("ranks"), opportunity.ranks());
  write(json.key("cost_ms"), opportunity.cost_ms());
  write(json.key("saving_ms"), opportunity.saving_ms());
  json.key("message").text(opportunity.message()).key("advice").text(opportunity.advice());
  write(json.key("operators"), opportunity.operators());
  json.end_object();
}

void write(JsonWriter& json, const analysis::HostGap& gap) {
  json.new_line().begin_object().key("kind").text(gap.kind()).key("name").text(gap.name());
  write(json.key("ms"), gap.ms());
  json.end_object();
}

void write(JsonWriter& json, const analysis::PassKind& kind) {
  json.new_line().begin_object().key("kind").text(kind.name());
  json.key("steps").integer(kind.steps_size());
  write(json.key("median_ms"), kind.median_ms());
  write(json.key("p99_ms"), kind.p99_ms());
  write(json.key("mean_ms"), kind.mean_ms());
  json.end_object();
}

void write(JsonWriter& json, const analysis::Assessment& assessment) {
  json.begin_object().key("state").text(assessment.state());
  json.key("message").text(assessment.message()).end_object();
}

void write(JsonWriter& json, const analysis::Coverage& coverage) {
  json.begin_object().key("ranks").integer(coverage.ranks());
  json.key("job_ranks").integer(coverage.job_ranks()).key("steps").integer(coverage.steps());
  json.key("steps_from").text(coverage.steps_from()).end_object();
}

void write(JsonWriter& json, const analysis::Breakdown& breakdown) {
  json.begin_object();
  write(json.key("compute_ms"), breakdown.compute_ms());
  write(json.key("transfer_ms"), breakdown.transfer_ms());
  write(json.key("waiting_ms"), breakdown.waiting_ms());
  write(json.key("idle_ms"), breakdown.idle_ms());
  json.end_object();
}

void write(JsonWriter& json, const analysis::Efficiency& efficiency) {
  const auto figure = [&](const char* name, bool is_known, double value) {
    is_known ? write(json.key(name), value) : void(json.key(name).null());
  };
  json.begin_object();
  figure("peak_tflops", efficiency.has_peak_tflops(), efficiency.peak_tflops());
  figure("tflop_per_step", efficiency.has_tflop_per_step(), efficiency.tflop_per_step());
  figure("mfu_pct", efficiency.has_mfu_pct(), efficiency.mfu_pct());
  figure("memory_gb_s", efficiency.has_memory_gb_s(), efficiency.memory_gb_s());
  json.key("peak_from");
  efficiency.peak_from().empty() ? json.null() : json.text(efficiency.peak_from());
  write(json.key("unpriced"), efficiency.unpriced());
  write(json.key("notes"), efficiency.notes());
  json.end_object();
}

template <class Item>
std::string as_json(const Item& item) {
  std::string text;
  JsonWriter json(text);
  write(json, item);
  return text;
}

class VerdictStage {
 public:
  explicit VerdictStage(Context& context) : job_(context.job()) {}

  void take(const Batch<AnalysisRecord>& analyses) {
    for (const AnalysisRecord& record : analyses) {
      summarize(*record.analysis);
      announce_step_time(*record.analysis);
      announce_verdict(*record.analysis);
    }
  }

 private:
  void summarize(const JobAnalysis& analysis) {
    if (analysis.has_step_time_ms()) {
      job_.summarize("step_time_ms", as_json(analysis.step_time_ms()));
      job_.summarize("breakdown", as_json(analysis.breakdown()));
    }
    job_.summarize("assessment", as_json(analysis.assessment()));
    job_.summarize("coverage", as_json(analysis.coverage()));
    job_.summarize("account", as_json(analysis.account()));
    job_.summarize("passes", as_json(analysis.passes()));
    job_.summarize("host_gaps", as_json(analysis.host_gaps()));
    job_.summarize("opportunities", as_json(analysis.opportunities()));
    job_.summarize("efficiency", as_json(analysis.efficiency()));
    job_.summarize("findings", as_json(analysis.findings()));
    job_.summarize("not_judged", as_json(analysis.limits()));

    std::map<int, Nanoseconds> offsets;
    for (const analysis::Rank& rank : analysis.ranks()) {
      if (rank.has_clock_offset_ns()) offsets[rank.rank()] = rank.clock_offset_ns();
    }
    for (const CaptureOutcome& outcome : job_.captures()) {
      const auto offset = offsets.find(outcome.rank);
      if (!outcome.in_job || offset == offsets.end()) continue;
      std::string text;
      append_microseconds(text, offset->second);
      job_.summarize(*outcome.capture, "clock_offset_us", std::move(text));
    }
  }

  void announce_step_time(const JobAnalysis& analysis) {
    if (!analysis.has_step_time_ms()) return;
    using diagnosis::milliseconds;
    const analysis::Breakdown& parts = analysis.breakdown();
    job_.announce(fmt::format("Step time: {} (compute {}, transfer {}, waiting {}, idle {})",
                              milliseconds(analysis.step_time_ms()),
                              milliseconds(parts.compute_ms()), milliseconds(parts.transfer_ms()),
                              milliseconds(parts.waiting_ms()), milliseconds(parts.idle_ms())));
    announce_passes(analysis);

    announce_efficiency(analysis.efficiency());

    std::map<int, bool> judged;
    for (const CaptureOutcome& outcome : job_.captures()) judged[outcome.rank] = false;
    for (const analysis::Rank& rank : analysis.ranks()) judged[rank.rank()] = rank.steps_size() > 0;
    std::vector<int> left_out;
    for (const auto& [rank, is_judged] : judged) {
      if (!is_judged) left_out.push_back(rank);
    }
    const analysis::Coverage& coverage = analysis.coverage();
    job_.announce(
        fmt::format("Coverage: {} of {}, {}{}", coverage.ranks(),
                    counted(coverage.job_ranks(), "rank"), counted(coverage.steps(), "step"),
                    left_out.empty() ? "" : "; without " + diagnosis::name_ranks(left_out)));
    for (const analysis::Limit& limit : analysis.limits())
      job_.announce("Limit: " + limit.message());
  }

  void announce_efficiency(const analysis::Efficiency& efficiency) {
    const char* notes = efficiency.notes().empty() ? "" : "; see the notes in summary.json";
    if (efficiency.has_mfu_pct()) {
      job_.announce(fmt::format("MFU: {:.1f}% of {:.0f} TFLOP/s{}", efficiency.mfu_pct(),
                                efficiency.peak_tflops(), notes));
    } else if (!efficiency.ranks().empty() && !efficiency.notes().empty()) {
      job_.announce(fmt::format("MFU: unknown{}", notes));
    }
  }

  /// Where the mean step says too little: for inferred passes, and for unlike ones.
  void announce_passes(const JobAnalysis& analysis) {
    const std::string& origin = analysis.coverage().steps_from();
    if (analysis.passes_size() < 2 && origin != "iterations" && origin != "pattern") return;
    std::vector<std::string> kinds;
    for (const analysis::PassKind& kind : analysis.passes()) {
      kinds.push_back(fmt::format("{}{}, median {}, 99th percentile {}", kind.steps_size(),
                                  analysis.passes_size() > 1 ? " " + kind.name() : "",
                                  diagnosis::milliseconds(kind.median_ms()),
                                  diagnosis::milliseconds(kind.p99_ms())));
    }
    job_.announce(fmt::format("Passes, by {}: {}", origin, join(kinds, "; ")));
  }

  void announce_verdict(const JobAnalysis& analysis) {
    const analysis::Assessment& assessment = analysis.assessment();
    job_.announce(
        fmt::format("Assessment: {}. {}", assessment.state(), printable(assessment.message())));
    if (analysis.findings().empty() && analysis.has_step_time_ms()) job_.announce("Findings: none");
    announce_list("Findings:", analysis.findings(), most_announced_findings);
    announce_list("Opportunities:", analysis.opportunities(), most_announced_opportunities);
  }

  template <class List>
  void announce_list(const char* heading, const List& items, int most) {
    if (!items.empty()) job_.announce(heading);
    for (int i = 0; i < std::min(items.size(), most); ++i) {
      job_.announce(
          printable(fmt::format("  {}. {}: {}", i + 1, items[i].kind(), items[i].message())));
    }
    if (items.size() > most) {
      job_.announce(fmt::format("  and {} more in summary.json", items.size() - most));
    }
  }

  Job& job_;
};

}  // namespace

void register_verdict(Registry& registry) {
  registry
      .add<VerdictStage>(
          "verdict", Scope::job,
          "Puts the assessment, the account of the step, the findings, the opportunities "
          "and the clock offsets in summary.json, and prints the gist of them.")
      .input("analysis", &VerdictStage::take, "the assessment, or a diagnosis");
}

}  // namespace tracemill
