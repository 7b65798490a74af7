// Advice on the time in which the device had nothing to run.

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "stages/advice/register.hpp"
#include "tracemill/ascend/analysis.hpp"
#include "tracemill/ascend/idle.hpp"
#include "tracemill/ascend/phrases.hpp"
#include "tracemill/stage.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

/// A rank is named if it idles for this share of what the idlest does.
constexpr double least_share_of_idlest = 0.25;
constexpr std::size_t most_gaps_in_message = 3;

std::string_view remedy_for_gap(const HostGapTotal& gap) {
  if (gap.kind == idle_kind::sync) {
    return "Keep values on the device: take .item(), .cpu(), asnumpy(), printing and operators "
           "whose output size depends on the data, such as nonzero, out of the step, or do them "
           "once in many steps. Make sure that ASCEND_LAUNCH_BLOCKING is not set.";
  }
  if (gap.kind == idle_kind::data) {
    return "Load batches ahead of the step: raise num_workers and set pin_memory in a DataLoader, "
           "or raise num_parallel_workers and use dataset sink mode in MindSpore.";
  }
  if (gap.name == "GC") {
    return "Call gc.freeze() after start-up, or disable Python's collector and run it on all ranks "
           "at once every few hundred steps, as --manual-gc does in Megatron and MindSpeed.";
  }
  if (gap.kind == idle_kind::pause && contains(to_lower(gap.name), "compile")) {
    return "Use prebuilt operators: install CANN's kernels package, and with torch_npu call "
           "torch_npu.npu.set_compile_mode(jit_compile=False). Pad changing shapes to a few sizes.";
  }
  if (gap.kind == idle_kind::launch) {
    return "Move slow host operators out of the step, and launch fewer kernels by using fused "
           "operators or graph mode. With torch_npu, set TASK_QUEUE_ENABLE=2, which can take more "
           "device memory, and bind threads to cores with CPU_AFFINITY_CONF=2. Profiling with "
           "stacks slows the host too.";
  }
  return "Look at what the host runs there, such as logging or a checkpoint. Profiling with stacks "
         "names the Python function.";
}

/// "in aten::item", or "between operators" for the name "(between operators)".
std::string place_of_gap(std::string_view name) {
  if (!name.starts_with('(')) return fmt::format("in {}", name);
  name = name.substr(1, name.size() - 2);
  const bool is_place = name.starts_with("between") || name.starts_with("outside");
  return fmt::format("{}{}", is_place ? "" : "with ", name);
}

/// The ranks whose hosts a finding holds to be slower than their peers'.
std::set<int> accused_hosts(const std::vector<Finding>& findings, std::size_t rank_count) {
  std::set<int> accused;
  for (const Finding& finding : findings) {
    const bool is_hosts =
        finding.kind == "host_bound" || finding.kind == "data_wait" || finding.kind == "stall";
    if (is_hosts && finding.ranks.size() < rank_count) {
      accused.insert(finding.ranks.begin(), finding.ranks.end());
    }
  }
  return accused;
}

class HostGapsRule {
 public:
  explicit HostGapsRule(Context& context)
      : context_(context),
        share_(std::min(context.options().real("removable"), 1.0)),
        most_operators_(context.options().integer("operators")) {}

