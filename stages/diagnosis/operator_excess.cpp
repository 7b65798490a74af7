#include <map>

#include "stages/diagnosis/diagnosis.hpp"

namespace tracemill::diagnosis {
namespace {

constexpr std::size_t most_types = 5;
/// Of the largest type's excess.
constexpr double least_share = 0.1;

struct Pairing {
  const digest::Digest* culprit;
  const digest::Digest* healthy;
};

std::vector<Pairing> pairings_with_kernels(const JobModel& job, const Cause& cause) {
  const auto has_kernels = [&](Index rank) {
    return !job.ranks[rank].digest->operator_types().empty();
  };
  std::vector<Pairing> pairings;
  for (const Culprit& culprit : cause.culprits) {
    const auto healthy = std::ranges::find_if(culprit.references, has_kernels);
    if (culprit.lies != Lies::in_compute || !has_kernels(culprit.rank) ||
        healthy == culprit.references.end()) {
      continue;
    }
    pairings.push_back({job.ranks[culprit.rank].digest, job.ranks[*healthy].digest});
  }
  return pairings;
}

double ms_per_step(const digest::OperatorType& type) {
  double total = 0;
  for (const Nanoseconds time : type.step_total_ns()) total += time;
  return total / ns_per_ms / std::max(type.step_total_ns_size(), 1);
}

auto calls_by_shape(const digest::Digest& digest) {
  std::map<std::pair<std::string_view, std::string_view>, std::int64_t> calls;
  for (const digest::OperatorShape& shape : digest.operator_shapes()) {
    calls[{digest.operator_types(shape.type()).type(), shape.input_shapes()}] = shape.calls();
  }
  return calls;
}

}  // namespace

std::vector<analysis::OperatorExcess> responsible_operators(const JobModel& job,
                                                            const Cause& cause) {
  const std::vector<Pairing> pairings = pairings_with_kernels(job, cause);
  std::map<std::string_view, std::pair<double, double>> times;
  for (const Pairing& pairing : pairings) {
    for (const digest::OperatorType& type : pairing.culprit->operator_types()) {
      times[type.type()].first += ms_per_step(type) / pairings.size();
    }
    for (const digest::OperatorType& type : pairing.healthy->operator_types()) {
      times[type.type()].second += ms_per_step(type) / pairings.size();
    }
  }
  std::vector<analysis::OperatorExcess> types;
  for (const auto& [name, time] : times) {
    if (time.first <= time.second || hccl::names_a_fused_operator(name)) continue;
    analysis::OperatorExcess& type = types.emplace_back();
    type.set_type(std::string(name));
    type.set_culprit_ms(time.first);
    type.set_peer_ms(time.second);
  }
  const auto excess = [](const analysis::OperatorExcess& type) {
    return type.culprit_ms() - type.peer_ms();
  };
  std::ranges::stable_sort(types, std::greater(), excess);
  while (types.size() > most_types ||
         (!types.empty() && excess(types.back()) < least_share * excess(types.front()))) {
    types.pop_back();
  }
  return types;
}

bool does_the_same_work(const JobModel& job, const Cause& cause) {
  const std::vector<Pairing> pairings = pairings_with_kernels(job, cause);
  if (pairings.empty() || pairings.front().culprit->operator_shapes().empty()) return false;
  return calls_by_shape(*pairings.front().culprit) == calls_by_shape(*pairings.front().healthy);
}

}  // namespace tracemill::diagnosis
