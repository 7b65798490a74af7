#include <fmt/core.h>

#include "stages/diagnosis/analysis_record.hpp"
#include "stages/diagnosis/diagnosis.hpp"

namespace tracemill::diagnosis {
namespace {

/// Each cause costs two replays. There are only one or two of every other kind.
constexpr std::size_t most_priced_links = 16;

std::vector<Cause> worst_links(const Observation& seen, analysis::JobAnalysis& analysis) {
  std::vector<Cause> slow_links = find_slow_links(seen.job, seen.links);
  if (slow_links.size() > most_priced_links) {
    analysis::Limit& limit = *analysis.add_limits();
    limit.set_code("many_slow_links");
    limit.set_message(fmt::format("{} links are slow, and only the worst {} are priced.",
                                  slow_links.size(), most_priced_links));
    slow_links.resize(most_priced_links);
  }
  for (Cause& link : slow_links) relieve_fused_kernels_of_link(seen, link);
  return slow_links;
}

std::unique_ptr<const Observation> observe(std::vector<RankInput> inputs,
                                           const Declarations& declared,
                                           std::vector<std::pair<Index, digest::Digest>>& recut) {
  // Borrowing takes clocks, and those take a first look.
  auto seen = std::make_unique<const Observation>(inputs, declared);
  recut = borrow_steps(seen->job, seen->clocks);
  if (recut.empty()) return seen;
  seen.reset();
  for (const auto& [rank, digest] : recut) inputs[rank].digest = &digest;
  return std::make_unique<const Observation>(inputs, declared);
}

}  // namespace

ObservedJob::ObservedJob(std::vector<RankInput> inputs, const Declarations& declared,
                         std::uint64_t memory_budget)
    : seen(observe(std::move(inputs), declared, recut)),
      replay(*seen, memory_budget),
      as_observed(replay(Scenario::as_observed(*seen))) {}

void diagnose(const ObservedJob& job, analysis::JobAnalysis& analysis,
              const ParallelFor& parallel_for) {
  const Observation& seen = *job.seen;
  analysis.set_format(analysis_format);
  write_description(seen, analysis);
  write_not_judged(job, analysis);
  if (!(seen.job.step_time_ns > 0)) return;
  write_host_gaps(seen.job, analysis);
  write_pass_kinds(seen.job, analysis);

  std::vector<Cause> causes = find_causes(seen);
  std::ranges::move(worst_links(seen, analysis), std::back_inserter(causes));
  const std::span findings(causes.data(), price(job.replay, parallel_for, causes));
  const std::vector<bool> accused = accused_ranks(seen, findings);
  for (const Cause& cause : findings) {
    analysis::Finding& finding = *analysis.add_findings();
    finding = gather_evidence(seen, cause, accused);
    put_into_words(seen, cause, finding);
  }
  write_account(job, causes, findings.size(), parallel_for, analysis);
}

}  // namespace tracemill::diagnosis
