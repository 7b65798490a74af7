// Tells unlike steps apart, such as prefill and decode, and says how long each sort takes.

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "stages/diagnosis/diagnosis.hpp"
#include "tracemill/statistics.hpp"
#include "tracemill/text.hpp"

namespace tracemill::diagnosis {
namespace {

/// A long pass computes for this many times as long as any short one...
constexpr double least_time_ratio = 2;
/// ...and has this many times the input, unless it runs other kernels. Otherwise it is just slow.
constexpr double least_work_ratio = 1.2;

struct PassProfile {
  std::int64_t number = 0;
  std::vector<double> times_ms;  // of its ranks
  double compute = 0;
  // Of one rank that has kernels.
  double elements = 0;
  std::int64_t calls = 0;
  std::set<std::string_view> attentions;
  bool is_long = false;
};

std::vector<PassProfile> profile_passes(const JobModel& job) {
  std::map<std::int64_t, PassProfile> by_number;
  for (const Rank& rank : job.ranks) {
    for (int index = 0; index < rank.digest->steps_size(); ++index) {
      const digest::Step& step = rank.digest->steps(index);
      PassProfile& pass = by_number[step.number()];
      pass.number = step.number();
      pass.times_ms.push_back(
          (step.compute_ns() + step.exposed_communication_ns() + step.idle_ns()) / ns_per_ms);
      pass.compute += (step.compute_ns() - pass.compute) / pass.times_ms.size();
      if (pass.calls > 0) continue;
      for (const digest::OperatorType& type : rank.digest->operator_types()) {
        if (type.step_calls(index) == 0) continue;
        pass.calls += type.step_calls(index);
        if (!type.step_elements().empty()) pass.elements += type.step_elements(index);
        if (contains(type.type(), "Attention")) pass.attentions.insert(type.type());
      }
    }
  }
  std::vector<PassProfile> passes;
  passes.reserve(by_number.size());
  for (auto& [number, pass] : by_number) passes.push_back(std::move(pass));
  return passes;
}

/// `passes` are by rising compute. Prompts vary in length, so the split is at the first leap above
/// the usual pass or, failing that, the last below it.
bool split_by_time(std::vector<PassProfile>& passes) {
  std::size_t split = 0;
  for (std::size_t index = 1; index < passes.size() && split <= (passes.size() - 1) / 2; ++index) {
    const PassProfile& shorter = passes[index - 1];
    const PassProfile& longer = passes[index];
    const bool does_more = longer.elements >= least_work_ratio * shorter.elements ||
                           longer.attentions != shorter.attentions;
    if (shorter.compute > 0 && longer.compute >= least_time_ratio * shorter.compute && does_more) {
      split = index;
    }
  }
  if (split == 0) return false;
  for (std::size_t index = split; index < passes.size(); ++index) passes[index].is_long = true;
  return true;
}

/// A short prompt takes no longer than a decode, but may have an attention kernel of its own.
bool split_by_attention(std::vector<PassProfile>& passes) {
  const std::set<std::string_view> usual = passes[(passes.size() - 1) / 2].attentions;
  for (PassProfile& pass : passes) pass.is_long = pass.attentions != usual;
  return std::ranges::any_of(passes, &PassProfile::is_long);
}

void add_kind(const char* name, const std::vector<PassProfile>& passes, bool is_long,
              analysis::JobAnalysis& analysis) {
  analysis::PassKind& kind = *analysis.add_passes();
  kind.set_name(name);
  std::vector<double> times;
  for (const PassProfile& pass : passes) {
    if (pass.is_long != is_long) continue;
    kind.add_steps(pass.number);
    times.push_back(mean(pass.times_ms));
  }
  std::ranges::sort(*kind.mutable_steps());
  kind.set_mean_ms(mean(times));
  kind.set_median_ms(median(times));
  kind.set_p99_ms(percentile(std::move(times), 99));
}

}  // namespace

void write_pass_kinds(const JobModel& job, analysis::JobAnalysis& analysis) {
  std::vector<PassProfile> passes = profile_passes(job);
  if (passes.empty()) return;
  std::ranges::stable_sort(passes, {}, &PassProfile::compute);
  bool attends = false;
  bool learns = false;
  for (const PassProfile& pass : passes) {
    for (const std::string_view type : pass.attentions) {
      attends = true;
      learns |= contains(type, "Grad");
    }
  }
  // In training, the steps that the profiler marks are the job's unit, however they differ.
  const bool serves = attends && !learns;
  const bool is_inferred = std::ranges::any_of(
      job.ranks, [](const Rank& rank) { return !rank.digest->steps_from().empty(); });
  const bool is_split =
      ((serves || is_inferred) && split_by_time(passes)) || (serves && split_by_attention(passes));
  if (!is_split) return add_kind("all", passes, false, analysis);
  add_kind(serves ? "decode" : "short", passes, false, analysis);
  add_kind(serves ? "prefill" : "long", passes, true, analysis);
}

}  // namespace tracemill::diagnosis
