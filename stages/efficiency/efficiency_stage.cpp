// The job's MFU and roofline, and what they lack.

#include <algorithm>
#include <memory>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include "stages/diagnosis/analysis_record.hpp"
#include "stages/diagnosis/phrases.hpp"
#include "stages/digest/digest_record.hpp"
#include "stages/efficiency/rates.hpp"
#include "stages/efficiency/register.hpp"
#include "stages/formats/paged_message.hpp"
#include "tracemill/ascend/kernel_kinds.hpp"
#include "tracemill/ascend/kernel_work.hpp"
#include "tracemill/stage.hpp"
#include "tracemill/statistics.hpp"

namespace tracemill {
namespace {

using diagnosis::name_ranks;

constexpr std::size_t most_roofline_points = 64;
constexpr int most_unpriced = 10;
/// FLOPs that are only an upper bound get a note from this share of all.
constexpr double least_noted_share = 0.02;
/// A stated peak may be the nominal one, which kernels can pass by a little.
constexpr double most_credible_peak_pct = 125;
/// Kernels that pass that discredit the peak once they take this share of the step.
constexpr double least_discrediting_share = 0.05;

/// The same operators and shapes over all ranks.
class OperatorMeans {
 public:
  void add(const OperatorEfficiency& kernels) {
    const auto [entry, is_new] =
        index_.try_emplace({kernels.type, kernels.input_shapes, kernels.input_types, kernels.kind,
                            kernels.flops.has_value(), kernels.bytes.has_value()},
                           sums_.size());
    if (is_new) {
      sums_.push_back({.total = {.type = kernels.type,
                                 .input_shapes = kernels.input_shapes,
                                 .kind = kernels.kind,
                                 .arithmetic = kernels.arithmetic,
                                 .speed = kernels.speed}});
    }
    Sum& sum = sums_[entry->second];
    if (is_new || sum.total.rank != kernels.rank) ++sum.ranks;
    sum.total.rank = kernels.rank;
    sum.total.calls += kernels.calls;
    sum.total.ms += kernels.ms;
    if (kernels.flops) sum.total.flops = sum.total.flops.value_or(0) + *kernels.flops;
    if (kernels.bytes) sum.total.bytes = sum.total.bytes.value_or(0) + *kernels.bytes;
  }

  /// `efficiency` must have its limits.
  void write(analysis::Efficiency& efficiency, SymbolPool& symbols) {
    std::ranges::stable_sort(sums_, {}, [](const Sum& sum) { return -sum.total.ms; });
    for (auto& [total, ranks] : sums_) {
      if (total.kind == "matrix" && !total.flops) {
        if (efficiency.unpriced_size() == most_unpriced) continue;
        analysis::OperatorCost& cost = *efficiency.add_unpriced();
        cost.set_type(std::string(total.type.view()));
        cost.set_input_shapes(std::string(total.input_shapes.view()));
        cost.set_ms(total.ms / ranks);
      } else if ((total.flops || total.bytes) &&
                 std::cmp_less(efficiency.operators_size(), most_roofline_points)) {
        efficiency::set_rates(total, efficiency.peak_tflops(), efficiency.memory_gb_s(), symbols);
        write_point(total, ranks, *efficiency.add_operators());
      }
    }
  }

 private:
  struct Sum {
    OperatorEfficiency total;
    double ranks = 0;
  };

  static void write_point(const OperatorEfficiency& total, double ranks,
                          analysis::OperatorRate& point) {
    point.set_type(std::string(total.type.view()));
    point.set_input_shapes(std::string(total.input_shapes.view()));
    point.set_kind(std::string(total.kind.view()));
    point.set_bound(std::string(total.bound.view()));
    point.set_calls(total.calls / ranks);
    point.set_ms(total.ms / ranks);
    point.set_flops(total.flops.value_or(0) / ranks);
    point.set_bytes(total.bytes.value_or(0) / ranks);
    if (total.peak_pct) point.set_peak_pct(*total.peak_pct);
  }

