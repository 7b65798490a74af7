// Advice on transfers during which nothing computes.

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
#include "tracemill/ascend/hccl.hpp"
#include "tracemill/ascend/phrases.hpp"
#include "tracemill/stage.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

/// The groups that do one job, such as all the data-parallel ones. Figures are per step and rank.
struct Traffic {
  std::string role;
  std::set<std::size_t> groups;
  std::set<int> ranks;
  double calls = 0;
  double transfer_ms = 0;
  double exposed_ms = 0;
  std::vector<Opportunity::Operator> operators;
};

/// Costliest first. A group with no known role goes by its costliest type of operator.
std::vector<Traffic> traffic_by_role(std::vector<Collective> collectives) {
  std::ranges::stable_sort(collectives, std::greater(), &Collective::transfer_ms);
  std::map<std::size_t, std::string> names;
  std::map<std::string, std::vector<const Collective*>> by_name;
  for (const Collective& one : collectives) {
    const std::string& type = hccl::is_point_to_point(one.type) ? "send" : one.type;
    by_name[names.try_emplace(one.group, one.role.empty() ? type : one.role).first->second]
        .push_back(&one);
  }
  std::vector<Traffic> all;
  for (const auto& [name, members] : by_name) {
    Traffic& traffic = all.emplace_back(Traffic{.role = members.front()->role});
    for (const Collective* one : members) {
      traffic.groups.insert(one->group);
      traffic.ranks.insert(one->ranks.begin(), one->ranks.end());
    }
    std::map<std::string, double> by_type;
    for (const Collective* one : members) {
      const double share = 1.0 * one->ranks.size() / traffic.ranks.size();
      traffic.calls += share * one->calls;
      traffic.transfer_ms += share * one->transfer_ms;
      traffic.exposed_ms += share * one->exposed_ms;
      if (one->exposed_ms > 0) by_type[one->type] += share * one->exposed_ms;
    }
    for (const auto& [type, ms] : by_type) traffic.operators.push_back({type, "", ms});
    std::ranges::stable_sort(traffic.operators, std::greater(), &Opportunity::Operator::ms);
  }
  std::erase_if(all, [](const Traffic& traffic) { return traffic.operators.empty(); });
  std::ranges::stable_sort(all, std::greater(), &Traffic::exposed_ms);
  return all;
}

/// Frameworks declare compound roles, such as dp_cp and tp_exp.
bool serves_as(const Traffic& traffic, std::string_view role) {
  return std::ranges::count(split(traffic.role, '_'), role) > 0;
}

std::string how_to_overlap(const Traffic& traffic) {
  constexpr std::string_view gradients =
      "Reduce gradients in buckets during the backward pass: --overlap-grad-reduce in MindSpeed, "
      "with --overlap-param-gather for the distributed optimizer; a smaller bucket_cap_mb in "
      "PyTorch's DDP; comm_fusion in MindSpore. When accumulating gradients, reduce only after the "
      "last microbatch.";
  constexpr std::string_view tensors =
      "Fuse each tensor-parallel collective with its matrix product: --use-ascend-mc2 with "
      "--sequence-parallel in MindSpeed, or torch_npu.npu_mm_all_reduce_base in inference. Keep "
      "the group within one host, on HCCS.";
  const std::string& type = traffic.operators.front().type;
  if (serves_as(traffic, "dp")) return std::string(gradients);
  if (serves_as(traffic, "cp")) {
    return "Pass keys and values on while attention computes: ring attention with "
           "--use-cp-send-recv-overlap in MindSpeed.";
  }
  if (serves_as(traffic, "pp") || hccl::is_point_to_point(type)) {
    return "Send and receive beside the next microbatch's compute, as MindSpeed's interleaved "
           "schedule can (--num-layers-per-virtual-pipeline-stage).";
  }
  if (serves_as(traffic, "ep") || serves_as(traffic, "exp") || hccl::routes_tokens(type)) {
    return "Exchange tokens while experts compute: in MindSpeed, --moe-alltoall-overlap-comm or "
           "--moe-allgather-overlap-comm, whichever fits the dispatcher.";
  }
  if (serves_as(traffic, "tp")) return std::string(tensors);
  return fmt::format("The groups' role is unknown. For gradients: {} For activations: {}",
                     gradients, tensors);
}

/// Both members must finish the backward pass first, so there is no compute left to hide it behind.
bool sums_tied_embeddings(const Traffic& traffic) {
  return traffic.role == "embd";
}

class ExposedCommunicationRule {
 public:
  explicit ExposedCommunicationRule(Context& context)
      : context_(context), least_pieces_(context.options().integer("pieces")) {}

