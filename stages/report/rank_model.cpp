// The parts of the model that have an entry for every rank, or compare them all.
#include <algorithm>
#include <numeric>

#include "stages/report/model.hpp"
#include "tracemill/ascend/kernel_kinds.hpp"

namespace tracemill::report {
namespace {

constexpr std::size_t most_cells = 32768;  // of the heat map; one takes at most 75 bytes
constexpr std::size_t most_steps = 128;
constexpr std::size_t operator_table_budget = 300 * kilobyte;
constexpr std::size_t rank_operators_budget = 1200 * kilobyte;  // shared by all ranks
constexpr std::size_t longest_host = 80;

/// One rank's use of an operator, per step.
struct Use {
  int rank = 0;
  double calls = 0;
  double ms = 0;
};

struct Operator {
  std::string_view type;
  std::string_view detail;  // its core or its input shapes
  std::vector<Use> uses;
  double total_ms = 0;
};

class OperatorTable {
 public:
  void add(std::string_view type, std::string_view detail, const digest::Digest& digest,
           std::int64_t calls, std::int64_t total_ns) {
    const double steps = std::max(1, digest.steps_size());
    const Use use{digest.identity().rank(), static_cast<double>(calls) / steps,
                  static_cast<double>(total_ns) / ns_per_ms / steps};
    Operator& entry = operators_.try_emplace({type, detail}, Operator{type, detail}).first->second;
    entry.uses.push_back(use);
    entry.total_ms += use.ms;
  }

  /// Costliest first, each with its uses by rising time.
  std::vector<Operator> take() {
    std::vector<Operator> sorted;
    for (auto& [key, entry] : operators_) {
      std::ranges::stable_sort(entry.uses, {}, &Use::ms);
      sorted.push_back(std::move(entry));
    }
    std::ranges::stable_sort(sorted, std::greater(), &Operator::total_ms);
    return sorted;
  }

