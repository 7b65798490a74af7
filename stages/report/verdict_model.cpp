// The parts of the model that repeat the verdict. Nothing is judged here.
#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "stages/report/model.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::report {
namespace {

constexpr std::size_t findings_budget = 600 * kilobyte;
constexpr std::size_t opportunities_budget = 100 * kilobyte;
constexpr std::size_t short_list_budget = 50 * kilobyte;
constexpr std::size_t most_bars = 64;
constexpr int most_timelines = 8;
constexpr int most_operators_named = 12;

void write_evidence(JsonWriter& json, const analysis::Evidence& chart) {
  std::vector<double> gaps(chart.labels_size());
  for (int bar = 0; bar < chart.labels_size(); ++bar) {
    gaps[bar] = std::abs(chart.culprit(bar) - chart.peers(bar));
  }
  json.begin_object().key("title").raw(quote(chart.title())).key("unit").raw(quote(chart.unit()));
  json.key("total").integer(chart.labels_size()).key("bars").begin_array();
  for (const int bar : peaks_of(gaps, most_bars)) {
    json.begin_array().raw(quote(chart.labels(bar)));
    json.raw(figure(chart.culprit(bar))).raw(figure(chart.peers(bar))).end_array();
  }
  json.end_array().end_object();
}

void write_finding(JsonWriter& json, const Subject& subject, int index) {
  const analysis::Finding& finding = subject.analysis.findings(index);
  json.begin_object().key("kind").raw(quote(finding.kind())).key("ranks").begin_array();
  for (const int rank : finding.ranks()) json.integer(rank);
  json.end_array().key("cost_ms").real(finding.cost_ms());
  json.key("unmasked_cost_ms").real(finding.unmasked_cost_ms());
  json.key("message").raw(quote(finding.message(), longest_sentence));
  json.key("advice").raw(quote(finding.advice(), longest_sentence));
  if (finding.has_worst_step()) json.key("worst_step").integer(finding.worst_step());
  // Another stage's finding that names no rank has never set this field.
  if (!finding.ranks().empty() || !finding.evidence().empty()) {
    json.key("worst_rank").integer(finding.worst_rank());
    if (index < most_timelines) write_timeline(json, subject, finding);
  }
  if (const auto trace = subject.traces.find(index); trace != subject.traces.end()) {
    json.key("trace").raw(quote(trace->second, longest_sentence));
  }
  json.key("evidence").begin_array();
  for (const analysis::Evidence& chart : finding.evidence()) write_evidence(json, chart);
  json.end_array().end_object();
}

void write_opportunity(JsonWriter& json, const analysis::Opportunity& opportunity) {
  const std::vector<int> ranks(opportunity.ranks().begin(), opportunity.ranks().end());
  json.begin_object().key("kind").raw(quote(opportunity.kind()));
  json.key("ranks").text(as_ranges(ranks));
  json.key("cost_ms").real(opportunity.cost_ms()).key("saving_ms").real(opportunity.saving_ms());
  json.key("message").raw(quote(opportunity.message(), longest_sentence));
  json.key("advice").raw(quote(opportunity.advice(), longest_sentence));
  json.key("operators").begin_array();
  for (int i = 0; i < std::min(most_operators_named, opportunity.operators_size()); ++i) {
    const analysis::OperatorCost& cost = opportunity.operators(i);
    json.begin_array().raw(quote(cost.type())).raw(quote(cost.input_shapes()));
    json.raw(figure(cost.ms())).end_array();
  }
  json.end_array().end_object();
}

void write_rate(JsonWriter& json, const analysis::OperatorRate& rate) {
  json.begin_object().key("type").raw(quote(rate.type()));
  json.key("shapes").raw(quote(rate.input_shapes())).key("ms").raw(figure(rate.ms()));
  json.key("flops").raw(figure(rate.flops())).key("bytes").raw(figure(rate.bytes()));
  json.key("bound").raw(quote(rate.bound()));
  if (rate.has_peak_pct()) json.key("peak_pct").raw(figure(rate.peak_pct()));
  json.end_object();
}

void write_sentence(JsonWriter& json, std::string_view sentence) {
  json.raw(quote(sentence, longest_sentence));
}

void write_efficiency(JsonWriter& json, Cuts& cuts, const analysis::Efficiency& efficiency) {
  json.key("efficiency").begin_object();
  if (efficiency.has_peak_tflops()) json.key("peak_tflops").real(efficiency.peak_tflops());
  if (efficiency.has_tflop_per_step()) json.key("tflop_per_step").real(efficiency.tflop_per_step());
  if (efficiency.has_mfu_pct()) json.key("mfu_pct").real(efficiency.mfu_pct());
  if (efficiency.has_memory_gb_s()) json.key("memory_gb_s").real(efficiency.memory_gb_s());
  write_leading(json, cuts, "rates", short_list_budget, efficiency.operators(), write_rate);
  write_leading(json, cuts, "notes", short_list_budget, efficiency.notes(), write_sentence);
  json.key("peak_from").raw(quote(efficiency.peak_from()));
  json.end_object();
}

void write_host_gap(JsonWriter& json, const analysis::HostGap& gap) {
  json.begin_object().key("kind").raw(quote(gap.kind())).key("name").raw(quote(gap.name()));
  json.key("ms").raw(figure(gap.ms())).end_object();
}

void write_account_entry(JsonWriter& json, const analysis::AccountEntry& entry) {
  json.begin_object().key("part").raw(quote(entry.part())).key("kind").raw(quote(entry.kind()));
  json.key("ms").raw(figure(entry.ms())).end_object();
}

void write_assessment(JsonWriter& json, const analysis::JobAnalysis& analysis) {
  json.key("assessment").begin_object().key("state").raw(quote(analysis.assessment().state()));
  json.key("message").raw(quote(analysis.assessment().message(), longest_sentence)).end_object();
  const analysis::Coverage& coverage = analysis.coverage();
  json.key("coverage").begin_object().key("ranks").integer(coverage.ranks());
  json.key("job_ranks").integer(coverage.job_ranks()).key("steps").integer(coverage.steps());
  json.key("steps_from").raw(quote(coverage.steps_from())).end_object();
}

void write_night(JsonWriter& json, const NightRecord& night) {
  json.begin_object().key("job").raw(quote(night.job, longest_sentence));
  json.key("label").raw(quote(night.label, longest_sentence));
  json.key("index").raw(quote(night.index, longest_sentence)).key("sentences").begin_array();
  for (const std::string_view sentence : split(night.sentences, '\n'))
    write_sentence(json, sentence);
  json.end_array().key("regression").raw(script_safe(night.regression)).end_object();
}

void write_jobs(JsonWriter& json, const Subject& subject) {
  json.key("jobs").begin_array();
  for (const JobInfo& job : subject.jobs) {
    json.begin_object().key("name").raw(quote(job.name));
    json.key("folder").raw(quote(job.folder, longest_sentence));
    json.key("is_main").boolean(job.is_main).key("is_this").boolean(job.name == subject.job);
    if (!job.assessment.empty()) json.key("assessment").raw(script_safe(job.assessment));
    json.end_object();
  }
  json.end_array();
}

}  // namespace

void write_verdict(JsonWriter& json, Cuts& cuts, const Subject& subject) {
  const analysis::JobAnalysis& analysis = subject.analysis;
  write_assessment(json, analysis);
  if (subject.night) write_night(json.key("night"), *subject.night);
  write_jobs(json, subject);
  write_leading(json, cuts, "account", short_list_budget, analysis.account(), write_account_entry);
  write_leading(json, cuts, "findings", findings_budget, analysis.findings(),
                [&subject, index = 0](JsonWriter& item, const analysis::Finding&) mutable {
                  write_finding(item, subject, index++);
                });
  write_leading(json, cuts, "limits", short_list_budget, analysis.limits(),
                [](JsonWriter& item, const analysis::Limit& limit) {
                  write_sentence(item, limit.message());
                });
  write_leading(json, cuts, "opportunities", opportunities_budget, analysis.opportunities(),
                write_opportunity);
  write_efficiency(json, cuts, analysis.efficiency());
  write_leading(json, cuts, "host_gaps", short_list_budget, analysis.host_gaps(), write_host_gap);
}

}  // namespace tracemill::report