  void take(const Batch<AnalysisRecord>& analyses) {
    const AnalysisView job(analyses[0]);
    if (!job.step_time_ms()) return;
    for (const auto& [rank, parts] : job.parts_by_rank()) {
      free_compute_ms_[rank] = std::max(0.0, parts.compute_ms - parts.overlapped_ms);
    }
    std::vector<Opportunity> opportunities;
    for (Traffic& traffic : traffic_by_role(job.collectives())) {
      opportunities.push_back(price(job, std::move(traffic)));
    }
    context_.emit(std::move(opportunities));
  }

 private:
  /// How much of the exposed time a change removes, and that change in words that follow "If".
  struct Remedy {
    double removed_ms = 0;
    std::string assumption;
    std::string advice;
  };

  static Remedy untie(const Traffic& traffic) {
    return {traffic.exposed_ms, "the first and last stages shared no embedding",
            "These sum the gradients of an embedding that is also the output layer, once the "
            "backward pass is over. --untie-embeddings-and-output-weights in MindSpeed removes "
            "them, but changes the model. Otherwise keep both stages on one host, or spread the "
            "cost over a larger global batch."};
  }

  Remedy overlap(const Traffic& traffic) {
    double compute_ms = 0;
    for (const int rank : traffic.ranks) {
      compute_ms += free_compute_ms_[rank] / traffic.ranks.size();
    }
    // The first piece must be computed before it is sent, and the last is sent after all compute.
    const double pieces = std::max(traffic.calls, least_pieces_);
    const double hidden_ms = std::clamp(traffic.exposed_ms - traffic.transfer_ms / pieces, 0.0,
                                        compute_ms * (1 - 1 / pieces));
    // No two groups can hide behind the same compute.
    for (const int rank : traffic.ranks) {
      free_compute_ms_[rank] = std::max(0.0, free_compute_ms_[rank] - hidden_ms);
    }
    return {hidden_ms,
            fmt::format("it went in {:.0f} pieces, all but one of them beside the {} of compute "
                        "that hides nothing yet",
                        pieces, diagnosis::milliseconds(compute_ms)),
            how_to_overlap(traffic)};
  }

  Opportunity price(const AnalysisView& job, Traffic traffic) {
    Remedy remedy = sums_tied_embeddings(traffic) ? untie(traffic) : overlap(traffic);
    const double share = remedy.removed_ms / traffic.exposed_ms;
    const auto transfer_ms = [&](const Call& call) {
      return call.transfer_ms - (traffic.groups.contains(call.group) ? share * call.exposed_ms : 0);
    };
    Opportunity opportunity{
        .kind = "exposed_communication",
        .ranks = {traffic.ranks.begin(), traffic.ranks.end()},
        .cost_ms = traffic.exposed_ms,
        .saving_ms = std::min(job.saving_ms({.transfer_ms = transfer_ms}), remedy.removed_ms),
        .advice = std::move(remedy.advice)};
    using diagnosis::milliseconds;
    opportunity.message =
        fmt::format("Nothing overlaps {} a step of {}{} on {}. If {}, a step would gain {}.",
                    milliseconds(traffic.exposed_ms), name_types(traffic),
                    traffic.role.empty() ? "" : " in the " + traffic.role + " groups",
                    diagnosis::name_ranks(opportunity.ranks), remedy.assumption,
                    milliseconds(opportunity.saving_ms));
    opportunity.operators = std::move(traffic.operators);
    return opportunity;
  }

  static std::string name_types(const Traffic& traffic) {
    std::vector<std::string> types;
    for (const Opportunity::Operator& one : traffic.operators) {
      if (one.ms >= traffic.operators.front().ms / 10) types.push_back(one.type);
    }
    return join(types, " and ");
  }

  Context& context_;
  double least_pieces_;
  std::map<int, double> free_compute_ms_;  // by rank: what hides no communication yet
};

}  // namespace

void register_exposed_communication_rule(Registry& registry) {
  registry
      .add<ExposedCommunicationRule>(
          "exposed_communication", Scope::job,
          "Prices the overlapping of transfers with the compute that there is to hide them.")
      .input("analysis", &ExposedCommunicationRule::take, "the diagnosis")
      .option({.name = "pieces",
               .kind = OptionKind::integer,
               .fallback = "4",
               .help = "Into how many pieces a group's traffic can be cut, if it has fewer calls "
                       "in a step. One piece always stays exposed.",
               .minimum = 1})
      .output<Opportunity>("one for each role of group, such as dp or tp");
}

}  // namespace tracemill
