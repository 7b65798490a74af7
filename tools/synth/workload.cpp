#include "tools/synth/workload.hpp"

#include <algorithm>

namespace tracemill::synth {
namespace {

// Even a well-balanced router does not deal exactly.
constexpr double routing_spread = 0.01;

}  // namespace

Workload::Workload(const Options& options, const Layout& layout, const std::vector<Fault>& faults)
    : options_(options), layout_(layout), faults_(faults), noise_(options.seed, options.noise) {
  if (std::ranges::none_of(faults, &Fault::evened)) return;
  for (int stage = 0; stage < layout.stages(); ++stage) {
    shared_stage_load_ += (stage_load(stage, true) - stage_load(stage, false)) / layout.stages();
  }
  evenings_.reserve(options.steps);
  for (int step = 0; step < options.steps; ++step) evenings_.push_back(evening(step));
}

Work Workload::work(int rank, int step, const Operation& operation) const {
  const Growth growth = operation.kernel->growth;
  if (growth == Growth::nothing) return {};
  const std::int64_t usual = std::int64_t{options_.batch} * usual_length;
  Work work;
  work.tokens = growth == Growth::routed_tokens
                    ? std::max<std::int64_t>(scaled(1, routed_tokens(rank, step, operation)), 1)
                    : std::int64_t{options_.batch} *
                          length(layout_.replica_of(rank), step, operation.microbatch, false);
  work.factor = static_cast<double>(work.tokens) / static_cast<double>(usual);
  const bool squared = growth == Growth::length_squared;
  if (squared) work.factor *= work.factor;
  if (!evenings_.empty()) work.factor *= squared ? evenings_[step].squared : evenings_[step].linear;
  if (operation.layer != no_layer) work.factor *= 1 + shared_stage_load_;
  return work;
}

double Workload::stage_load(int stage, bool with_evened) const {
  double load = 1;
  for (const Fault& fault : faults_) {
    if (fault.kind == FaultKind::stage_imbalance && (with_evened || !fault.evened) &&
        layout_.stage_of(fault.ranks[0]) == stage) {
      load *= fault.factor;
    }
  }
  return load;
}

int Workload::length(int replica, int step, int microbatch, bool with_evened) const {
  double length = usual_length;
  for (const Fault& fault : faults_) {
    if (fault.evened && !with_evened) continue;
    if (fault.kind == FaultKind::lengths) {
      // Most sequences are short and a few are long; the mean is the usual length.
      const double drawn = noise_.fraction(Draw::length, replica, step, microbatch);
      length *= 1 + fault.spread * (3 * drawn * drawn - 1);
    } else if (fault.kind == FaultKind::long_sequences &&
               fault.strikes(replica * options_.tensor_parallel)) {
      length *= fault.factor;
    }
  }
  return static_cast<int>(std::clamp(length, 1.0, 1e7));
}

Workload::Evening Workload::evening(int step) const {
  const auto totals = [&](bool with_evened) {
    Evening total{0, 0};
    for (int replica = 0; replica < layout_.data_parallel(); ++replica) {
      for (int microbatch = 0; microbatch < options_.microbatches; ++microbatch) {
        const double tokens = length(replica, step, microbatch, with_evened);
        total.linear += tokens;
        total.squared += tokens * tokens;
      }
    }
    return total;
  };
  const Evening whole = totals(true);
  const Evening rest = totals(false);
  return {whole.linear / rest.linear, whole.squared / rest.squared};
}

// What a hot expert gains, the others of its group lose.
double Workload::routed_tokens(int rank, int step, const Operation& operation) const {
  const Group& group = layout_.group(rank, Role::expert);
  const int first_replica = layout_.replica_of(group.members.front());
  const auto drawn = noise_.bits(Draw::hot_expert, first_replica, step, operation.layer);
  const int in_favour = group.members[drawn % group.members.size()];
  double tokens = 0;
  double own_appeal = 0;
  double all_appeal = 0;
  for (const int member : group.members) {
    const int replica = layout_.replica_of(member);
    tokens +=
        static_cast<double>(options_.batch) * length(replica, step, operation.microbatch, false);
    double appeal = noise_.uniform(routing_spread, Draw::routing, replica, step,
                                   operation.microbatch, operation.layer);
    for (const Fault& fault : faults_) {
      if (fault.kind == FaultKind::hot_expert && !fault.evened &&
          (fault.ranks.empty() ? member == in_favour : fault.strikes(member))) {
        appeal *= fault.factor;
      }
    }
    all_appeal += appeal;
    if (member == rank) own_appeal = appeal;
  }
  return tokens * own_appeal / all_appeal;
}

}  // namespace tracemill::synth
