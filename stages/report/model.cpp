#include "stages/report/model.hpp"

#include <algorithm>
#include <cmath>

#include "tracemill/built_in.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::report {
namespace {

constexpr std::size_t findings_budget = 600 * kilobyte;
constexpr std::size_t limits_budget = 50 * kilobyte;
constexpr std::size_t collectives_budget = 400 * kilobyte;
constexpr std::size_t links_budget = 800 * kilobyte;
constexpr std::size_t memory_budget = 1200 * kilobyte;
constexpr std::size_t data_pipelines_budget = 400 * kilobyte;
constexpr std::size_t problems_budget = 1000 * kilobyte;
constexpr std::size_t most_bars = 64;
constexpr double bytes_per_mebibyte = 1 << 20;

template <class Numbers>
void write_figures(JsonWriter& json, const Numbers& numbers, double unit, double origin = 0) {
  json.begin_array();
  for (const auto number : numbers) json.raw(figure((static_cast<double>(number) - origin) / unit));
  json.end_array();
}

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

void write_finding(JsonWriter& json, const analysis::Finding& finding, const std::string* trace) {
  json.begin_object().key("kind").raw(quote(finding.kind())).key("ranks").begin_array();
  for (const int rank : finding.ranks()) json.integer(rank);
  json.end_array().key("cost_ms").real(finding.cost_ms());
  json.key("unmasked_cost_ms").real(finding.unmasked_cost_ms());
  json.key("message").raw(quote(finding.message(), longest_sentence));
  json.key("advice").raw(quote(finding.advice(), longest_sentence));
  json.key("worst_rank").integer(finding.worst_rank());
  if (finding.has_worst_step()) json.key("worst_step").integer(finding.worst_step());
  if (trace != nullptr) json.key("trace").raw(quote(*trace, longest_sentence));
  json.key("evidence").begin_array();
  for (const analysis::Evidence& chart : finding.evidence()) write_evidence(json, chart);
  json.end_array().end_object();
}

void write_findings(JsonWriter& json, Cuts& cuts, const Subject& subject) {
  int index = 0;
  write_leading(json, cuts, "findings", findings_budget, subject.analysis.findings(),
                [&](JsonWriter& item, const analysis::Finding& finding) {
                  const auto trace = subject.traces.find(index++);
                  write_finding(item, finding,
                                trace == subject.traces.end() ? nullptr : &trace->second);
                });
  write_leading(json, cuts, "limits", limits_budget, subject.analysis.limits(),
                [](JsonWriter& item, const analysis::Limit& limit) {
                  item.raw(quote(limit.message(), longest_sentence));
                });
}

void write_collectives(JsonWriter& json, Cuts& cuts, const analysis::JobAnalysis& analysis) {
  const auto write = [&](JsonWriter& item, const analysis::CollectiveSummary& summary) {
    const analysis::Group& group = analysis.layout().groups(static_cast<int>(summary.group()));
    item.begin_object().key("type").raw(quote(summary.type()));
    item.key("group").raw(quote(group.hash()));
    item.key("ranks").text(as_ranges(std::vector(group.ranks().begin(), group.ranks().end())));
    item.key("calls").raw(figure(summary.calls()));
    item.key("waiting_ms").raw(figure(summary.waiting_ms()));
    item.key("transfer_ms").raw(figure(summary.transfer_ms()));
    item.key("megabytes").raw(figure(summary.megabytes()));
    if (summary.has_latest_rank()) item.key("latest_rank").integer(summary.latest_rank());
    item.end_object();
  };
  write_leading(json, cuts, "collectives", collectives_budget, analysis.collectives(), write);
}

void write_links(JsonWriter& json, Cuts& cuts, const analysis::JobAnalysis& analysis) {
  std::vector<const analysis::Link*> links;
  for (const analysis::Link& link : analysis.links()) links.push_back(&link);
  std::ranges::stable_sort(links, {}, [](const analysis::Link* link) {
    const double typical = link->typical_gb_s();
    return std::pair(!link->slow(), typical > 0 ? link->bandwidth_gb_s() / typical : HUGE_VAL);
  });
  write_leading(json, cuts, "links", links_budget, links, [](JsonWriter& item, const auto* link) {
    item.begin_array().integer(link->source()).integer(link->target());
    item.raw(quote(link->transport())).raw(figure(link->megabytes()));
    item.raw(figure(link->bandwidth_gb_s()));
    item.raw(link->has_typical_gb_s() ? figure(link->typical_gb_s()) : "null");
    item.boolean(link->slow()).end_array();
  });
}

void write_memory(JsonWriter& json, const digest::Digest* digest) {
  const digest::Memory& memory = digest->memory();
  const auto origin = static_cast<double>(memory.curve_time_ns(0));
  json.begin_object().key("rank").integer(digest->identity().rank());
  write_figures(json.key("time_ms"), memory.curve_time_ns(), ns_per_ms, origin);
  write_figures(json.key("allocated_mib"), memory.curve_allocated_bytes(), bytes_per_mebibyte);
  write_figures(json.key("reserved_mib"), memory.curve_reserved_bytes(), bytes_per_mebibyte);
  json.key("live_at_peak").begin_array();
  for (const digest::Allocation& owner : memory.live_at_peak()) {
    json.begin_array().raw(quote(owner.name())).integer(owner.bytes()).integer(owner.count());
    json.end_array();
  }
  json.end_array().end_object();
}

void write_data_pipeline(JsonWriter& json, const digest::Digest* digest) {
  const digest::DataPipeline& pipeline = digest->data_pipeline();
  json.begin_object().key("rank").integer(digest->identity().rank());
  json.key("bottleneck").raw(quote(pipeline.bottleneck())).key("advice").begin_array();
  for (const std::string& advice : pipeline.advice()) json.raw(quote(advice, longest_sentence));
  json.end_array().key("operators").begin_array();
  for (const digest::DataOperator& step : pipeline.operators()) {
    json.begin_array().raw(quote(step.name())).integer(step.workers());
    json.raw(step.has_queue_used_pct() ? figure(step.queue_used_pct()) : "null");
    json.raw(step.has_queue_empty_pct() ? figure(step.queue_empty_pct()) : "null");
    json.raw(step.has_cpu_pct_per_worker() ? figure(step.cpu_pct_per_worker()) : "null");
    json.end_array();
  }
  json.end_array().end_object();
}

/// The digests that have a part, with the highest priority first.
template <class Has, class Priority>
std::vector<const digest::Digest*> digests_with(const Subject& subject, Has has,
                                                Priority priority) {
  std::vector<const digest::Digest*> digests;
  std::ranges::copy_if(subject.digests, std::back_inserter(digests), has);
  std::ranges::stable_sort(digests, std::greater(), priority);
  return digests;
}

void write_rank_details(JsonWriter& json, Cuts& cuts, const Subject& subject) {
  const auto with_memory = digests_with(
      subject, [](const auto* digest) { return digest->memory().curve_time_ns_size() > 0; },
      [](const auto* digest) { return digest->memory().peak_allocated_bytes(); });
  write_leading(json, cuts, "memory", memory_budget, with_memory, write_memory);

  const auto with_pipeline = digests_with(
      subject, [](const auto* digest) { return digest->data_pipeline().operators_size() > 0; },
      [](const auto* digest) { return !digest->data_pipeline().bottleneck().empty(); });
  write_leading(json, cuts, "data_pipelines", data_pipelines_budget, with_pipeline,
                write_data_pipeline);
}

struct RankProblem {
  const Problem* problem;
  std::optional<int> rank;
};

void write_problem(JsonWriter& json, const RankProblem& entry) {
  const Problem& problem = *entry.problem;
  json.begin_object();
  if (entry.rank) json.key("rank").integer(*entry.rank);
  json.key("damage").boolean(problem.severity == Severity::damage);
  json.key("code").raw(quote(problem.code));
  json.key("text").raw(quote(problem.to_string(), longest_sentence)).end_object();
}

void write_problems(JsonWriter& json, Cuts& cuts, const Subject& subject) {
  std::vector<RankProblem> problems;
  for (const Problem& problem : subject.job_problems) problems.push_back({&problem, {}});
  for (const CaptureOutcome& outcome : subject.captures) {
    for (const Problem& problem : outcome.problems) problems.push_back({&problem, outcome.rank});
  }
  std::ranges::stable_partition(problems, [](const RankProblem& entry) {
    return entry.problem->severity == Severity::damage;
  });
  write_leading(json, cuts, "problems", problems_budget, problems, write_problem);
}

void write_night(JsonWriter& json, const NightRecord& night) {
  json.begin_object().key("job").raw(quote(night.job, longest_sentence));
  json.key("label").raw(quote(night.label, longest_sentence));
  json.key("index").raw(quote(night.index, longest_sentence)).key("sentences").begin_array();
  for (const std::string_view sentence : split(night.sentences, '\n')) {
    json.raw(quote(sentence, longest_sentence));
  }
  std::string regression;
  for (const char c : night.regression) regression += c == '<' ? "\\u003c" : std::string(1, c);
  json.end_array().key("regression").raw(regression).end_object();
}

}  // namespace

void write_breakdown(JsonWriter& json, const analysis::Breakdown& breakdown) {
  const double parts[] = {breakdown.compute_ms(),    breakdown.transfer_ms(),
                          breakdown.waiting_ms(),    breakdown.idle_ms(),
                          breakdown.overlapped_ms(), breakdown.data_wait_ms()};
  write_figures(json, parts, 1);
}

std::string model_of(const Subject& subject) {
  std::string text;
  JsonWriter json(text);
  Cuts cuts;
  json.begin_object().key("version").text(version());
  if (subject.analysis.has_step_time_ms()) {
    json.key("step_time_ms").real(subject.analysis.step_time_ms());
  }
  write_breakdown(json.key("breakdown"), subject.analysis.breakdown());
  if (subject.night) write_night(json.key("night"), *subject.night);
  write_findings(json, cuts, subject);
  write_ranks(json, cuts, subject);
  write_collectives(json, cuts, subject.analysis);
  write_links(json, cuts, subject.analysis);
  write_rank_details(json, cuts, subject);
  write_problems(json, cuts, subject);
  cuts.write(json.key("cuts"));
  json.end_object();
  return text;
}

}  // namespace tracemill::report
