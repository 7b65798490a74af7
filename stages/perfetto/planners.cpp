// The stages that decide, from the diagnosis, what goes into traces of several ranks.

#include <cmath>
#include <map>

#include <fmt/core.h>

#include "stages/diagnosis/analysis_record.hpp"
#include "stages/perfetto/records.hpp"
#include "stages/perfetto/register.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/steps.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::perfetto {
namespace {

constexpr ProblemKind trace_not_written{"perfetto_not_written", Severity::damage};
constexpr ProblemKind no_timeline{"perfetto_no_timeline", Severity::note};
constexpr ProblemKind not_aligned{"perfetto_not_aligned", Severity::note};

using Window = TracePlan::Window;

/// A rank with a timeline, and its part in a trace.
struct Member {
  const Capture* capture = nullptr;
  bool is_aligned = false;
  std::vector<TracePlan::Step> steps;  // those whose time is known
  TracePlan plan;
};
using Members = std::map<int, Member>;

Members members_of(const Job& job, const analysis::JobAnalysis& analysis) {
  Members members;
  for (const CaptureOutcome& outcome : job.captures()) {
    if (!outcome.in_job || lacks<Supply::events>(*outcome.capture)) continue;
    members[outcome.rank] = {.capture = outcome.capture, .plan = {.rank = outcome.rank}};
  }
  for (const analysis::Rank& rank : analysis.ranks()) {
    const auto found = members.find(rank.rank());
    if (found == members.end()) continue;
    Member& member = found->second;
    member.is_aligned = rank.has_clock_offset_ns();
    member.plan.clock_offset = rank.clock_offset_ns();
    for (const analysis::RankStep& step : rank.steps()) {
      if (step.end_ns() <= step.start_ns()) continue;
      member.steps.push_back({step.number(), {step.start_ns(), step.end_ns()}});
    }
  }
  return members;
}

/// Numbers are padded, since Perfetto sorts by name.
void add_labels(Members& members) {
  const std::size_t width = std::to_string(members.rbegin()->first).size();
  for (auto& [rank, member] : members) member.plan.label = fmt::format("Rank {:0{}}", rank, width);
}

void add_meetings(const analysis::JobAnalysis& analysis, Members& members) {
  std::uint64_t flow = 0;
  for (const analysis::Arrival& arrival : analysis.arrivals()) {
    const auto last = members.find(arrival.last_rank());
    if (last == members.end() || !last->second.is_aligned) continue;
    const Nanoseconds last_start = arrival.last_start_ns();
    for (int index = 0; index < arrival.waiting_ranks_size(); ++index) {
      const auto waiting = members.find(arrival.waiting_ranks(index));
      if (waiting == members.end() || !waiting->second.is_aligned) continue;
      TracePlan& from = last->second.plan;
      TracePlan& to = waiting->second.plan;
      from.meetings.push_back({++flow, last_start, from.rank, last_start});
      to.meetings.push_back({flow, arrival.waiting_start_ns(index), from.rank,
                             last_start - from.clock_offset + to.clock_offset});
    }
  }
}

void emit_plans(const Context& context, const analysis::JobAnalysis& analysis, Members members) {
  add_meetings(analysis, members);
  for (auto& [rank, member] : members) {
    std::vector<TracePlan> plans;
    plans.push_back(std::move(member.plan));
    context.emit(Batch<TracePlan>(std::move(plans)).with_origin(*member.capture));
  }
}

std::string ranks_phrase(const std::vector<int>& ranks) {
  return (ranks.size() == 1 ? "rank " : "ranks ") + as_ranges(ranks);
}

class JobTracePlanner {
 public:
  explicit JobTracePlanner(Context& context) : context_(context), options_(context.options()) {}

