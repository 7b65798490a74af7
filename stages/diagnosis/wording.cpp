#include <set>

#include <fmt/core.h>

#include "stages/diagnosis/diagnosis.hpp"
#include "stages/diagnosis/phrases.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::diagnosis {
namespace {

constexpr std::size_t most_named = 3;  // hosts or operator types in one sentence
/// A cost is called hidden if fixing the other findings would raise it this many times.
constexpr double hidden_factor = 1.5;

struct Words {
  std::string what;
  std::string advice;
};

class Writer {
 public:
  Writer(const JobModel& job, const Cause& cause, const analysis::Finding& finding)
      : job_(job), cause_(cause), finding_(finding) {}

  Words slow_compute() const {
    if (is_moving()) {
      return {fmt::format("Kernels take uneven time at equal shapes, and {}", slowest_computes()),
              "No one device is to blame. Look for throttling across the cluster with npu-smi, and "
              "for kernels whose time depends on the data."};
    }
    return {
        fmt::format("{} for {} a step where {} peers take {}{}", subject("computes", "compute"),
                    measured(), is_plural() ? "their" : "its", typical(), operators()),
        is_in_experts()
            ? "Experts' kernels take longer with more tokens even at equal shapes, so look at the "
              "router's counts first. If those are even, check the device with npu-smi."
            : "Check the device's clock, temperature and power limit with npu-smi, and whether "
              "another process shares it. If the fault follows the rank to another device, compare "
              "its input shapes with a peer's."};
  }

  Words load_imbalance() const {
    const std::string advice =
        is_in_experts()
            ? "Balance the tokens among the experts: strengthen the router's load-balancing "
              "loss, or move or replicate the hot experts."
            : "Give every rank and micro-batch the same work: pack or bucket sequences by "
              "their cost, which for attention grows with the square of the length.";
    if (is_moving()) {
      return {fmt::format("Ranks are given unequal work, and {}", slowest_computes()), advice};
    }
    return {fmt::format("{} more work in every step, computing for {} where {} peers take {}{}",
                        subject("is given", "are given"), measured(), is_plural() ? "their" : "its",
                        typical(), operators()),
            advice + " The devices are not at fault."};
  }

  Words unseen_rank() const {
    std::vector<Index> waiters;
    waiters.reserve(cause_.culprits.size());
    for (const Culprit& culprit : cause_.culprits) waiters.push_back(culprit.rank);
    std::vector<int> numbers = job_.numbers_of(waiters);
    numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
    const bool several = cause_.culprits.size() > 1;
    const std::vector<int> candidates(finding_.ranks().begin(), finding_.ranks().end());
    const char* const where = candidates.size() == 1 ? ": look at " : ": look among ";
    return {fmt::format("The group{} of {} wait{} {} a step for a member that was not captured{}{}",
                        several ? "s" : "", name_ranks(numbers), several ? "" : "s", measured(),
                        cause_.worst_culprit().references.empty()
                            ? ""
                            : ", against " + typical() + " in like groups",
                        candidates.empty() ? "" : where + name_ranks(candidates)),
            "Profile the absent members too, or every rank, to learn which is late and why."};
  }

  Words stage_imbalance() const {
    Words words{
        fmt::format("The pipeline is unbalanced: {} for {} a step where other stages take "
                    "{}{}",
                    lower_subject("computes", "compute"), measured(), typical(), operators()),
        "Move layers from this stage to a lighter one, counting the embedding and the loss "
        "as layers."};
    if (does_the_same_work(job_, cause_)) {
      words.advice =
          "This stage runs the same operators on the same shapes as the others, only more slowly, "
          "so check its devices with npu-smi before moving layers to another stage.";
    }
    return words;
  }

  Words host_bound() const {
    if (is_moving()) {
      return {fmt::format("Hosts launch unevenly, and {}", slowest_idles()),
              "Bind each rank to cores near its device, and keep other processes off them."};
    }
    const digest::Digest& worst = *job_.ranks[cause_.worst_culprit().rank].digest;
    return {fmt::format("{} for {} a step waiting for the host{}", subject("idles", "idle"),
                        measured(), against_peers()),
            fmt::format("Look for other processes on the host's CPUs, and bind each rank to cores "
                        "near its device. Graph mode or fused operators need fewer launches.{}",
                        worst.has_host_events()
                            ? ""
                            : " The capture does not time the data loader, so check that too.")};
  }

