#include "stages/digest/communication_summary.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/hccl.hpp"
#include "tracemill/text.hpp"

namespace tracemill::digest {
namespace {

constexpr double bytes_per_megabyte = 1e6;
constexpr double ns_per_ms = 1e6;
constexpr double largest_count = 1e18;

// Stand-ins for the hashes of groups that only fused kernels use.
constexpr std::string_view expert_kernels = "expert kernels";
constexpr std::string_view tensor_kernels = "fused kernels";

constexpr ProblemKind two_durations{"communication_two_durations", Severity::damage};

/// The files take an operator's ends from different tasks, so they may differ a little.
bool durations_agree(Nanoseconds a, Nanoseconds b) {
  constexpr Nanoseconds allowance = 200'000;
  return std::max(a, b) - std::min(a, b) <= allowance + std::max(a, b) / 4;
}

bool overlap(Interval a, Interval b) {
  return a.start <= b.end && b.start <= a.end;
}

Nanoseconds launch_lag(const Intervals& launches, Nanoseconds start) {
  constexpr Nanoseconds rounding = 1000;  // between the timeline and communication.json
  auto later = std::ranges::upper_bound(launches, start + rounding, {}, &Interval::end);
  if (later != launches.begin()) --later;
  return std::max<Nanoseconds>(start - later->start, 0);
}

/// Numbers texts in the order of their first use.
class Numbering {
 public:
  std::uint32_t operator()(std::string_view text) {
    const auto [entry, is_new] = numbers_.try_emplace(text, texts_.size());
    if (is_new) texts_.push_back(text);
    return entry->second;
  }
  const std::vector<std::string_view>& texts() const { return texts_; }

