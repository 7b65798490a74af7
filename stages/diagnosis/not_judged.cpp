#include <algorithm>

#include <fmt/core.h>

#include "stages/diagnosis/diagnosis.hpp"
#include "stages/diagnosis/phrases.hpp"

namespace tracemill::diagnosis {
namespace {

class Limits {
 public:
  Limits(const Observation& seen, analysis::JobAnalysis& analysis)
      : seen_(seen), job_(seen.job), analysis_(analysis) {}

  void of_captures() {
    add_where("no_steps", "No timeline, kernel table or step_trace_time.csv for {}: not judged.",
              [&](Index rank) { return digest_of(rank).steps().empty(); });
    add_where("no_step_markers", "No step markers for {}: the whole capture counts as one step.",
              [&](Index rank) {
                return has_steps(rank) && !digest_of(rank).has_step_markers() &&
                       digest_of(rank).steps_from().empty();
              });
    add_where("incomplete",
              "Timing data was lost for {}: idle time there is not judged, and sets no standard.",
              [&](Index rank) { return job_.ranks[rank].incomplete; });
    add_where("no_kernel_times",
              "No timeline or kernel table for {}: compute is taken to be spread evenly over each "
              "step, so costs are rougher.",
              [&](Index rank) { return seen_.schedule.ranks[rank].estimated; });
    add_where("no_host_gaps",
              "The digest was made without host gaps for {}: idle time there is not charged to "
              "host operators. Analyse the captures again with a built-in pipeline.",
              [&](Index rank) {
                const digest::Digest& digest = digest_of(rank);
                return has_steps(rank) && !digest.has_host_gaps() &&
                       (digest.has_launches() || digest.has_host_events());
              });
    add_where("no_kernel_work",
              "The digest was made without FLOPs and bytes for {}: there is no efficiency, and no "
              "advice on kernels. Analyse the captures again with a built-in pipeline.",
              [&](Index rank) {
                const digest::Digest& digest = digest_of(rank);
                return has_steps(rank) && !digest.has_work() && !digest.operator_types().empty();
              });
    add_where("no_data_wait",
              "Data loading is not timed for {}: a wait for data would show as a slow host.",
              [&](Index rank) {
                const auto& steps = digest_of(rank).steps();
                const auto is_timed = [](const auto& step) { return step.data_wait_ns() > 0; };
                return has_steps(rank) && std::ranges::none_of(steps, is_timed);
              });
  }

  void of_borrowed_steps(const ObservedJob& job) {
    std::vector<Index> ranks;
    for (const auto& [rank, digest] : job.recut) {
      if (digest.steps_from() != "pattern") ranks.push_back(rank);
    }
    add("borrowed_steps", "No steps were marked on {}: those of another rank are used.", ranks);
  }

  void of_comparison() {
    if (job_.steps.size() == 1) {
      add_for_job("one_step", "With one step, a lasting fault cannot be told from a passing one.");
    }
    if (are_steps_blurred(job_)) {
      add_for_job("blurred_steps",
                  "The hosts ran ahead and no launches were recorded: compute is compared over "
                  "all steps together, and the figures of single steps are unreliable.");
    }
    std::vector<bool> alone(job_.ranks.size());
    for (const RankSet& peers : seen_.layout.peer_sets) alone[peers.front()] = peers.size() == 1;
    add_where("no_peers",
              "No other rank is known to do the same work as {}: a slow device there cannot be "
              "told from a heavy stage.",
              [&](Index rank) { return alone[rank]; });
  }

  void of_communication() {
    add_where("no_communication",
              "No communication operators for {}: waits cannot be followed there, so costs are "
              "rough. Profile at Level1.",
              [&](Index rank) { return !job_.ranks[rank].communicates(); });
    add_where("groups_guessed",
              "No communication.json for {}: groups are guessed from the names of kernels.",
              [&](Index rank) {
                return std::ranges::any_of(digest_of(rank).communication().groups(),
                                           &digest::Group::abbreviated);
              });
    add("shifted_sequence",
        "Sequence numbers are out of line for {}: collectives were matched by order and time.",
        seen_.matching.shifted_ranks);
    add_where(
        "unmatched",
        "Many communication operators of {} match none on another rank: who they waited for is "
        "not known.",
        [&](Index rank) {
          return lacks_partners(job_, seen_.matching.meetings, job_.ranks[rank]);
        });
    add_where("waits_in_kernels",
              "Fused kernels of {} may wait for ranks that are not here: unless like kernels "
              "elsewhere are quicker, that passes for compute.",
              [&](Index rank) { return may_wait_in_kernels(job_.ranks[rank]); });
    add_where("clock_unknown", "Nothing ties the clock of {} to the lowest rank's.",
              [&](Index rank) { return seen_.clocks[rank].root != 0; });
  }

  void of_links(const Links& links) {
    add_where("no_links", "No communication matrix for {}: links from there are not judged.",
              [&](Index rank) {
                return job_.ranks[rank].communicates() && digest_of(rank).links().empty();
              });
    add("unknown_link_ends", "Some links of {} lead to ranks that are not here: not judged.",
        links.with_unknown_ends);
    if (job_.ranks.size() == 2 && !links.traffic.empty()) {
      add_for_job("one_link", "With two ranks, the link has no like link to be compared with.");
    }
  }

  analysis::Limit& add_for_job(const char* code, std::string message) {
    analysis::Limit& limit = *analysis_.add_limits();
    limit.set_code(code);
    limit.set_message(std::move(message));
    return limit;
  }

 private:
  bool may_wait_in_kernels(const Rank& rank) const {
    if (!seen_.census.lacks_ranks) return false;
    for (Index index = rank.first_operation; index < rank.end_operation; ++index) {
      const Index group = job_.operations[index].group;
      if (job_.is_fused(index) &&
          (job_.groups[group].anonymous || seen_.census.groups[group].may_lack_members)) {
        return true;
      }
    }
    return false;
  }

  const digest::Digest& digest_of(Index rank) const { return *job_.ranks[rank].digest; }
  bool has_steps(Index rank) const { return !digest_of(rank).steps().empty(); }

  /// `message` has a {} for the ranks.
  void add(const char* code, std::string_view message, std::span<const Index> ranks) {
    if (ranks.empty()) return;
    const std::vector<int> numbers = job_.numbers_of(ranks);
    analysis::Limit& limit =
        add_for_job(code, fmt::format(fmt::runtime(message), name_ranks(numbers)));
    limit.mutable_ranks()->Add(numbers.begin(), numbers.end());
  }

  template <class Condition>
  void add_where(const char* code, std::string_view message, Condition applies) {
    std::vector<Index> ranks;
    for (Index rank = 0; rank < job_.ranks.size(); ++rank) {
      if (applies(rank)) ranks.push_back(rank);
    }
    add(code, message, ranks);
  }

  const Observation& seen_;
  const JobModel& job_;
  analysis::JobAnalysis& analysis_;
};

}  // namespace

void write_not_judged(const ObservedJob& job, analysis::JobAnalysis& analysis) {
  const Observation& seen = *job.seen;
  Limits limits(seen, analysis);
  limits.of_captures();
  limits.of_borrowed_steps(job);
  if (seen.job.ranks.size() == 1) {
    limits.add_for_job("one_rank", "With one rank, nothing is compared with a peer.");
    return;
  }
  if (seen.job.steps.empty() && seen.job.operations.empty()) return;
  limits.of_comparison();
  limits.of_communication();
  limits.of_links(seen.links);
}

}  // namespace tracemill::diagnosis