  Words data_wait() const {
    const digest::Digest& worst = *job_.ranks[cause_.worst_culprit().rank].digest;
    const std::string& bottleneck = worst.data_pipeline().bottleneck();
    return {is_moving() ? "Batches come late on one rank after another"
                        : fmt::format("{} {} a step for data{}", subject("waits", "wait"),
                                      measured(), against_peers()),
            fmt::format("Check the storage that is read, and raise the data pipeline's workers or "
                        "prefetch depth.{}",
                        bottleneck.empty() ? "" : " Its bottleneck is " + bottleneck + ".")};
  }

  Words stall() const {
    if (is_moving()) {
      return {fmt::format("Pauses strike one rank after another, and {}", slowest_idles()),
              "Python's garbage collection is the usual cause: turn it off, and collect on all "
              "ranks in the same step. Otherwise look at logging and at other processes."};
    }
    std::set<int> hit;
    double longest = 0;
    for (const Culprit& culprit : cause_.culprits) {
      longest = std::max(longest, std::ranges::max(culprit.excess));
      for (Index step = 0; step < job_.steps.size(); ++step) {
        if (culprit.excess[step] > least_cost_share * job_.step_time_ns) {
          hit.insert(static_cast<int>(job_.steps[step]));
        }
      }
    }
    const bool on_device = cause_.worst_culprit().lies == Lies::in_compute;
    return {fmt::format("{} for {}{} in step{} {}{}", subject("stalls", "stall"),
                        hit.size() > 1 || is_plural() ? "up to " : "",
                        milliseconds(longest / ns_per_ms), hit.size() > 1 ? "s" : "",
                        as_ranges(std::vector(hit.begin(), hit.end())), operators()),
            on_device ? "Kernels ran long in those steps: look for unusually large inputs, and "
                        "for throttling or errors in the device's log."
                      : "See what the host did then. Garbage collection, checkpoints, logging and "
                        "recompiling for a new shape are the usual causes."};
  }

  Words slow_link(const Links& links) const {
    const LinkTraffic& link = links.traffic[cause_.traffic.front()];
    const analysis::Evidence& chart = finding_.evidence(0);
    const int slowest = std::ranges::min_element(chart.culprit()) - chart.culprit().begin();
    const auto [first, second] = std::minmax(link.source, link.target);
    return {fmt::format("The {} link between {} and {} carries {:.1f} GB/s where like links carry "
                        "{:.1f} GB/s",
                        link.transport, with_host(first), with_host(second), chart.culprit(slowest),
                        chart.peers(slowest)),
            link.transport == "RDMA"
                ? "Check both ports with hccn_tool for errors and retransmissions, then the "
                  "optical modules, the cables and the switch between them."
                : "Check the link's state and lane count on both devices with npu-smi."};
  }

  /// A sentence, if one thing that the host did explains most of the culprits' idle time.
  std::string host_activity() const {
    const bool is_hosts = cause_.kind == CauseKind::host_bound || cause_.kind == CauseKind::stall;
    if (!is_hosts || cause_.blame == Blame::every_rank || !finding_.operators().empty()) return "";
    const std::vector<int> ranks(finding_.ranks().begin(), finding_.ranks().end());
    const std::vector<HostGapTotal> gaps = mean_host_gaps(job_, ranks);
    double idle_ms = 0;
    for (const HostGapTotal& gap : gaps) idle_ms += gap.ms;
    if (gaps.empty() || 2 * gaps[0].ms <= idle_ms || gaps[0].name.starts_with('(')) return "";
    return fmt::format("The host spends most of the idle time in {}. ", gaps[0].name);
  }

  std::string cost() const {
    const double step_ms = job_.step_time_ns / ns_per_ms;
    const std::string unmasked = milliseconds(finding_.unmasked_cost_ms());
    if (std::max(finding_.cost_ms(), finding_.unmasked_cost_ms()) < least_cost_share * step_ms) {
      return "Nobody waits for it yet, so fixing it would save little.";
    }
    if (finding_.cost_ms() < least_cost_share * step_ms) {
      return fmt::format("Other findings hide this; once they are fixed it will cost {} a step.",
                         unmasked);
    }
    if (cause_.cost_is_bound) {
      return fmt::format("Fixing it would save up to {} a step; missing data hides how much.",
                         milliseconds(finding_.cost_ms()));
    }
    const bool is_hidden = finding_.unmasked_cost_ms() > hidden_factor * finding_.cost_ms();
    const bool moves_work =
        cause_.kind == CauseKind::stage_imbalance || cause_.kind == CauseKind::load_imbalance;
    return fmt::format("{} would save {} a step ({:.0f}%){}.",
                       moves_work ? "Spreading the work evenly" : "Fixing it",
                       milliseconds(finding_.cost_ms()), 100 * finding_.cost_ms() / step_ms,
                       is_hidden ? ", or " + unmasked + " once the other findings are fixed" : "");
  }

