// A digest's work as rates, against the limits of its chip.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "proto/analysis.pb.h"
#include "proto/digest.pb.h"
#include "tracemill/ascend/efficiency.hpp"

namespace tracemill::efficiency {

constexpr double tera = 1e12;

/// The rank's entry in a list that is by rising rank; null if it has none.
template <class Entry>
const Entry* entry_of(const google::protobuf::RepeatedPtrField<Entry>& entries, int rank) {
  const auto found = std::partition_point(entries.begin(), entries.end(),
                                          [&](const Entry& entry) { return entry.rank() < rank; });
  return found != entries.end() && found->rank() == rank ? &*found : nullptr;
}

/// 0 if the rank has no steps.
double step_ms(const analysis::JobAnalysis& analysis, int rank);
/// How many of the analysis's steps the digest spans. It need not have been cut into them.
double steps_spanned(const digest::Digest& digest, const analysis::JobAnalysis& analysis);

/// No capture states the memory's rate, so this is what the rank's large kernels got from it.
std::optional<double> achieved_memory_gb_s(const digest::Work& work);

/// Fills in what follows from `ms`, `flops`, `bytes` and `speed`. A limit of 0 is unknown.
void set_rates(OperatorEfficiency& kernels, double peak_tflops, double memory_gb_s,
               SymbolPool& symbols);

/// Costliest first. `steps` is steps_spanned, and must be positive.
std::vector<OperatorEfficiency> operator_rates(const digest::Digest& digest, double steps,
                                               const analysis::RankEfficiency& limits,
                                               SymbolPool& symbols);

}  // namespace tracemill::efficiency
