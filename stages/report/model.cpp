#include "stages/report/model.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "stages/database/files.hpp"
#include "stages/digest/digest_record.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/built_in.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::report {
namespace {

constexpr std::size_t collectives_budget = 400 * kilobyte;
constexpr std::size_t links_budget = 800 * kilobyte;
constexpr std::size_t memory_budget = 1000 * kilobyte;
constexpr std::size_t data_pipelines_budget = 400 * kilobyte;
constexpr std::size_t problems_budget = 900 * kilobyte;
constexpr double bytes_per_mebibyte = 1 << 20;
/// A device that idles for less of its step while a batch is fetched is not short of data.
constexpr double least_starved_share = 0.01;

template <class Numbers>
void write_figures(JsonWriter& json, const Numbers& numbers, double unit, double origin = 0) {
  json.begin_array();
  for (const auto number : numbers) json.raw(figure((static_cast<double>(number) - origin) / unit));
  json.end_array();
}

void write_collectives(JsonWriter& json, Cuts& cuts, const analysis::JobAnalysis& analysis) {
  const auto write = [&](JsonWriter& item, const analysis::CollectiveSummary& summary) {
    const analysis::Group& group = analysis.layout().groups(static_cast<int>(summary.group()));
    item.begin_object().key("type").raw(quote(summary.type()));
    item.key("group").raw(quote(group.hash())).key("role").raw(quote(group.role()));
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

/// How a rank fares for data.
struct DataSupply {
  const digest::Digest* digest = nullptr;
  double wait_ms = 0;  // 0 if it was not timed
  bool starved = false;
};

DataSupply supply_of(const digest::Digest& digest, const analysis::JobAnalysis& analysis) {
  double waited = 0;
  double idled = 0;
  double total = 0;
  for (const digest::Step& step : digest.steps()) {
    waited += static_cast<double>(step.data_wait_ns());
    idled += static_cast<double>(step.idle_in_fetch_ns());
    total += static_cast<double>(step_time(step));
  }
  bool is_anyone_named = false;
  bool is_named = false;
  for (const analysis::Finding& finding : analysis.findings()) {
    if (finding.kind() != "data_wait") continue;
    is_anyone_named |= !finding.ranks().empty();
    is_named |= std::ranges::binary_search(finding.ranks(), digest.identity().rank());
  }
  return {.digest = &digest,
          .wait_ms = waited / ns_per_ms / std::max(1, digest.steps_size()),
          .starved = is_anyone_named ? is_named : idled > least_starved_share * total};
}

void write_data_pipeline(JsonWriter& json, const DataSupply& supply) {
  const digest::DataPipeline& pipeline = supply.digest->data_pipeline();
  json.begin_object().key("rank").integer(supply.digest->identity().rank());
  json.key("wait_ms").raw(figure(supply.wait_ms)).key("starved").boolean(supply.starved);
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

void write_rank_details(JsonWriter& json, Cuts& cuts, const Subject& subject) {
  std::vector<const digest::Digest*> with_memory;
  std::vector<DataSupply> supplies;
  for (const digest::Digest* digest : subject.digests) {
    if (digest->memory().curve_time_ns_size() > 0) with_memory.push_back(digest);
    if (digest->data_pipeline().operators_size() > 0) {
      supplies.push_back(supply_of(*digest, subject.analysis));
    }
  }
  std::ranges::stable_sort(with_memory, std::greater(), [](const digest::Digest* digest) {
    return digest->memory().peak_allocated_bytes();
  });
  write_leading(json, cuts, "memory", memory_budget, with_memory, write_memory);

  std::ranges::stable_sort(supplies, std::greater(), [](const DataSupply& supply) {
    const bool has_bottleneck = !supply.digest->data_pipeline().bottleneck().empty();
    return std::tuple(supply.starved, supply.wait_ms, has_bottleneck);
  });
  write_leading(json, cuts, "data_pipelines", data_pipelines_budget, supplies, write_data_pipeline);
}

/// What tells why a section is empty.
void write_inputs(JsonWriter& json, std::span<const CaptureOutcome> outcomes) {
  bool is_detailed = false;
  bool has_matrix = false;
  for (const CaptureOutcome& outcome : outcomes) {
    if (outcome.capture == nullptr) continue;
    const std::string level = info_of(*outcome.capture).profiler_level;
    is_detailed |= level == "Level1" || level == "Level2";
    has_matrix |= !outcome.capture->files_of(role::communication_matrix).empty() ||
                  database::has_analysis_file(*outcome.capture);
  }
  json.key("is_level1").boolean(is_detailed).key("has_matrix").boolean(has_matrix);
}

struct RankProblem {
  const Problem* problem;
  const CaptureOutcome* outcome;  // null for one of the whole job
};

void write_problem(JsonWriter& json, const RankProblem& entry) {
  const Problem& problem = *entry.problem;
  json.begin_object();
  if (const CaptureOutcome* const outcome = entry.outcome) {
    json.key("rank").integer(outcome->rank);
    if (outcome->capture != nullptr) json.key("capture").raw(quote(outcome->capture->name));
  }
  json.key("damage").boolean(problem.severity == Severity::damage);
  json.key("code").raw(quote(problem.code));
  json.key("text").raw(quote(problem.to_string(), longest_sentence)).end_object();
}

void write_problems(JsonWriter& json, Cuts& cuts, const Subject& subject) {
  std::vector<RankProblem> problems;
  for (const Problem& problem : subject.job_problems) problems.push_back({&problem, nullptr});
  for (const CaptureOutcome& outcome : subject.captures) {
    for (const Problem& problem : outcome.problems) problems.push_back({&problem, &outcome});
  }
  std::ranges::stable_partition(problems, [](const RankProblem& entry) {
    return entry.problem->severity == Severity::damage;
  });
  write_leading(json, cuts, "problems", problems_budget, problems, write_problem);
}

}  // namespace

const digest::Digest* digest_of(const Subject& subject, int rank) {
  const auto number = [](const digest::Digest* digest) { return digest->identity().rank(); };
  const auto found = std::ranges::lower_bound(subject.digests, rank, {}, number);
  return found != subject.digests.end() && number(*found) == rank ? *found : nullptr;
}

const analysis::Rank* analysis_of(const Subject& subject, int rank) {
  const auto& ranks = subject.analysis.ranks();
  const auto found = std::ranges::lower_bound(ranks, rank, {}, &analysis::Rank::rank);
  return found != ranks.end() && found->rank() == rank ? &*found : nullptr;
}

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
  write_inputs(json, subject.captures);
  write_verdict(json, cuts, subject);
  write_ranks(json, cuts, subject);
  write_collectives(json, cuts, subject.analysis);
  write_slowest_calls(json, subject);
  write_links(json, cuts, subject.analysis);
  write_rank_details(json, cuts, subject);
  write_problems(json, cuts, subject);
  cuts.write(json.key("cuts"));
  json.end_object();
  return text;
}

}  // namespace tracemill::report