  void take(const Batch<AnalysisRecord>& records) {
    const analysis::JobAnalysis& analysis = *records[0].analysis;
    Members members = choose_members(analysis);
    if (members.empty()) return;
    add_labels(members);
    const NumberSet steps = chosen_steps(context_);
    std::vector<int> unaligned;
    for (auto& [rank, member] : members) {
      TracePlan& plan = member.plan;
      plan.file =
          options_.flag("per_rank") ? fmt::format("perfetto/rank_{}.pftrace", rank) : "job.pftrace";
      plan.layers = options_.list("layers");
      plan.max_size = options_.integer("max_size");
      limit_steps(steps, member);
      if (plan.max_size > 0) plan.cuts = member.steps;
      if (!member.is_aligned) unaligned.push_back(rank);
    }
    if ((options_.given("from_ms") || options_.given("to_ms")) && !limit_time(members)) {
      return context_.report(trace_not_written, {},
                             "no Perfetto trace is written: from_ms and to_ms count from the first "
                             "chosen step, and there is none");
    }
    if (members.size() > 1 && !unaligned.empty()) {
      context_.report(not_aligned, {},
                      fmt::format("the Perfetto trace leaves the clock of {} as it is: no "
                                  "collective ties it to the others",
                                  ranks_phrase(unaligned)));
    }
    emit_plans(context_, analysis, std::move(members));
  }

 private:
  Members choose_members(const analysis::JobAnalysis& analysis) const {
    const NumberSet ranks = NumberSet::parse(options_.text("ranks")).value();
    Members members = members_of(context_.job(), analysis);
    std::erase_if(members, [&](const auto& member) { return !ranks.contains(member.first); });
    std::vector<int> lacking;
    for (const CaptureOutcome& outcome : context_.job().captures()) {
      if (outcome.in_job && ranks.contains(outcome.rank) && !members.contains(outcome.rank)) {
        lacking.push_back(outcome.rank);
      }
    }
    const std::string cause = lacking.empty()
                                  ? "none of the chosen ranks was read"
                                  : "there is no timeline (msprof_*.json or trace_view.json) for " +
                                        ranks_phrase(lacking);
    if (members.empty()) {
      context_.report(trace_not_written, {}, "no Perfetto trace is written: " + cause);
    } else if (!lacking.empty()) {
      context_.report(no_timeline, {}, "left out of the Perfetto trace: " + cause);
    }
    return members;
  }

  static void limit_steps(const NumberSet& chosen, Member& member) {
    const bool is_unmarked = member.steps.size() == 1 && member.steps[0].number == 0;
    const auto is_unwanted = [&](const auto& step) { return !chosen.contains(step.number); };
    // After --steps there is none to remove, and the timeline has been limited already.
    if (is_unmarked || std::erase_if(member.steps, is_unwanted) == 0) return;
    member.plan.windows.clear();
    for (const TracePlan::Step& step : member.steps) member.plan.windows.push_back(step.window);
  }

  /// False if no step is known to count from.
  bool limit_time(Members& members) const {
    std::optional<Nanoseconds> origin;
    for (const auto& [rank, member] : members) {
      if (member.steps.empty()) continue;
      const Nanoseconds start = member.steps[0].window.start - member.plan.clock_offset;
      origin = std::min(origin.value_or(start), start);
    }
    if (!origin) return false;
    for (auto& [rank, member] : members) {
      const auto own_time = [&](const char* option, Nanoseconds otherwise) -> Nanoseconds {
        constexpr double nanoseconds_per_ms = 1e6;
        constexpr double longest_ms = 1e12;  // 30 years, which cannot overflow
        if (!options_.given(option)) return otherwise;
        return *origin + member.plan.clock_offset +
               std::llround(std::min(options_.real(option), longest_ms) * nanoseconds_per_ms);
      };
      const Window range{own_time("from_ms", Window().start), own_time("to_ms", Window().end)};
      for (Window& window : member.plan.windows) {
        window = {std::max(window.start, range.start), std::min(window.end, range.end)};
      }
      std::erase_if(member.plan.windows, [](Window window) { return window.end <= window.start; });
    }
    return true;
  }