 private:
  absl::flat_hash_map<std::string_view, std::uint32_t> numbers_;
  std::vector<std::string_view> texts_;
};

}  // namespace

void CommunicationSummary::add(const CommunicationOperator& operation) {
  reported_.push_back(
      {.type = operation.type.view(),
       .group = operation.group.view(),
       .name = operation.name.view(),
       .hash_digits = hccl::numbers_in(operation.name.view()).hash_digits,
       .sequence = operation.sequence,
       .time = {operation.start, operation.start + std::max<Nanoseconds>(operation.duration, 0)},
       .bytes =
           std::llround(std::clamp(operation.size_mb * bytes_per_megabyte, 0.0, largest_count)),
       .step = operation.step,
       .transit = std::llround(std::clamp(operation.transit_ms * ns_per_ms, 0.0, largest_count))});
}

void CommunicationSummary::add(const Kernel& kernel) {
  if (kernel.start == 0 || kernel.duration < 0) return;
  std::string_view name = kernel.name.view();
  name.remove_prefix(name.rfind('/') + 1);  // an analysed table puts the launch's name first
  const hccl::NameNumbers numbers = hccl::numbers_in(name);
  from_kernels_.push_back({.type = hccl::type_of(name),
                           .group = numbers.hash_digits,
                           .name = name,
                           .hash_digits = numbers.hash_digits,
                           .sequence = numbers.sequence,
                           .time = {kernel.start, kernel.end()},
                           .on_ai_cpu = numbers.on_ai_cpu});
}

void CommunicationSummary::add_fused(const Kernel& kernel) {
  if (kernel.start == 0 || kernel.duration <= 0) return;
  const bool is_for_experts = hccl::routes_tokens(kernel.type.view());
  fused_.push_back({.type = kernel.type.view(),
                    .group = is_for_experts ? expert_kernels : tensor_kernels,
                    .time = {kernel.start, kernel.end()},
                    .fused = true});
}

void CommunicationSummary::add(const LinkTransfer& transfer) {
  if (transfer.source == transfer.target) {
    position_in_group_.try_emplace(transfer.group.view(), transfer.source);
  } else if (transfer.pick == Pick::single || transfer.pick == Pick::total) {
    LinkTotal& total = links_[{transfer.group.view(), transfer.type.view(), transfer.source,
                               transfer.target, transfer.transport.view()}];
    total.megabytes += transfer.size_mb;
    total.transit_ms += transfer.transit_ms;
  }
}

void CommunicationSummary::reconcile(const Context& context) {
  std::ranges::stable_sort(from_kernels_, {}, [](const Operation& one) {
    return std::tuple_cat(one.identity(), std::tie(one.time.start));
  });
  for (Operation& operation : reported_) {
    const std::optional<Interval> other = contradiction_of(operation);
    if (!other) continue;
    const auto files = context.capture().files_of(role::communication);
    context.report(
        two_durations, {.file = files.empty() ? "" : files.front()->name},
        fmt::format("{} lasts {:.3f} ms here but {:.3f} ms in the kernel table; the "
                    "analysis uses the latter",
                    operation.name, static_cast<double>(operation.time.length()) / ns_per_ms,
                    static_cast<double>(other->length()) / ns_per_ms));
    operation.time = *other;
  }
  drop_second_names();
}

/// The operator's time in the kernel table, if that has it and only with another duration.
std::optional<Interval> CommunicationSummary::contradiction_of(const Operation& operation) const {
  if (operation.sequence < 0) return std::nullopt;
  // A replayed graph repeats its names, so the time must match too.
  const auto namesakes =
      std::ranges::equal_range(from_kernels_, operation.identity(), {}, &Operation::identity);
  auto row = std::ranges::lower_bound(namesakes, operation.time.start, {},
                                      [](const Operation& one) { return one.time.start; });
  while (row != namesakes.begin() && overlap(row[-1].time, operation.time)) --row;
  std::optional<Interval> other;
  for (; row != namesakes.end() && overlap(row->time, operation.time); ++row) {
    if (durations_agree(row->time.length(), operation.time.length())) return std::nullopt;
    if (!other) other = row->time;
  }
  return other;
}

/// Makes one operator of two rows that differ in the form of their names.
void CommunicationSummary::drop_second_names() {
  const std::vector<Operation> rows = std::exchange(from_kernels_, {});
  for (const Operation& row : rows) {
    Operation* const last = from_kernels_.empty() ? nullptr : &from_kernels_.back();
    if (last != nullptr && last->on_ai_cpu != row.on_ai_cpu && last->identity() == row.identity() &&
        overlap(last->time, row.time)) {
      last->time.end = std::max(last->time.end, row.time.end);
    } else {
      from_kernels_.push_back(row);
    }
  }
}

void CommunicationSummary::state_steps(StepEvidence& steps) const {
  for (const Operation& operation : reported_) steps.state(operation.step, operation.time);
}

Intervals CommunicationSummary::busy_times() const {
  Intervals times;
  for (const Operation& operation : operations()) times.push_back(operation.time);
  return times;
}

Intervals CommunicationSummary::fused_times() const {
  Intervals times;
  times.reserve(fused_.size());
  for (const Operation& kernel : fused_) times.push_back(kernel.time);
  return times;
}

/// HCCL may list the communication inside a fused kernel, which gives the kernel its group.
std::vector<CommunicationSummary::Operation> CommunicationSummary::operations_by_start() const {
  const auto start_of = [](const Operation& one) { return one.time.start; };
  std::vector<Operation> all = fused_;
  std::ranges::stable_sort(all, {}, start_of);
  const std::size_t kernels = all.size();
  all.reserve(kernels + operations().size());
  for (const Operation& operation : operations()) {
    const std::span fused(all.data(), kernels);
    const Nanoseconds middle = operation.time.start + operation.time.length() / 2;
    const auto later = std::ranges::upper_bound(fused, middle, {}, start_of);
    if (later == fused.begin() || middle >= later[-1].time.end ||
        !hccl::names_a_fused_operator(operation.name)) {
      all.push_back(operation);
      continue;
    }
    Operation& kernel = later[-1];
    const Operation before = std::exchange(kernel, operation);
    kernel.time = before.time;
    kernel.bytes = std::max(kernel.bytes, before.bytes);
    kernel.fused = true;
  }
  std::ranges::stable_sort(all, {}, start_of);
  return all;
}

void CommunicationSummary::write(const Intervals& launches, Digest& digest) const {
  const std::vector<Operation> by_start = operations_by_start();
  if (by_start.empty() && links_.empty()) return;
  const bool has_transits = std::ranges::any_of(by_start, &Operation::transit);

  Communication& written = *digest.mutable_communication();
  Numbering types;
  Numbering groups;
  absl::flat_hash_set<std::pair<std::string_view, std::string_view>> types_by_group;
  Nanoseconds previous_start = 0;
  for (const Operation& operation : by_start) {
    written.add_type(types(operation.type));
    written.add_group(groups(operation.group));
    written.add_sequence(operation.sequence);
    written.add_start_delta_ns(operation.time.start - previous_start);
    written.add_duration_ns(operation.time.length());
    written.add_bytes(operation.bytes);
    if (has_transits) written.add_transit_ns(operation.transit);
    if (!fused_.empty()) written.add_fused(operation.fused);
    if (!launches.empty()) written.add_launch_lag_ns(launch_lag(launches, operation.time.start));
    previous_start = operation.time.start;
    types_by_group.emplace(operation.group, operation.type);
  }
  for (const auto& [key, total] : links_) {
    // The frameworks' own matrices file a reduce-scatter under "reduce".
    const bool is_misfiled = key.type == "reduce" &&
                             !types_by_group.contains({key.group, "reduce"}) &&
                             types_by_group.contains({key.group, "reducescatter"});
    Link& link = *digest.add_links();
    link.set_group(groups(key.group));
    link.set_type(types(is_misfiled ? "reducescatter" : key.type));
    link.set_source(key.source);
    link.set_target(key.target);
    link.set_transport(std::string(key.transport));
    link.set_megabytes(total.megabytes);
    link.set_transit_ms(total.transit_ms);
  }
  for (const std::string_view type : types.texts()) written.add_types(to_lower(type));
  for (const std::string_view hash : groups.texts()) {
    Group& group = *written.add_groups();
    group.set_hash(std::string(hash));
    group.set_anonymous(hash == expert_kernels || hash == tensor_kernels);
    group.set_abbreviated(reported_.empty() && !group.anonymous());
    const auto position = position_in_group_.find(hash);
    if (position != position_in_group_.end()) group.set_position(position->second);
  }
}

}  // namespace tracemill::digest
