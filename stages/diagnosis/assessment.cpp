// The verdict on a job, and the stage that gathers everyone's findings and opportunities for it.

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "stages/diagnosis/analysis_record.hpp"
#include "stages/diagnosis/phrases.hpp"
#include "stages/diagnosis/register.hpp"
#include "stages/formats/paged_message.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/stage.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

using analysis::JobAnalysis;

// Shares of the step.
constexpr double inefficient_share = 0.2;
constexpr double least_saving_share = 0.01;
/// A loss is named beside a finding if it is this many times as large.
constexpr double dwarfing_ratio = 3;

/// A large part of the step, and what it is in words that follow "the step".
struct Loss {
  double ms = 0;
  std::string what;
};

std::string describe_loss(const std::string& kind) {
  constexpr std::pair<std::string_view, const char*> words[] = {
      {"exposed_communication", "is communication that nothing overlaps"},
      {"small_messages", "goes to collectives too small to use their links"},
      {"pipeline_bubble", "is the pipeline's bubble"},
      {"host_gaps", "leaves the device idle"},
      {"memory_bound", "goes to vector kernels that memory traffic limits"},
      {"slow_matrix", "goes to matrix kernels far below the best rate"},
      {"conversion", "goes to conversions and copies"},
      {"aicpu", "goes to operators on the AI CPU"},
      {"unexplained", "goes to something that the captures do not explain"}};
  for (const auto& [name, what] : words) {
    if (name == kind) return what;
  }
  return "goes to " + kind;
}

/// The account's own losses always count, so that no choice of rules can make a job healthy.
Loss largest_loss(const JobAnalysis& analysis, std::span<const Opportunity> unlisted) {
  std::vector<Loss> losses;
  const auto booked_as = [&](std::string_view kind) {
    double ms = 0;
    for (const analysis::AccountEntry& entry : analysis.account()) {
      if (entry.kind() == kind) ms += entry.ms();
    }
    return ms;
  };
  for (const analysis::Opportunity& opportunity : analysis.opportunities()) {
    losses.push_back({opportunity.cost_ms(), opportunity.kind()});
  }
  for (const Opportunity& opportunity : unlisted) {
    losses.push_back({opportunity.cost_ms, opportunity.kind});
  }
  losses.push_back({analysis.breakdown().transfer_ms(), "exposed_communication"});
  losses.push_back({analysis.breakdown().idle_ms(), "host_gaps"});
  losses.push_back({booked_as("pipeline_bubble"), "pipeline_bubble"});
  losses.push_back({booked_as("unexplained"), "unexplained"});
  // The opportunities tell of the others, but of this one nothing else would.
  const bool is_mystery = losses.back().ms >= inefficient_share * analysis.step_time_ms();
  const Loss largest = is_mystery ? losses.back() : std::ranges::max(losses, {}, &Loss::ms);
  return {largest.ms, describe_loss(largest.what)};
}

std::string percent_of_step(const JobAnalysis& analysis, double ms) {
  return fmt::format("{:.0f}%", 100 * ms / analysis.step_time_ms());
}

/// What of the job was not seen; empty if all was.
std::string unseen_part(const analysis::Coverage& coverage) {
  std::vector<std::string> gaps;
  if (coverage.ranks() < coverage.job_ranks()) {
    gaps.push_back(fmt::format("only {} of at least {} ranks {} judged", coverage.ranks(),
                               coverage.job_ranks(), coverage.ranks() == 1 ? "was" : "were"));
  }
  if (coverage.damaged()) gaps.emplace_back("some input is damaged or missing");
  return diagnosis::capitalized(join(gaps, ", and "));
}

std::string in_words(const JobAnalysis& analysis, const Loss& loss) {
  return fmt::format("{} of the step {}", percent_of_step(analysis, loss.ms), loss.what);
}

bool is_large(const JobAnalysis& analysis, const Loss& loss) {
  return loss.ms > 0 && loss.ms >= inefficient_share * analysis.step_time_ms();
}

bool has_limit(const JobAnalysis& analysis, std::string_view code) {
  return std::ranges::count(analysis.limits(), code, &analysis::Limit::code) > 0;
}

/// A small fault must not pass for the whole story.
std::string faults_message(const JobAnalysis& analysis, const Loss& loss) {
  const analysis::Finding& first = analysis.findings(0);
  std::string text = first.kind();
  std::ranges::replace(text, '_', ' ');
  if (!first.ranks().empty()) {
    text += first.kind() == "unseen_rank" ? " among " : " on ";
    text += diagnosis::name_ranks(std::vector<int>(first.ranks().begin(), first.ranks().end()));
  }
  text = diagnosis::capitalized(std::move(text));
  if (analysis.step_time_ms() > 0) {
    text += fmt::format(" costs {} of the step", percent_of_step(analysis, first.cost_ms()));
  }
  if (analysis.findings_size() > 1) {
    text += fmt::format(", with {}", counted(analysis.findings_size() - 1, "more finding"));
  }
  if (is_large(analysis, loss) && loss.ms > dwarfing_ratio * first.cost_ms()) {
    text += "; but " + in_words(analysis, loss);
  }
  const std::string unseen = unseen_part(analysis.coverage());
  return text + "." + (unseen.empty() ? "" : " " + unseen + ".");
}