 private:
  bool is_plural() const { return finding_.ranks_size() > 1; }

  bool is_in_experts() const {
    const std::string_view type =
        finding_.operators().empty() ? std::string_view() : finding_.operators(0).type();
    return type.starts_with("Grouped") || type.starts_with("Moe");
  }
  bool is_moving() const { return cause_.blame == Blame::nobody; }

  std::string slowest_computes() const {
    return fmt::format("the slowest keeps changing: waiting for it stretches {} of compute to {}{}",
                       typical(), measured(), operators());
  }
  std::string slowest_idles() const {
    return fmt::format("the others wait: whichever rank is last idles for {} a step, not {}",
                       measured(), typical());
  }

  std::string with_host(Index rank) const {
    const std::string& host = job_.ranks[rank].host();
    return fmt::format("rank {}{}", job_.ranks[rank].number, host.empty() ? "" : " (" + host + ")");
  }

  /// Such as "host node1 (ranks 8-15) computes" or "ranks 2,5 compute".
  std::string lower_subject(std::string_view singular, std::string_view plural) const {
    if (cause_.blame == Blame::every_rank && is_plural())
      return fmt::format("every rank {}", singular);
    if (!is_plural()) return fmt::format("{} {}", with_host(cause_.culprits[0].rank), singular);
    const std::string ranks =
        name_ranks(std::vector<int>(finding_.ranks().begin(), finding_.ranks().end()));
    const std::vector<std::string> hosts(finding_.hosts().begin(), finding_.hosts().end());
    if (hosts.empty() || hosts.size() > most_named) return fmt::format("{} {}", ranks, plural);
    const auto on_named_host = [&](const Culprit& culprit) {
      return std::ranges::count(hosts, job_.ranks[culprit.rank].host()) > 0;
    };
    if (!std::ranges::all_of(cause_.culprits, on_named_host)) {
      return fmt::format("{}, which include all of {}, {}", ranks, join(hosts, ", "), plural);
    }
    const bool several = hosts.size() > 1;
    return fmt::format("host{} {} ({}) {}", several ? "s" : "", join(hosts, ", "), ranks,
                       several ? plural : singular);
  }

  std::string subject(std::string_view singular, std::string_view plural) const {
    return capitalized(lower_subject(singular, plural));
  }

  std::string mean_over_culprits(Series Culprit::*series) const {
    double total = 0;
    for (const Culprit& culprit : cause_.culprits) total += mean_of(culprit.*series);
    return milliseconds(total / cause_.culprits.size() / ns_per_ms);
  }
  std::string measured() const { return mean_over_culprits(&Culprit::measured); }
  std::string typical() const { return mean_over_culprits(&Culprit::typical); }

  std::string against_peers() const {
    return cause_.blame == Blame::every_rank ? "" : ", against " + typical() + " on other ranks";
  }

  std::string operators() const {
    std::vector<std::string> names;
    for (const analysis::OperatorExcess& type : finding_.operators()) {
      if (names.size() < most_named) names.push_back(type.type());
    }
    return names.empty() ? "" : ", mostly in " + join(names, ", ");
  }

  const JobModel& job_;
  const Cause& cause_;
  const analysis::Finding& finding_;
};

Words words_for(CauseKind kind, const Writer& writer, const Links& links) {
  switch (kind) {
    case CauseKind::slow_compute:
      return writer.slow_compute();
    case CauseKind::stage_imbalance:
      return writer.stage_imbalance();
    case CauseKind::host_bound:
      return writer.host_bound();
    case CauseKind::data_wait:
      return writer.data_wait();
    case CauseKind::stall:
      return writer.stall();
    case CauseKind::slow_link:
      return writer.slow_link(links);
    case CauseKind::load_imbalance:
      return writer.load_imbalance();
    case CauseKind::unseen_rank:
      return writer.unseen_rank();
  }
  return {};
}

}  // namespace

void put_into_words(const Observation& seen, const Cause& cause, analysis::Finding& finding) {
  const Writer writer(seen.job, cause, finding);
  Words words = words_for(cause.kind, writer, seen.links);
  finding.set_message(words.what + ". " + writer.host_activity() + writer.cost());
  finding.set_advice(std::move(words.advice));
}

}  // namespace tracemill::diagnosis
