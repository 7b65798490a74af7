#include "stages/diagnosis/diagnose.hpp"

#include <fmt/core.h>

#include "stages/diagnosis/analysis_record.hpp"
#include "stages/diagnosis/compute_causes.hpp"
#include "stages/diagnosis/evidence.hpp"
#include "stages/diagnosis/idle_causes.hpp"
#include "stages/diagnosis/job_description.hpp"
#include "stages/diagnosis/link_causes.hpp"
#include "stages/diagnosis/not_judged.hpp"
#include "stages/diagnosis/pricing.hpp"
#include "stages/diagnosis/wording.hpp"

namespace tracemill::diagnosis {
namespace {

/// Each cause costs two replays. There is at most one of every other kind.
constexpr std::size_t most_priced_links = 16;

std::vector<Cause> find_rank_causes(const Observation& seen) {
  ComputeCauses compute = find_compute_causes(seen);
  IdleCauses idle = find_idle_causes(seen, compute.slow_compute);
  std::ranges::move(compute.stall.culprits, std::back_inserter(idle.stall.culprits));
  std::vector<Cause> causes;
  for (Cause* cause :
       {&compute.slow_compute, &compute.stage_imbalance, &idle.data_wait, &idle.host_bound,
        &idle.stall, &idle.job_data_wait, &idle.job_host_bound, &idle.job_stall}) {
    if (!cause->culprits.empty()) causes.push_back(std::move(*cause));
  }
  return causes;
}

void write_findings(const Observation& seen, const Links& links, analysis::JobAnalysis& analysis) {
  if (!(seen.job.step_time_ns > 0)) return;
  std::vector<Cause> causes = find_rank_causes(seen);
  std::vector<Cause> slow_links = find_slow_links(seen.job, links);
  if (slow_links.size() > most_priced_links) {
    analysis::Limit& limit = *analysis.add_limits();
    limit.set_code("many_slow_links");
    limit.set_message(fmt::format("{} links are slow, and only the worst {} are priced.",
                                  slow_links.size(), most_priced_links));
    slow_links.resize(most_priced_links);
  }
  std::ranges::move(slow_links, std::back_inserter(causes));

  price(seen, links, causes);
  const std::vector<bool> accused = accused_ranks(seen.job, links, causes);
  for (const Cause& cause : causes) {
    analysis::Finding& finding = *analysis.add_findings();
    finding = gather_evidence(seen, links, cause, accused);
    put_into_words(seen.job, links, cause, finding);
  }
}

}  // namespace

analysis::JobAnalysis diagnose(std::span<const RankInput> inputs) {
  const Observation seen(inputs);
  const Links links = measure_links(seen.job);
  analysis::JobAnalysis analysis;
  analysis.set_format(analysis_format);
  write_ranks(seen, analysis);
  write_collectives(seen, analysis);
  write_links(seen.job, links, analysis);
  write_limits(seen, links, analysis);
  write_findings(seen, links, analysis);
  return analysis;
}

}  // namespace tracemill::diagnosis
