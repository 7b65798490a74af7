#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "stages/diagnosis/phrases.hpp"
#include "stages/efficiency/rates.hpp"
#include "tracemill/ascend/efficiency.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

constexpr double least_saved_share = 0.01;  // of the step
/// A rank is named if its kernels take this share of the costliest rank's.
constexpr double least_named_share = 0.25;
constexpr std::size_t most_named_operators = 12;
constexpr std::size_t most_leading_types = 3;

/// Gives each rank without a kernel table the mean of its stage's other ranks, and lists them.
std::vector<int> extend_to_unseen(const AnalysisRecord& analysis, std::map<int, double>& less_ms) {
  const auto& seen_ranks = analysis.analysis->efficiency().ranks();
  std::vector<int> extended;
  for (const std::vector<int>& stage : AnalysisView(analysis).stages()) {
    std::vector<int> unseen;
    double seen = 0;
    double total_ms = 0;
    for (const int rank : stage) {
      const auto less = less_ms.find(rank);
      if (less != less_ms.end()) total_ms += less->second;
      if (less != less_ms.end() || efficiency::entry_of(seen_ranks, rank) != nullptr) {
        ++seen;
      } else if (efficiency::step_ms(*analysis.analysis, rank) > 0) {
        unseen.push_back(rank);
      }
    }
    if (total_ms == 0 || seen_ranks.empty()) continue;
    for (const int rank : unseen) less_ms[rank] = total_ms / seen;
    extended.insert(extended.end(), unseen.begin(), unseen.end());
  }
  std::ranges::sort(extended);
  return extended;
}

}  // namespace

void KernelSavings::add(int rank, const Opportunity::Operator& kernels, double saved_ms) {
  const auto entry = numbers_.try_emplace({kernels.type, kernels.input_shapes}, numbers_.size());
  RankSaving& saving = ranks_[rank];
  saving.ms += kernels.ms;
  saving.saved_ms += std::max(0.0, std::min(saved_ms, kernels.ms));
  saving.operator_ms.emplace_back(entry.first->second, kernels.ms);
}

void KernelSavings::add(const OperatorEfficiency& kernels, double new_ms) {
  if (!(kernels.ms > new_ms) || !(kernels.alone_ms > 0)) return;
  add(kernels.rank,
      {std::string(kernels.type.view()), std::string(kernels.input_shapes.view()),
       kernels.alone_ms},
      kernels.alone_ms * (1 - new_ms / kernels.ms));
}

std::vector<Opportunity::Operator> KernelSavings::mean_operators(
    const std::vector<int>& ranks) const {
  std::vector<Opportunity::Operator> means(numbers_.size());
  for (const auto& [key, number] : numbers_) means[number] = {key.first, key.second};
  for (const int rank : ranks) {
    for (const auto& [number, ms] : ranks_.at(rank).operator_ms) {
      means[number].ms += ms / static_cast<double>(ranks.size());
    }
  }
  std::erase_if(means, [](const Opportunity::Operator& mean) { return !(mean.ms > 0); });
  std::ranges::stable_sort(means, {}, [](const Opportunity::Operator& mean) { return -mean.ms; });
  return means;
}

std::vector<Opportunity::Operator> KernelSavings::operators() const {
  std::vector<int> ranks;
  ranks.reserve(ranks_.size());
  for (const auto& [rank, saving] : ranks_) ranks.push_back(rank);
  return mean_operators(ranks);
}

std::string KernelSavings::leading_types() const {
  std::map<std::string, double> ms_by_type;
  for (const Opportunity::Operator& kernels : operators()) ms_by_type[kernels.type] += kernels.ms;
  std::vector<std::string> types;
  types.reserve(ms_by_type.size());
  for (const auto& [type, ms] : ms_by_type) types.push_back(type);
  std::ranges::stable_sort(types, {}, [&](const std::string& type) { return -ms_by_type[type]; });
  if (types.size() > most_leading_types + 1) {
    types.resize(most_leading_types);
    types.emplace_back("others");
  }
  if (types.size() < 2) return join(types, "");
  return join(std::span(types).first(types.size() - 1), ", ") + " and " + types.back();
}

std::vector<Opportunity> KernelSavings::price(const AnalysisRecord& analysis,
                                              const Words& words) const {
  if (ranks_.empty() || !analysis.job) return {};
  const AnalysisView view(analysis);
  const double least_ms = least_saved_share * view.step_time_ms().value_or(0);
  double most_ms = 0;
  for (const auto& [rank, saving] : ranks_) most_ms = std::max(most_ms, saving.ms);
  if (!(least_ms > 0) || most_ms <= least_ms) return {};

  Change change;
  Opportunity opportunity{.kind = words.kind, .advice = words.advice};
  for (const auto& [rank, saving] : ranks_) {
    if (saving.ms < least_named_share * most_ms) continue;
    change.less_compute_ms[rank] = saving.saved_ms;
    opportunity.ranks.push_back(rank);
    opportunity.cost_ms += saving.ms;
  }
  opportunity.cost_ms /= static_cast<double>(opportunity.ranks.size());
  opportunity.operators = mean_operators(opportunity.ranks);
  opportunity.operators.resize(std::min(opportunity.operators.size(), most_named_operators));
  const std::vector<int> unseen = extend_to_unseen(analysis, change.less_compute_ms);
  opportunity.saving_ms = std::min(view.saving_ms(change), opportunity.cost_ms);
  if (!(opportunity.saving_ms > least_ms)) return {};

  opportunity.ranks.insert(opportunity.ranks.end(), unseen.begin(), unseen.end());
  std::ranges::sort(opportunity.ranks);
  opportunity.message = fmt::format("{} take {} a step on {}. {}, the step would be {} shorter.",
                                    words.subject, diagnosis::milliseconds(opportunity.cost_ms),
                                    diagnosis::name_ranks(opportunity.ranks), words.assumption,
                                    diagnosis::milliseconds(opportunity.saving_ms));
  if (!unseen.empty()) {
    opportunity.message += fmt::format(" The kernels of {} are unknown, and taken to be like {}.",
                                       diagnosis::name_ranks(unseen),
                                       unseen.size() == 1 ? "its peers'" : "their peers'");
  }
  return {std::move(opportunity)};
}

}  // namespace tracemill