/// Claims only what was judged.
std::string healthy_message(const JobAnalysis& analysis, const Loss& loss) {
  const analysis::Coverage& coverage = analysis.coverage();
  const std::string steps =
      coverage.steps_from() == "none" ? "the whole capture" : counted(coverage.steps(), "step");
  std::string text =
      coverage.ranks() == 1
          ? fmt::format(
                "No fault shows in {} of one rank, which has no peers to be "
                "compared with.",
                steps)
          : fmt::format("No fault shows in {} of {} ranks.", steps, coverage.ranks());
  if (loss.ms >= inefficient_share / 2 * analysis.step_time_ms()) {
    text += fmt::format(" Still, {}.", in_words(analysis, loss));
  }
  constexpr std::pair<std::string_view, const char*> gaps[] = {
      {"no_peers", "devices that have no peers"},
      {"no_communication", "waits between ranks"},
      {"no_links", "links"},
      {"one_link", "links"},
      {"no_kernel_work", "the kernels' efficiency"},
      {"no_data_wait", "data loading"}};
  std::vector<std::string> left_out;
  for (const auto& [code, subject] : gaps) {
    if (has_limit(analysis, code) && std::ranges::count(left_out, subject) == 0) {
      left_out.emplace_back(subject);
    }
  }
  return left_out.empty() ? text : fmt::format("{} Not judged: {}.", text, join(left_out, ", "));
}

std::pair<const char*, std::string> state_and_message(const JobAnalysis& analysis,
                                                      std::span<const Opportunity> unlisted) {
  const Loss loss = largest_loss(analysis, unlisted);
  if (!analysis.findings().empty()) return {"faults", faults_message(analysis, loss)};
  if (!(analysis.step_time_ms() > 0)) {
    return {"not_judged", "Nothing has a step time, so the job was not judged."};
  }
  const bool is_inefficient = is_large(analysis, loss);
  const std::string lost = in_words(analysis, loss);
  if (const std::string unseen = unseen_part(analysis.coverage()); !unseen.empty()) {
    const bool may_hide = has_limit(analysis, "waits_in_kernels");
    return {"incomplete",
            fmt::format("{}. No fault shows in what was seen{}.{}", unseen,
                        is_inefficient ? ", but " + lost : "",
                        may_hide ? " Fused kernels may be hiding a wait for an absent rank." : "")};
  }
  if (is_inefficient) return {"inefficient", fmt::format("No rank is at fault, but {}.", lost)};
  return {"healthy", healthy_message(analysis, loss)};
}

class AssessmentStage {
 public:
  explicit AssessmentStage(Context& context) : context_(context) {}

  void take_analysis(const Batch<AnalysisRecord>& analyses) {
    analysis_ = paged_copy(*analyses[0].analysis);
    job_ = analyses[0].job;
  }

  void take_findings(const Batch<Finding>& findings) {
    for (const Finding& finding : findings) *analysis_->add_findings() = to_stored(finding);
  }

  void take_opportunities(const Batch<Opportunity>& opportunities) {
    for (Opportunity opportunity : opportunities) {
      opportunity.saving_ms = std::min(opportunity.saving_ms, opportunity.cost_ms);
      if (opportunity.saving_ms > least_saving_share * analysis_->step_time_ms()) {
        *analysis_->add_opportunities() = to_stored(opportunity);
      } else {
        unlisted_.push_back(std::move(opportunity));
      }
    }
  }

  void finish() {
    std::stable_sort(analysis_->mutable_findings()->begin(), analysis_->mutable_findings()->end(),
                     [](const auto& a, const auto& b) { return a.cost_ms() > b.cost_ms(); });
    auto& opportunities = *analysis_->mutable_opportunities();
    std::stable_sort(opportunities.begin(), opportunities.end(),
                     [](const auto& a, const auto& b) { return a.saving_ms() > b.saving_ms(); });
    *analysis_->mutable_assessment() = assess(*analysis_, unlisted_);
    context_.emit(std::vector<AnalysisRecord>{{std::move(analysis_), std::move(job_)}});
  }

 private:
  Context& context_;
  std::shared_ptr<JobAnalysis> analysis_ = std::make_shared<JobAnalysis>();
  std::shared_ptr<const diagnosis::ObservedJob> job_;
  std::vector<Opportunity> unlisted_;
};

}  // namespace

analysis::Assessment assess(const JobAnalysis& analysis, std::span<const Opportunity> unlisted) {
  auto [state, message] = state_and_message(analysis, unlisted);
  analysis::Assessment assessment;
  assessment.set_state(state);
  assessment.set_message(std::move(message));
  return assessment;
}

void register_assessment(Registry& registry) {
  registry
      .add<AssessmentStage>("assessment", Scope::job,
                            "Adds other stages' findings and opportunities to a diagnosis, and "
                            "decides the job's state.")
      .input("analysis", &AssessmentStage::take_analysis, "the diagnosis")
      .input("findings", &AssessmentStage::take_findings, "from any stages", Need::optional)
      .input("opportunities", &AssessmentStage::take_opportunities, "from any stages",
             Need::optional)
      .output<AnalysisRecord>("the analysis with all of them");
}

}  // namespace tracemill
