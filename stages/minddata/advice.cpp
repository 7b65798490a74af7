#include <array>

#include <fmt/core.h>

#include "stages/minddata/operators.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::minddata {
namespace {

using Operator = DataOperatorSummary;

constexpr double busy_worker_pct = 75;
constexpr double idle_worker_pct = 20;
constexpr double slow_source_queue_pct = 50;
constexpr double starved_sink_empty_pct = 60;
constexpr double dry_input_queue_pct = 10;
constexpr double wide_queue_gap_points = 50;

/// These only pass rows on, and have no workers to add.
constexpr std::array<std::string_view, 9> pass_through_operators{
    "Barrier", "Concat", "EpochCtrl", "Rename", "Repeat", "Shuffle", "Skip", "Take", "Zip"};

bool is_busy(const Operator& one) {
  return one.cpu_pct_per_worker.value_or(0) > busy_worker_pct;
}

bool is_idle(const Operator& one) {
  return one.cpu_pct_per_worker && *one.cpu_pct_per_worker < idle_worker_pct;
}

bool is_far_fuller(const Operator& fuller, const Operator& emptier) {
  // Rounded, so that 64.01 - 14.01 is 50 and no more.
  return fuller.queue_utilization_pct && emptier.queue_utilization_pct &&
         round_to(*fuller.queue_utilization_pct - *emptier.queue_utilization_pct, 2) >
             wide_queue_gap_points;
}

std::string cpu_advice(const Operator& one) {
  if (is_busy(one)) {
    return fmt::format(
        "{} keeps its workers busy, at {}% of a core each. Raise its num_parallel_workers above "
        "{}.",
        one.label, *one.cpu_pct_per_worker, one.workers);
  }
  if (is_idle(one) && one.workers > 1) {
    return fmt::format(
        "{} uses only {}% of a core for each of its {} workers, so they are not helping. Lower its "
        "num_parallel_workers.",
        one.label, *one.cpu_pct_per_worker, one.workers);
  }
  return {};
}

std::string queue_advice(const Operator& one, const Operator* input) {
  if (one.name == "Batch") return {};
  if (input == nullptr) {
    if (!one.queue_utilization_pct || *one.queue_utilization_pct >= slow_source_queue_pct)
      return {};
    return fmt::format(
        "{} reads slowly: its output queue is only {}% full. Raise its num_parallel_workers above "
        "{}, or move the data to faster storage.",
        one.label, *one.queue_utilization_pct, one.workers);
  }
  if (one.is_sink) {
    if (*input->queue_empty_pct <= starved_sink_empty_pct) return {};
    return fmt::format(
        "{} finds its input empty {}% of the time, so the device waits for data. Raise "
        "num_parallel_workers in the slowest operator before it, or raise the prefetch size.",
        one.label, *input->queue_empty_pct);
  }
  if (!is_far_fuller(*input, one)) return {};
  return fmt::format(
      "{} cannot keep up: its input queue is {}% full and its output queue {}%. Raise its "
      "num_parallel_workers above {}.",
      one.label, *input->queue_utilization_pct, *one.queue_utilization_pct, one.workers);
}

std::string bottleneck_advice(const Operator& one, const Operator* input) {
  if (one.is_sink) return {};
  if (is_busy(one)) {
    return fmt::format(
        "{} limits the pipeline: its workers use {}% of a core each. Raise its "
        "num_parallel_workers above {}.",
        one.label, *one.cpu_pct_per_worker, one.workers);
  }
  if (!is_idle(one) || input == nullptr) return {};
  if (*input->queue_utilization_pct >= dry_input_queue_pct && !is_far_fuller(one, *input))
    return {};
  return fmt::format(
      "{} is where the pipeline runs dry: its workers use only {}% of a core each, and the queue "
      "that feeds it is {}% full. Raise num_parallel_workers in {} or before it.",
      one.label, *one.cpu_pct_per_worker, *input->queue_utilization_pct, input->label);
}

}  // namespace

const Operator* input_of(const Operator& consumer, std::span<const Operator> operators) {
  for (const Operator* one = &consumer; one != nullptr && !one->children.empty();) {
    one = find_operator(operators, one->children.front());
    if (one != nullptr && one->queue_utilization_pct) return one;
  }
  return nullptr;
}

void advise(std::span<Operator> operators) {
  bool found_bottleneck = false;
  for (Operator& one : operators) {
    if (std::count(pass_through_operators.begin(), pass_through_operators.end(), one.name) > 0) {
      continue;
    }
    const Operator* input = input_of(one, operators);
    one.cpu_advice = cpu_advice(one);
    one.queue_advice = queue_advice(one, input);
    if (!found_bottleneck) one.bottleneck_advice = bottleneck_advice(one, input);
    found_bottleneck |= !one.bottleneck_advice.empty();
  }
}

}  // namespace tracemill::minddata