  absl::flat_hash_map<std::tuple<Symbol, Symbol, Symbol, Symbol, bool, bool>, std::size_t> index_;
  std::vector<Sum> sums_;
};

/// One rank's step.
struct RankWork {
  double flops = 0;
  double flops_at_most = 0;  // the part that is only an upper bound
  double busy_flops = 0;     // as MFU counts them: INT8 has twice the peak
  double unpriced_ms = 0;
  double impossible_ms = 0;  // in kernels whose exact FLOPs are far beyond the peak

  void add(const OperatorEfficiency& kernels) {
    if (kernels.flops_from == to_string(FlopsBasis::shapes) &&
        kernels.peak_pct.value_or(0) * std::min(kernels.speed, 1.0) > most_credible_peak_pct) {
      impossible_ms += kernels.ms;
    }
    if (kernels.kind == "matrix" && !kernels.flops) unpriced_ms += kernels.ms;
    const double own = kernels.flops.value_or(0);
    flops += own;
    busy_flops += own / std::max(kernels.speed, 1.0);
    if (kernels.flops_from == to_string(FlopsBasis::at_most)) flops_at_most += own;
  }
};

class EfficiencyStage {
 public:
  explicit EfficiencyStage(Context& context) : context_(context) {
    for (const CaptureOutcome& outcome : context.job().captures()) {
      if (outcome.in_job && has_partial_kernels(outcome)) damaged_.insert(outcome.rank);
    }
  }

  void take_analysis(const Batch<AnalysisRecord>& analyses) {
    analysis_ = paged_copy(*analyses[0].analysis);
    analysis_->clear_efficiency();
    job_ = analyses[0].job;
  }

  void take_digests(const Batch<DigestRecord>& digests) {
    for (const DigestRecord& record : digests) {
      const digest::Digest& digest = *record.digest;
      const double steps = efficiency::steps_spanned(digest, *analysis_);
      if (steps > 0 && digest.has_work()) add_rank(digest, steps);
    }
  }

  void finish() {
    analysis::Efficiency& efficiency = *analysis_->mutable_efficiency();
    if (!peaks_.empty()) efficiency.set_peak_tflops(mean(peaks_));
    if (!memory_rates_.empty()) efficiency.set_memory_gb_s(mean(memory_rates_));
    if (total_.flops > 0) {
      efficiency.set_tflop_per_step(total_.flops / counted_ranks_ / efficiency::tera);
      if (!mfus_.empty() && above_peak_.empty()) efficiency.set_mfu_pct(mean(mfus_));
    }
    operators_.write(efficiency, context_.symbols());
    write_notes(efficiency);
    context_.emit(std::vector<AnalysisRecord>{{std::move(analysis_), std::move(job_)}});
  }

 private:
  analysis::RankEfficiency& add_limits(const digest::Digest& digest) {
    analysis::Efficiency& efficiency = *analysis_->mutable_efficiency();
    analysis::RankEfficiency& limits = *efficiency.add_ranks();
    limits.set_rank(digest.identity().rank());

    const digest::Chip& chip = digest.work().chip();
    if (const double given = context_.options().real("peak_tflops"); given > 0) {
      limits.set_peak_tflops(given);
      efficiency.set_peak_from("option");
    } else if (chip.cube_megahertz() > 0) {
      limits.set_peak_tflops(chip.cube_megahertz() * 1e6 * cube_flops_per_cycle / efficiency::tera);
      if (efficiency.peak_from() != "counters") {
        efficiency.set_peak_from(chip.from_counters() ? "counters" : "info.json");
      }
    }
    if (limits.has_peak_tflops()) {
      peaks_.push_back(limits.peak_tflops());
    } else {
      without_peak_.push_back(limits.rank());
    }

    const double given = context_.options().real("memory_gb_s");
    if (const auto rate = given > 0 ? given : efficiency::achieved_memory_gb_s(digest.work())) {
      limits.set_memory_gb_s(*rate);
      memory_rates_.push_back(*rate);
    }
    return limits;
  }

