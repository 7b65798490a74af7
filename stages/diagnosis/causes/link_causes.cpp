#include <algorithm>
#include <map>

#include "stages/diagnosis/causes/cause.hpp"

namespace tracemill::diagnosis {

std::vector<Cause> find_slow_links(const JobModel& job, const Links& links) {
  struct Suspect {
    Cause cause{CauseKind::slow_link};
    double lost_ms = 0;
  };
  std::map<std::pair<Index, Index>, Suspect> by_ends;
  for (Index index = 0; index < links.traffic.size(); ++index) {
    const LinkTraffic& link = links.traffic[index];
    if (!link.slow) continue;
    Suspect& suspect = by_ends[std::minmax(link.source, link.target)];
    suspect.cause.traffic.push_back(index);
    suspect.lost_ms += link.transit_ms - link.typical_ms();
  }
  const double least_ms = least_cost_share * job.step_time_ns * job.steps.size() / ns_per_ms;
  std::vector<Suspect*> suspects;
  for (auto& [ends, suspect] : by_ends) {
    if (suspect.lost_ms >= least_ms) suspects.push_back(&suspect);
  }
  std::ranges::stable_sort(suspects, std::greater(), &Suspect::lost_ms);
  std::vector<Cause> causes;
  causes.reserve(suspects.size());
  for (Suspect* suspect : suspects) causes.push_back(std::move(suspect->cause));
  return causes;
}

}  // namespace tracemill::diagnosis