 private:
  std::map<std::pair<std::string_view, std::string_view>, Operator> operators_;
};

void write_operator(JsonWriter& json, const Operator& entry) {
  const std::vector<Use>& uses = entry.uses;
  const auto count = static_cast<double>(uses.size());
  double calls = 0;
  for (const Use& use : uses) calls += use.calls;
  json.begin_object().key("type").raw(quote(entry.type)).key("detail").raw(quote(entry.detail));
  json.key("ranks").integer(std::ssize(uses)).key("calls").raw(figure(calls / count));
  json.key("mean_ms").raw(figure(entry.total_ms / count));
  json.key("min_ms").raw(figure(uses.front().ms)).key("max_ms").raw(figure(uses.back().ms));
  json.key("median_ms")
      .raw(figure((uses[(uses.size() - 1) / 2].ms + uses[uses.size() / 2].ms) / 2));
  json.key("slowest_rank").integer(uses.back().rank).end_object();
}

struct RankParts {
  const CaptureOutcome* outcome = nullptr;
  const analysis::Rank* analysis = nullptr;
  const digest::Digest* digest = nullptr;
  bool partial = false;  // its times are too low or too high, because input was lost
  std::vector<std::pair<int, Use>> operators;  // with their indexes into operator_types
};

using Ranks = std::map<int, RankParts>;

Ranks gather_ranks(const Subject& subject) {
  Ranks ranks;
  for (const CaptureOutcome& outcome : subject.captures) {
    const bool superseded = outcome.capture != nullptr && outcome.capture->superseded;
    RankParts& rank = ranks[outcome.rank];
    if (rank.outcome == nullptr || !superseded) rank.outcome = &outcome;
  }
  for (const analysis::Rank& rank : subject.analysis.ranks()) ranks[rank.rank()].analysis = &rank;
  for (const auto* digest : subject.digests) ranks[digest->identity().rank()].digest = digest;
  for (auto& [number, rank] : ranks) {
    rank.partial = rank.outcome != nullptr && has_partial_kernels(*rank.outcome);
  }
  for (const analysis::Limit& limit : subject.analysis.limits()) {
    if (limit.code() != "incomplete") continue;
    for (const int number : limit.ranks()) ranks[number].partial = true;
  }
  return ranks;
}

/// Also tells each rank of its own operators.
void write_operators(JsonWriter& json, Cuts& cuts, const Subject& subject, Ranks& ranks) {
  const auto sum = [](const auto& list) { return std::reduce(list.begin(), list.end()); };
  OperatorTable by_type;
  OperatorTable by_shape;
  const auto is_partial = [&](const digest::Digest* digest) {
    const CaptureOutcome* const outcome = ranks[digest->identity().rank()].outcome;
    return outcome != nullptr && has_partial_kernels(*outcome);
  };
  const bool any_is_whole = !std::ranges::all_of(subject.digests, is_partial);
  for (const digest::Digest* digest : subject.digests) {
    if (any_is_whole && is_partial(digest)) continue;
    for (const digest::OperatorType& type : digest->operator_types()) {
      by_type.add(type.type(), type.core(), *digest, sum(type.step_calls()),
                  sum(type.step_total_ns()));
    }
    for (const digest::OperatorShape& shape : digest->operator_shapes()) {
      by_shape.add(digest->operator_types(static_cast<int>(shape.type())).type(),
                   shape.input_shapes(), *digest, shape.calls(), shape.total_ns());
    }
  }
  int index = 0;
  write_leading(json, cuts, "operator_types", operator_table_budget, by_type.take(),
                [&](JsonWriter& item, const Operator& entry) {
                  write_operator(item, entry);
                  for (const Use& use : entry.uses) {
                    ranks[use.rank].operators.emplace_back(index, use);
                  }
                  ++index;
                });
  write_leading(json, cuts, "operator_shapes", operator_table_budget, by_shape.take(),
                write_operator);
}

/// Every step if there is room, or else the slowest of each run of steps, so that stalls show.
std::vector<std::int64_t> choose_steps(const analysis::JobAnalysis& analysis, std::size_t ranks) {
  const auto& numbers = analysis.steps();
  std::vector<double> longest(numbers.size());
  for (const analysis::Rank& rank : analysis.ranks()) {
    for (const analysis::RankStep& step : rank.steps()) {
      const analysis::Breakdown& parts = step.breakdown();
      double& time = longest.at(std::ranges::lower_bound(numbers, step.number()) - numbers.begin());
      time = std::max(
          time, parts.compute_ms() + parts.transfer_ms() + parts.waiting_ms() + parts.idle_ms());
    }
  }
  std::vector<std::int64_t> chosen;
  for (const int index :
       peaks_of(longest, std::clamp<std::size_t>(most_cells / ranks, 1, most_steps))) {
    chosen.push_back(numbers[index]);
  }
  return chosen;
}

/// The status, made more exact where one word can say what happened.
std::string_view condition_of(const CaptureOutcome& outcome) {
  const auto has_damage = [&](std::string_view code_ending) {
    return std::ranges::any_of(outcome.problems, [&](const Problem& problem) {
      return problem.severity == Severity::damage && problem.code.ends_with(code_ending);
    });
  };
  if (has_damage("capture_from_another_time")) return "stale";
  if (outcome.status != CaptureStatus::degraded) return to_string(outcome.status);
  return has_damage("_cut_short") ? "truncated" : "damaged";
}

void write_outcome(JsonWriter& json, const CaptureOutcome& outcome) {
  json.key("condition").text(condition_of(outcome));
  if (outcome.capture == nullptr) return;
  const Capture& capture = *outcome.capture;
  json.key("capture").raw(quote(capture.name));
  if (!capture.host.empty()) json.key("host").raw(quote(capture.host, longest_host));
  if (capture.device >= 0) json.key("device").integer(capture.device);
}

void write_timing(JsonWriter& json, const analysis::Rank& rank,
                  std::span<const std::int64_t> steps) {
  json.key("stage").integer(rank.stage()).key("peers").integer(rank.peers());
  write_breakdown(json.key("mean"), rank.mean());
  json.key("steps").begin_array();
  for (const std::int64_t number : steps) {
    const auto step =
        std::ranges::lower_bound(rank.steps(), number, {}, &analysis::RankStep::number);
    if (step != rank.steps().end() && step->number() == number) {
      write_breakdown(json, step->breakdown());
    } else {
      json.null();
    }
  }
  json.end_array();
}

void write_rank_operator(JsonWriter& json, const std::pair<int, Use>& entry) {
  const auto& [type, use] = entry;
  json.begin_array().integer(type).raw(figure(use.calls)).raw(figure(use.ms)).end_array();
}

}  // namespace

void write_ranks(JsonWriter& json, Cuts& cuts, const Subject& subject) {
  Ranks ranks = gather_ranks(subject);
  const std::size_t sharers = std::max<std::size_t>(1, ranks.size());
  write_operators(json, cuts, subject, ranks);

  const std::vector<std::int64_t> steps = choose_steps(subject.analysis, sharers);
  cuts.count("steps", steps.size(), subject.analysis.steps_size());
  json.key("steps").begin_array();
  for (const std::int64_t step : steps) json.integer(step);
  json.end_array().key("ranks").begin_array();
  for (auto& [number, rank] : ranks) {
    json.begin_object().key("rank").integer(number);
    if (rank.outcome != nullptr) write_outcome(json, *rank.outcome);
    if (rank.partial) json.key("partial").boolean(true);
    if (rank.analysis != nullptr && rank.analysis->steps_size() > 0) {
      write_timing(json, *rank.analysis, steps);
    }
    if (rank.digest != nullptr && rank.digest->has_memory()) {
      json.key("peak_allocated_bytes").integer(rank.digest->memory().peak_allocated_bytes());
      json.key("peak_reserved_bytes").integer(rank.digest->memory().peak_reserved_bytes());
    }
    std::ranges::stable_sort(rank.operators, {}, [](const auto& use) { return -use.second.ms; });
    write_leading(json, cuts, "operators", rank_operators_budget / sharers, rank.operators,
                  write_rank_operator);
    json.end_object();
  }
  json.end_array();
}

}  // namespace tracemill::report
