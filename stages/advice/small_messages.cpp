// Advice on collectives that are over before their links get up to speed.

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "stages/advice/register.hpp"
#include "tracemill/ascend/analysis.hpp"
#include "tracemill/ascend/hccl.hpp"
#include "tracemill/ascend/phrases.hpp"
#include "tracemill/stage.hpp"

namespace tracemill {
namespace {

/// The operators of one type in one group. Sums are over all their calls on all ranks.
struct Series {
  Collective collective;
  double calls = 0;
  double large_bytes = 0;
  double large_ms = 0;
  double bytes_per_ms = 0;  // of large calls between the same ranks; 0 if there are none
  double small_calls = 0;
  double small_bytes = 0;
  double small_ms = 0;
  double small_exposed_ms = 0;

  /// Turns one of the sums into a figure per step and member.
  double per_step(double sum) const { return calls > 0 ? sum * collective.calls / calls : 0; }
};

class SmallMessagesRule {
 public:
  explicit SmallMessagesRule(Context& context)
      : context_(context),
        least_large_(context.options().integer("large")),
        least_calls_(context.options().integer("calls")) {}

  void take(const Batch<AnalysisRecord>& analyses) {
    const AnalysisView job(analyses[0]);
    collectives_ = job.collectives();
    for (const Collective& one : collectives_) {
      if (!hccl::is_point_to_point(one.type)) series_[{one.group, one.type}].collective = one;
    }
    measure_large(job);
    measure_small(job);
    if (series_.empty()) return;
    Opportunity opportunity{.kind = "small_messages"};
    opportunity.saving_ms = job.saving_ms({.transfer_ms = [&](const Call& call) {
      const Series* const series = series_of(call);
      if (series == nullptr || !is_small(call, *series)) return call.transfer_ms;
      const double moving_ms = call.bytes / series->bytes_per_ms;
      return moving_ms + (call.transfer_ms - moving_ms) / series->per_step(series->small_calls);
    }});
    describe(opportunity);
    context_.emit(std::vector{std::move(opportunity)});
  }

 private:
  Series* series_of(const Call& call) {
    const auto found = series_.find({call.group, call.type});
    return found == series_.end() ? nullptr : &found->second;
  }

  /// Whether it reaches under half the bandwidth. A size of 0 is unknown.
  bool is_small(const Call& call, const Series& series) const {
    return call.bytes > 0 && call.bytes < least_large_ &&
           2 * call.bytes < series.bytes_per_ms * call.transfer_ms;
  }

  void measure_large(const AnalysisView& job) {
    job.for_each_call([&](const Call& call) {
      Series* const series = series_of(call);
      if (series == nullptr) return;
      ++series->calls;
      if (call.bytes < least_large_) return;
      series->large_bytes += call.bytes;
      series->large_ms += call.transfer_ms;
    });
    std::map<std::vector<int>, double> best;
    for (const auto& [key, series] : series_) {
      double& rate = best[series.collective.ranks];
      if (series.large_ms > 0) rate = std::max(rate, series.large_bytes / series.large_ms);
    }
    for (auto& [key, series] : series_) series.bytes_per_ms = best[series.collective.ranks];
  }

  /// Keeps only the series that have enough small calls to merge.
  void measure_small(const AnalysisView& job) {
    job.for_each_call([&](const Call& call) {
      Series* const series = series_of(call);
      if (series == nullptr || !is_small(call, *series)) return;
      ++series->small_calls;
      series->small_bytes += call.bytes;
      series->small_ms += call.transfer_ms;
      series->small_exposed_ms += call.exposed_ms;
    });
    std::erase_if(series_, [&](const auto& entry) {
      return entry.second.per_step(entry.second.small_calls) < least_calls_;
    });
  }

  void describe(Opportunity& opportunity) const {
    std::set<int> ranks;
    for (const auto& [key, series] : series_) {
      ranks.insert(series.collective.ranks.begin(), series.collective.ranks.end());
    }
    opportunity.ranks.assign(ranks.begin(), ranks.end());
    double calls = 0;
    double bytes = 0;
    double small_ms = 0;
    double as_large_ms = 0;
    std::map<std::string, double> by_type;
    for (const auto& [key, series] : series_) {
      const double weight = series.per_step(1.0 * series.collective.ranks.size() / ranks.size());
      calls += weight * series.small_calls;
      bytes += weight * series.small_bytes;
      small_ms += weight * series.small_ms;
      as_large_ms += weight * series.small_bytes / series.bytes_per_ms;
      opportunity.cost_ms += weight * series.small_exposed_ms;
      by_type[series.collective.type] += weight * series.small_exposed_ms;
    }
    for (const auto& [type, ms] : by_type) opportunity.operators.push_back({type, "", ms});
    std::ranges::stable_sort(opportunity.operators, std::greater(), &Opportunity::Operator::ms);
    opportunity.saving_ms = std::min(opportunity.saving_ms, opportunity.cost_ms);

    constexpr double bytes_per_kilobyte = 1e3;
    constexpr double gigabyte_a_second = 1e6;  // in bytes per millisecond
    opportunity.message = fmt::format(
        "{:.0f} collectives a step, mostly {} and of {:.1f} kB on average, hold up {} for {}. They "
        "reach {:.2f} GB/s where large ones reach {:.1f}. If each group merged those of a type "
        "into one, a step would gain {}.",
        calls, opportunity.operators.front().type, bytes / calls / bytes_per_kilobyte,
        diagnosis::name_ranks(opportunity.ranks), diagnosis::milliseconds(opportunity.cost_ms),
        bytes / small_ms / gigabyte_a_second, bytes / as_large_ms / gigabyte_a_second,
        diagnosis::milliseconds(opportunity.saving_ms));
    opportunity.advice =
        "Reduce small tensors together: raise bucket_cap_mb in PyTorch's DDP or set comm_fusion in "
        "MindSpore, and stack norms and metrics into one tensor. Where each call needs the one "
        "before it, as in decoding, they cannot be merged: use a larger batch, or try "
        "HCCL_OP_EXPANSION_MODE=AIV on products that support it.";
  }

  Context& context_;
  std::int64_t least_large_;
  double least_calls_;
  std::vector<Collective> collectives_;  // which own the keys' types
  std::map<std::pair<std::size_t, std::string_view>, Series> series_;
};

}  // namespace

void register_small_messages_rule(Registry& registry) {
  registry
      .add<SmallMessagesRule>("small_messages", Scope::job,
                              "Prices the merging of collectives that reach under half the "
                              "bandwidth of large ones between the same ranks.")
      .input("analysis", &SmallMessagesRule::take, "the diagnosis")
      .option({.name = "large",
               .kind = OptionKind::bytes,
               .fallback = "4M",
               .help = "From this size on, a message shows what its links can do."})
      .option({.name = "calls",
               .kind = OptionKind::integer,
               .fallback = "4",
               .help = "The fewest small calls in a step, of one type and group, worth merging.",
               .minimum = 2})
      .output<Opportunity>("one, if there are such collectives");
}

}  // namespace tracemill