  Context& context_;
  const Options& options_;
};

void check_job_trace(Check& check) {
  const Options& options = check.options();
  check_steps_option(check);
  if (!NumberSet::parse(options.text("ranks"))) {
    check.error("ranks", "'" + options.text("ranks") + "' is not a list of ranks such as 0-7,16");
  }
  if (options.given("to_ms") && options.real("to_ms") <= options.real("from_ms")) {
    check.error("to_ms", "to_ms must be greater than from_ms");
  }
}

class EvidencePlanner {
 public:
  explicit EvidencePlanner(Context& context) : context_(context) {}

  void take(const Batch<AnalysisRecord>& records) {
    const analysis::JobAnalysis& analysis = *records[0].analysis;
    const Members all = members_of(context_.job(), analysis);
    const std::int64_t wanted = context_.options().integer("findings");
    for (int index = 0; index < analysis.findings_size() && index < wanted; ++index) {
      const analysis::Finding& finding = analysis.findings(index);
      if (!all.contains(finding.worst_rank()) || !finding.has_worst_step()) continue;
      Members pair{*all.find(finding.worst_rank())};
      if (finding.has_healthy_rank() && all.contains(finding.healthy_rank())) {
        pair.insert(*all.find(finding.healthy_rank()));
      }
      if (!limit_to_step(finding.worst_step(), pair)) continue;
      add_labels(pair);
      for (auto& [rank, member] : pair) {
        member.plan.file = fmt::format("evidence/finding_{}.pftrace", index + 1);
        member.plan.finding = index;
        member.plan.layers = context_.options().list("layers");
        member.plan.label += rank == finding.worst_rank() ? " (culprit)" : " (healthy)";
      }
      emit_plans(context_, analysis, std::move(pair));
    }
  }

 private:
  /// Where the clocks are not tied together, the step's starts are. False if a rank lacks the step.
  static bool limit_to_step(std::int64_t number, Members& members) {
    const bool are_aligned =
        std::ranges::all_of(members, [](const auto& member) { return member.second.is_aligned; });
    const TracePlan& first = members.begin()->second.plan;
    for (auto& [rank, member] : members) {
      const auto step = std::ranges::find(member.steps, number, &TracePlan::Step::number);
      if (step == member.steps.end()) return false;
      member.plan.windows = {step->window};
      if (!are_aligned) member.plan.clock_offset = step->window.start - first.windows[0].start;
    }
    return true;
  }

  Context& context_;
};

}  // namespace

void register_planners(Registry& registry) {
  registry
      .add<JobTracePlanner>("perfetto_plan", Scope::job,
                            "Plans job.pftrace: the ranks on one clock, with a flow from the last "
                            "rank to reach each collective to those that waited.")
      .input("analysis", &JobTracePlanner::take, "the diagnosis")
      .option({.name = "ranks",
               .help = "The ranks to show, such as 0-7,16. The others still help to align them."})
      .option(steps_option("The steps to show, such as 3-5."))
      .option({.name = "from_ms",
               .kind = OptionKind::real,
               .help = "Start this long after the start of the first step shown.",
               .minimum = 0})
      .option({.name = "to_ms",
               .kind = OptionKind::real,
               .help = "End this long after the start of the first step shown.",
               .minimum = 0})
      .option(layers_option())
      .option({.name = "per_rank",
               .kind = OptionKind::flag,
               .help = "Write perfetto/rank_<rank>.pftrace for each rank instead."})
      .option({.name = "max_size",
               .kind = OptionKind::bytes,
               .help = "Leave out the last steps, on every rank alike, until each file fits."})
      .check(check_job_trace)
      .output<TracePlan>("a plan for each rank that has a timeline");
  registry
      .add<EvidencePlanner>("evidence_plan", Scope::job,
                            "Plans evidence/finding_<n>.pftrace: the culprit beside a healthy "
                            "rank, in the worst step.")
      .input("analysis", &EvidencePlanner::take, "the diagnosis")
      .option({.name = "findings",
               .kind = OptionKind::integer,
               .fallback = "3",
               .help = "How many of the costliest findings get a trace.",
               .minimum = 0})
      .option(layers_option())
      .output<TracePlan>("a plan for each rank of each trace");
}

}  // namespace tracemill::perfetto
