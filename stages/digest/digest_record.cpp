#include "stages/digest/digest_record.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/core.h>

#include "stages/formats/paged_message.hpp"

namespace tracemill {
namespace {

template <class Indexes>
bool all_below(const Indexes& indexes, int size) {
  return std::ranges::all_of(indexes, [&](std::int64_t index) { return index < size; });
}

/// For the arrays that a digest may lack.
template <class Array>
bool is_empty_or_has(const Array& array, int size) {
  return array.empty() || array.size() == size;
}

bool is_consistent(const digest::Communication& operators) {
  const int count = operators.type_size();
  return operators.group_size() == count && operators.sequence_size() == count &&
         operators.start_delta_ns_size() == count && operators.duration_ns_size() == count &&
         operators.bytes_size() == count && is_empty_or_has(operators.launch_lag_ns(), count) &&
         is_empty_or_has(operators.transit_ns(), count) &&
         is_empty_or_has(operators.fused(), count) &&
         all_below(operators.type(), operators.types_size()) &&
         all_below(operators.group(), operators.groups_size());
}

// Consumers index one array by another without checking, so a stored digest is checked once here.
bool is_consistent(const digest::Digest& digest) {
  const auto fits_steps = [&](const digest::OperatorType& type) {
    return type.step_calls_size() == digest.steps_size() &&
           type.step_total_ns_size() == digest.steps_size() &&
           is_empty_or_has(type.step_elements(), digest.steps_size());
  };
  const auto has_type = [&](const digest::OperatorShape& shape) {
    return std::int64_t{shape.type()} < digest.operator_types_size();
  };
  const auto has_operators = [&](const digest::Link& link) {
    return std::int64_t{link.group()} < digest.communication().groups_size() &&
           std::int64_t{link.type()} < digest.communication().types_size();
  };
  const digest::Activity& activity = digest.activity();
  const digest::Memory& memory = digest.memory();
  return is_consistent(digest.communication()) &&
         std::ranges::all_of(digest.operator_types(), fits_steps) &&
         std::ranges::all_of(digest.operator_shapes(), has_type) &&
         std::ranges::all_of(digest.links(), has_operators) &&
         activity.compute_ns_size() == activity.length_ns_size() &&
         activity.tail_ns_size() == activity.length_ns_size() &&
         is_empty_or_has(activity.kernels(), activity.length_ns_size()) &&
         memory.curve_allocated_bytes_size() == memory.curve_time_ns_size() &&
         memory.curve_reserved_bytes_size() == memory.curve_time_ns_size();
}

Value mean_step_time(const DigestRecord& record) {
  if (record.digest->steps().empty()) return {};
  Nanoseconds total = 0;
  for (const digest::Step& step : record.digest->steps()) total += step_time(step);
  return Value::of_time(total / record.digest->steps_size());
}

}  // namespace

DigestRecord parse_digest(std::string_view bytes) {
  digest::Digest digest;
  const bool parsed = digest.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
  if (parsed && digest.format() > digest_format) {
    throw std::runtime_error(
        fmt::format("the digest has format {}, and this version of tracemill reads up to {}",
                    digest.format(), digest_format));
  }
  if (!parsed || digest.format() == 0 || !is_consistent(digest)) {
    throw std::runtime_error("the digest is damaged");
  }
  return {paged_copy(digest)};
}

int DigestView::rank() const {
  return record_.digest->identity().rank();
}

const std::string& DigestView::host() const {
  return record_.digest->identity().host();
}

std::vector<DigestStep> DigestView::steps() const {
  std::vector<DigestStep> steps;
  for (const digest::Step& step : record_.digest->steps()) {
    steps.push_back({.number = step.number(),
                     .start = step.start_ns(),
                     .end = step.end_ns(),
                     .computing = step.compute_ns(),
                     .not_overlapped = step.exposed_communication_ns(),
                     .overlapped = step.overlapped_communication_ns(),
                     .free = step.idle_ns(),
                     .data_wait = step.data_wait_ns()});
  }
  return steps;
}

std::vector<KernelTotal> DigestView::kernels_by_type() const {
  std::vector<KernelTotal> totals;
  for (const digest::OperatorType& type : record_.digest->operator_types()) {
    totals.push_back({type.type(), type.core(), "", type.calls(), type.total_ns()});
  }
  return totals;
}

std::vector<KernelTotal> DigestView::kernels_by_shape() const {
  std::vector<KernelTotal> totals;
  for (const digest::OperatorShape& shape : record_.digest->operator_shapes()) {
    const digest::OperatorType& type =
        record_.digest->operator_types(static_cast<int>(shape.type()));
    totals.push_back(
        {type.type(), type.core(), shape.input_shapes(), shape.calls(), shape.total_ns()});
  }
  return totals;
}

std::int64_t DigestView::peak_allocated_bytes() const {
  return record_.digest->memory().peak_allocated_bytes();
}

RecordType DigestRecord::describe() {
  return Describe<DigestRecord>("digest")
      .computed("host", ValueKind::text,
                [](const DigestRecord& record) {
                  return Value::of_view(record.digest->identity().host());
                })
      .computed(
          "steps", ValueKind::integer,
          [](const DigestRecord& record) { return Value::of_integer(record.digest->steps_size()); },
          "how many steps the capture has")
      .computed("step_time_us", ValueKind::time, mean_step_time, "the mean over its steps")
      .computed("peak_allocated_bytes", ValueKind::integer,
                [](const DigestRecord& record) {
                  if (!record.digest->has_memory()) return Value();
                  return Value::of_integer(record.digest->memory().peak_allocated_bytes());
                })
      .codec([](const DigestRecord& record) { return record.digest->SerializeAsString(); },
             [](std::string_view bytes, Interner& /*intern*/) { return parse_digest(bytes); });
}

}  // namespace tracemill
