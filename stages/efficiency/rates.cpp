#include "stages/efficiency/rates.hpp"

#include <utility>

#include "stages/digest/digest_record.hpp"
#include "tracemill/ascend/kernel_kinds.hpp"
#include "tracemill/ascend/kernel_work.hpp"
#include "tracemill/statistics.hpp"

namespace tracemill {
namespace efficiency {
namespace {

constexpr double ns_per_ms = 1e6;
constexpr double bytes_per_ms_at_1_gb_s = 1e6;
/// A kernel that reaches less of both limits is bound by something else.
constexpr double least_bounding_share = 0.5;

/// What a later version has numbered beyond `last` is `unknown`.
template <class Enum>
Enum as_enum(std::uint32_t number, Enum last, Enum unknown) {
  return number <= static_cast<std::uint32_t>(last) ? static_cast<Enum>(number) : unknown;
}

KernelKind stored_kind(const digest::ShapeWork& shape) {
  return as_enum(shape.kind(), KernelKind::other, KernelKind::other);
}

Arithmetic stored_arithmetic(const digest::ShapeWork& shape) {
  return as_enum(shape.arithmetic(), Arithmetic::other, Arithmetic::other);
}

std::optional<double> known_mean(double total, double steps) {
  return total > 0 ? std::optional(total / steps) : std::nullopt;
}

/// The rate that the faster of the chosen kernels reach. 0 if there are none.
template <class Choose>
double upper_gb_s(const digest::Work& work, double least_bytes, Choose choose) {
  std::vector<Weighted> rates;
  for (const digest::ShapeWork& shape : work.shapes()) {
    const auto time = static_cast<double>(shape.total_ns());
    if (time > 0 && shape.bytes() >= least_bytes * shape.calls() && choose(shape)) {
      rates.push_back({shape.bytes() / time, time});
    }
  }
  return weighted_percentile(std::move(rates), 75);
}

}  // namespace

double step_ms(const analysis::JobAnalysis& analysis, int rank) {
  const analysis::Rank* entry = entry_of(analysis.ranks(), rank);
  if (entry == nullptr) return 0;
  const analysis::Breakdown& mean = entry->mean();
  return mean.compute_ms() + mean.transfer_ms() + mean.waiting_ms() + mean.idle_ms();
}

double steps_spanned(const digest::Digest& digest, const analysis::JobAnalysis& analysis) {
  const double ms = step_ms(analysis, digest.identity().rank());
  if (!(ms > 0)) return 0;
  if (entry_of(analysis.ranks(), digest.identity().rank())->steps_size() == digest.steps_size()) {
    return digest.steps_size();
  }
  double total_ms = 0;
  for (const digest::Step& step : digest.steps()) total_ms += step_time(step) / ns_per_ms;
  return total_ms / ms;
}

std::optional<double> achieved_memory_gb_s(const digest::Work& work) {
  // Less than the first may come from the L2 cache, and less than the second is mostly start-up.
  constexpr double uncached_bytes = 256e6;
  constexpr double least_bytes = 1e6;
  const auto streams = [](const digest::ShapeWork& shape) {
    return stored_kind(shape) == KernelKind::vector;
  };
  const auto converts = [](const digest::ShapeWork& shape) {
    return stored_kind(shape) == KernelKind::conversion;
  };
  // In decoding, only the products move much. One that reuses its bytes says nothing of the memory.
  const auto multiplies = [](const digest::ShapeWork& shape) {
    constexpr double most_flops_per_byte = 128;
    return stored_arithmetic(shape) == Arithmetic::product &&
           shape.flops() <= most_flops_per_byte * shape.bytes();
  };
  double rate = upper_gb_s(work, uncached_bytes, streams);
  if (rate == 0) rate = upper_gb_s(work, least_bytes, streams);
  if (rate == 0) rate = upper_gb_s(work, least_bytes, converts);
  rate = std::max(rate, upper_gb_s(work, least_bytes, multiplies));
  return rate > 0 ? std::optional(rate) : std::nullopt;
}

void set_rates(OperatorEfficiency& kernels, double peak_tflops, double memory_gb_s,
               SymbolPool& symbols) {
  if (!(kernels.ms > 0)) return;
  if (kernels.flops) {
    kernels.tflops = *kernels.flops / tera / (kernels.ms / 1000);
    if (peak_tflops > 0) kernels.peak_pct = 100 * *kernels.tflops / (peak_tflops * kernels.speed);
  }
  if (kernels.bytes) {
    kernels.gb_s = *kernels.bytes / bytes_per_ms_at_1_gb_s / kernels.ms;
    if (memory_gb_s > 0) kernels.memory_ms = kernels.ms * *kernels.gb_s / memory_gb_s;
  }
  const double arithmetic = kernels.peak_pct.value_or(0) / 100;
  const double memory = kernels.memory_ms.value_or(0) / kernels.ms;
  if (std::max(arithmetic, memory) >= least_bounding_share) {
    kernels.bound = symbols.intern(arithmetic >= memory ? "arithmetic" : "memory");
  } else if (kernels.memory_ms && (kernels.peak_pct || kernels.arithmetic.empty())) {
    kernels.bound = symbols.intern("neither");
  }
}

std::vector<OperatorEfficiency> operator_rates(const digest::Digest& digest, double steps,
                                               const analysis::RankEfficiency& limits,
                                               SymbolPool& symbols) {
  std::vector<OperatorEfficiency> rates;
  rates.reserve(digest.work().shapes_size());
  for (const digest::ShapeWork& shape : digest.work().shapes()) {
    const FlopsBasis basis = as_enum(shape.basis(), FlopsBasis::at_most, FlopsBasis::at_most);
    rates.push_back({.rank = limits.rank(),
                     .type = symbols.intern(shape.type()),
                     .input_shapes = symbols.intern(shape.input_shapes()),
                     .input_types = symbols.intern(shape.input_types()),
                     .kind = symbols.intern(to_string(stored_kind(shape))),
                     .arithmetic = symbols.intern(to_string(stored_arithmetic(shape))),
                     .calls = shape.calls() / steps,
                     .ms = shape.total_ns() / ns_per_ms / steps,
                     .alone_ms = (static_cast<double>(shape.total_ns()) - shape.shared_ns()) /
                                 ns_per_ms / steps,
                     .flops = known_mean(shape.flops(), steps),
                     .flops_from = symbols.intern(to_string(basis)),
                     .executed_flops = known_mean(shape.executed_flops(), steps),
                     .bytes = known_mean(shape.bytes(), steps),
                     .speed = shape.speed() > 0 ? shape.speed() : 1});
    set_rates(rates.back(), limits.peak_tflops(), limits.memory_gb_s(), symbols);
  }
  return rates;
}

}  // namespace efficiency

std::vector<VectorRun> vector_runs(const DigestRecord& digest, const AnalysisRecord& analysis) {
  const double steps = efficiency::steps_spanned(*digest.digest, *analysis.analysis);
  if (!(steps > 0)) return {};
  const analysis::RankEfficiency* limits = efficiency::entry_of(
      analysis.analysis->efficiency().ranks(), digest.digest->identity().rank());
  const auto per_step = [&](double ns) { return ns / efficiency::ns_per_ms / steps; };
  std::vector<VectorRun> runs;
  for (const digest::VectorRun& stored : digest.digest->work().runs()) {
    VectorRun& run = runs.emplace_back();
    for (const digest::RunMember& member : stored.members()) {
      run.members.push_back({member.type(), member.input_shapes(), per_step(member.total_ns())});
      run.kernels += member.calls() / std::max<double>(stored.count(), 1);
      run.ms += run.members.back().ms;
    }
    run.alone_ms = run.ms - per_step(stored.shared_ns());
    run.longest_ms = per_step(stored.longest_ns());
    if (limits != nullptr && limits->memory_gb_s() > 0 && stored.bytes() > 0) {
      run.memory_ms = per_step(stored.bytes() / limits->memory_gb_s());
    }
  }
  return runs;
}

}  // namespace tracemill