  void add_rank(const digest::Digest& digest, double steps) {
    analysis::RankEfficiency& limits = add_limits(digest);
    if (damaged_.contains(limits.rank())) {
      left_out_.push_back(limits.rank());
      return;
    }
    RankWork work;
    for (const OperatorEfficiency& kernels :
         efficiency::operator_rates(digest, steps, limits, context_.symbols())) {
      work.add(kernels);
      operators_.add(kernels);
    }
    most_unpriced_ms_ = std::max(most_unpriced_ms_, work.unpriced_ms);
    if (work.flops == 0 && work.unpriced_ms > 0) return;
    ++counted_ranks_;
    total_.flops += work.flops;
    total_.flops_at_most += work.flops_at_most;
    if (!limits.has_peak_tflops()) return;
    const double step_ms = efficiency::step_ms(*analysis_, limits.rank());
    const double share =
        work.busy_flops / efficiency::tera / (limits.peak_tflops() * step_ms / 1000);
    if (share > 1 || work.impossible_ms > least_discrediting_share * step_ms) {
      above_peak_.push_back(limits.rank());
      return;
    }
    limits.set_mfu_pct(100 * share);
    mfus_.push_back(limits.mfu_pct());
  }

  void write_notes(analysis::Efficiency& efficiency) {
    const auto& limits = analysis_->limits();
    const auto outdated = std::ranges::find(limits, "no_kernel_work", &analysis::Limit::code);
    if (outdated != limits.end()) {
      efficiency.add_notes(outdated->message());
    } else if (efficiency.ranks().empty()) {
      efficiency.add_notes("No rank has both steps and a kernel table.");
    }
    if (!without_peak_.empty()) {
      efficiency.add_notes(
          fmt::format("Neither info.json nor the counters give the peak of {}. State it with --set "
                      "{}.peak_tflops=N.",
                      name_ranks(without_peak_), context_.stage_name()));
    }
    if (!left_out_.empty()) {
      efficiency.add_notes(fmt::format("The FLOPs of {} are left out: the kernel table is damaged.",
                                       name_ranks(left_out_)));
    }
    if (most_unpriced_ms_ > 0) {
      efficiency.add_notes(fmt::format(
          "Neither shapes nor counters give the FLOPs of matrix kernels that take up to {} a "
          "step, so those are left out. Profile at Level1, with shapes recorded.",
          diagnosis::milliseconds(most_unpriced_ms_)));
    }
    if (total_.flops_at_most > least_noted_share * total_.flops) {
      efficiency.add_notes(fmt::format(
          "{:.0f}% of the FLOPs are an upper bound, since no counters show how much of the "
          "shapes is masked or padding.",
          100 * total_.flops_at_most / total_.flops));
    }
    if (!above_peak_.empty()) {
      efficiency.add_notes(
          fmt::format("The FLOPs of {} exceed the peak, so one of the two is wrong, and there is "
                      "no MFU.",
                      name_ranks(above_peak_)));
    }
  }

  Context& context_;
  std::shared_ptr<analysis::JobAnalysis> analysis_ = std::make_shared<analysis::JobAnalysis>();
  std::shared_ptr<const diagnosis::ObservedJob> job_;
  std::set<int> damaged_;

  OperatorMeans operators_;
  RankWork total_;
  int counted_ranks_ = 0;
  double most_unpriced_ms_ = 0;
  // Of the ranks that have one.
  std::vector<double> peaks_;
  std::vector<double> memory_rates_;
  std::vector<double> mfus_;
  // Ranks for the notes.
  std::vector<int> without_peak_;
  std::vector<int> above_peak_;
  std::vector<int> left_out_;
};

}  // namespace

void register_efficiency(Registry& registry) {
  registry
      .add<EfficiencyStage>(
          "efficiency", Scope::job,
          "Adds the chips' limits, the job's MFU and its roofline to a diagnosis.")
      .input("analysis", &EfficiencyStage::take_analysis, "the diagnosis")
      .input("digests", &EfficiencyStage::take_digests, "a digest for each rank")
      .output<AnalysisRecord>("the analysis with its efficiency")
      .option({.name = "peak_tflops",
               .kind = OptionKind::real,
               .help = "a chip's 16-bit peak; 0 takes it from info.json or the counters",
               .minimum = 0})
      .option({.name = "memory_gb_s",
               .kind = OptionKind::real,
               .help = "the memory's rate; 0 takes what the job's large kernels reach",
               .minimum = 0});
}

}  // namespace tracemill
