#include "stages/digest/kernel_summary.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "stages/digest/step_summary.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::digest {
namespace {

/// Dynamic shapes can make every kernel a shape of its own.
constexpr std::size_t most_shapes = 256;

float count_elements(std::string_view shapes) {
  constexpr double most_elements = 1e24;  // so that sums of absurd shapes stay finite
  double count = 0;
  for (const std::string_view tensor : split(shapes, ';')) {
    double product = 1;
    for (const std::string_view size : split(tensor, ',')) {
      product = std::clamp(product * parse_real(trim(size)).value_or(1), 0.0, most_elements);
    }
    count += product;
  }
  return static_cast<float>(count);
}

}  // namespace

void KernelSummary::add(const Kernel& kernel) {
  const auto [entry, is_new] = type_named_.try_emplace(kernel.type, types_.size());
  if (is_new) {
    types_.push_back({.name = kernel.type, .core = kernel.core, .shortest = kernel.duration});
  }
  Type& type = types_[entry->second];
  ++type.calls;
  type.total += kernel.duration;
  type.shortest = std::min(type.shortest, kernel.duration);
  type.longest = std::max(type.longest, kernel.duration);

  float elements = 0;
  if (!kernel.input_shapes.empty()) {
    Shape& shape = shapes_[{entry->second, kernel.input_shapes, kernel.input_types}];
    if (shape.calls++ == 0) shape.elements = count_elements(kernel.input_shapes.view());
    elements = shape.elements;
    shape.total += kernel.duration;
  }
  if (kernel.start != 0) {
    runs_.push_back({kernel.start, kernel.duration, entry->second, elements});
  }
}

Intervals KernelSummary::busy_times() const {
  Intervals times;
  times.reserve(runs_.size());
  for (const Run& run : runs_) times.push_back({run.start, run.start + run.duration});
  return times;
}

void KernelSummary::write(Digest& digest) const {
  std::vector<int> order(types_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int index) { return types_[index].total; });
  std::vector<int> position_of_type(types_.size());
  for (const int index : order) {
    position_of_type[index] = digest.operator_types_size();
    const Type& type = types_[index];
    OperatorType& written = *digest.add_operator_types();
    written.set_type(std::string(type.name.view()));
    written.set_core(std::string(type.core.view()));
    written.set_calls(type.calls);
    written.set_total_ns(type.total);
    written.set_min_ns(type.shortest);
    written.set_max_ns(type.longest);
    written.mutable_step_calls()->Resize(digest.steps_size(), 0);
    written.mutable_step_total_ns()->Resize(digest.steps_size(), 0);
    if (!shapes_.empty()) written.mutable_step_elements()->Resize(digest.steps_size(), 0);
  }
  if (digest.has_activity()) write_activity(*digest.mutable_activity());
  write_steps(digest, position_of_type);
  write_shapes(digest, position_of_type);
}

void KernelSummary::write_steps(Digest& digest, const std::vector<int>& position_of_type) const {
  const Intervals windows = windows_of(digest);
  for (const Run& run : runs_) {
    const std::optional<int> step = index_holding(windows, run.start);
    if (!step) continue;
    OperatorType& type = *digest.mutable_operator_types(position_of_type[run.type]);
    ++(*type.mutable_step_calls())[*step];
    (*type.mutable_step_total_ns())[*step] += run.duration;
    if (!shapes_.empty()) (*type.mutable_step_elements())[*step] += run.elements;
  }
}

void KernelSummary::write_activity(Activity& activity) const {
  if (runs_.empty()) return;
  Intervals pieces;
  pieces.reserve(activity.length_ns_size());
  for (const Nanoseconds length : activity.length_ns()) {
    const Nanoseconds start = pieces.empty() ? activity.start_ns() : pieces.back().end;
    pieces.push_back({start, start + length});
  }
  activity.mutable_kernels()->Resize(activity.length_ns_size(), 0);
  for (const Run& run : runs_) {
    // By its middle, since either end may reach a little into an operator.
    if (const auto piece = index_holding(pieces, run.start + run.duration / 2)) {
      (*activity.mutable_kernels())[static_cast<int>(*piece)] += types_[run.type].name.hash();
    }
  }
}

void KernelSummary::write_shapes(Digest& digest, const std::vector<int>& position_of_type) const {
  using Entry = decltype(shapes_)::value_type;
  std::vector<const Entry*> entries;
  entries.reserve(shapes_.size());
  for (const Entry& entry : shapes_) entries.push_back(&entry);
  const auto kept = entries.begin() + std::min(entries.size(), most_shapes);
  std::partial_sort(entries.begin(), kept, entries.end(), [](const Entry* a, const Entry* b) {
    return std::tie(b->second.total, a->first) < std::tie(a->second.total, b->first);
  });
  entries.erase(kept, entries.end());
  for (const Entry* entry : entries) {
    OperatorShape& shape = *digest.add_operator_shapes();
    const auto& [type, input_shapes, input_types] = entry->first;
    shape.set_type(position_of_type[type]);
    shape.set_input_shapes(std::string(input_shapes.view()));
    shape.set_input_types(std::string(input_types.view()));
    shape.set_calls(entry->second.calls);
    shape.set_total_ns(entry->second.total);
  }
}

}  // namespace tracemill::digest