  void take(const Batch<AnalysisRecord>& analyses) {
    const AnalysisView job(analyses[0]);
    std::map<int, StepParts> ranks = job.parts_by_rank();
    for (const int rank : job.ranks_with_limit("incomplete")) ranks.erase(rank);
    const std::set<int> accused = accused_hosts(job.findings(), ranks.size());
    std::erase_if(ranks, [&](const auto& rank) { return accused.contains(rank.first); });
    double idlest = 0;
    for (const auto& [rank, parts] : ranks) idlest = std::max(idlest, parts.idle_ms);
    if (!(idlest > 0)) return;
    std::erase_if(ranks, [&](const auto& rank) {
      return rank.second.idle_ms < least_share_of_idlest * idlest;
    });

    Opportunity opportunity{.kind = "host_gaps"};
    Change change;
    std::map<int, double> queued = job.queued_idle_ms();
    for (const auto& [rank, parts] : ranks) {
      opportunity.ranks.push_back(rank);
      opportunity.cost_ms += parts.idle_ms / ranks.size();
      change.less_idle_ms[rank] = share_ * std::max(0.0, parts.idle_ms - queued[rank]);
      // The job's change helps a slow host as much as the others. Its excess is its finding's.
      for (const int slow : accused) {
        change.less_idle_ms[slow] += change.less_idle_ms[rank] / ranks.size();
      }
    }
    opportunity.saving_ms = std::min(job.saving_ms(change), opportunity.cost_ms);
    describe(job.host_gaps(opportunity.ranks), opportunity);
    context_.emit(std::vector{std::move(opportunity)});
  }

 private:
  void describe(std::vector<HostGapTotal> gaps, Opportunity& opportunity) const {
    using diagnosis::milliseconds;
    const std::string idles =
        fmt::format("The device idles for {} a step on {}", milliseconds(opportunity.cost_ms),
                    diagnosis::name_ranks(opportunity.ranks));
    const std::string some = share_ < 1 ? fmt::format(" for {:.0f}% of it", 100 * share_) : "";
    if (gaps.empty()) {
      opportunity.message = fmt::format(
          "{}, and no host events say why. If the host kept it busy{}, a step would gain up to {}.",
          idles, some, milliseconds(opportunity.saving_ms));
      opportunity.advice = fmt::format(
          "Profile with CPU activities and keep the timeline, to learn what the host was doing. {}",
          remedy_for_gap({.kind = std::string(idle_kind::launch)}));
      return;
    }
    std::erase_if(gaps, [](const HostGapTotal& gap) { return gap.name == between_queued_kernels; });
    std::vector<std::string> named;
    std::map<std::string_view, double> remedies;
    for (const HostGapTotal& gap : gaps) {
      remedies[remedy_for_gap(gap)] += gap.ms;
      if (opportunity.operators.size() < most_operators_) {
        opportunity.operators.push_back({gap.name, "", gap.ms});
      }
      if (named.size() < most_gaps_in_message && gap.ms >= gaps.front().ms / 10 &&
          gap.name != "(others)") {
        named.push_back(fmt::format("{} {}", milliseconds(gap.ms), place_of_gap(gap.name)));
      }
    }
    opportunity.message =
        fmt::format("{}{}{}. If the host stayed ahead of the device{}, a step would gain {}.",
                    idles, named.empty() ? "" : ", of which ", join(named, ", "), some,
                    milliseconds(opportunity.saving_ms));
    opportunity.advice = largest_remedies(remedies);
  }

  /// Those that address at least half as much as the best does, the best first.
  static std::string largest_remedies(const std::map<std::string_view, double>& remedies) {
    std::vector<std::pair<std::string_view, double>> sorted(remedies.begin(), remedies.end());
    std::ranges::stable_sort(sorted, {}, [](const auto& remedy) { return -remedy.second; });
    std::vector<std::string> texts;
    for (const auto& [text, ms] : sorted) {
      if (2 * ms >= sorted.front().second) texts.emplace_back(text);
    }
    return join(texts, " ");
  }

  Context& context_;
  double share_;
  std::size_t most_operators_;
};

}  // namespace

void register_host_gaps_rule(Registry& registry) {
  registry
      .add<HostGapsRule>("host_gaps", Scope::job,
                         "Prices the device's idle time, and names what the host was doing.")
      .input("analysis", &HostGapsRule::take, "the diagnosis")
      .option({.name = "removable",
               .kind = OptionKind::real,
               .fallback = "1",
               .help = "The share of the host's gaps, up to 1, that a fix is taken to remove.",
               .minimum = 0})
      .option({.name = "operators",
               .kind = OptionKind::integer,
               .fallback = "10",
               .help = "How many host operators to list.",
               .minimum = 0})
      .output<Opportunity>("one, if the device ever idles");
}

}  // namespace tracemill
