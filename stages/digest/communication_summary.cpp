#include "stages/digest/communication_summary.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "stages/communication/names.hpp"

namespace tracemill::digest {
namespace {

constexpr double bytes_per_megabyte = 1e6;
constexpr double most_bytes = 1e18;

/// The 586 of hcom_allReduce__586_3_1; empty for a name of another form.
std::string_view hash_digits_of(std::string_view name) {
  const std::size_t separator = name.find("__");
  if (separator == std::string_view::npos) return {};
  name.remove_prefix(separator + 2);
  return name.substr(0, name.find('_'));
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
  std::map<std::string_view, std::uint32_t> numbers_;
  std::vector<std::string_view> texts_;
};

}  // namespace

void CommunicationSummary::add(const CommunicationOperator& operation) {
  reported_.push_back(
      {operation.type.view(),
       operation.group.view(),
       operation.sequence,
       {operation.start, operation.start + std::max<Nanoseconds>(operation.duration, 0)},
       std::llround(std::clamp(operation.size_mb * bytes_per_megabyte, 0.0, most_bytes))});
}

void CommunicationSummary::add(const Kernel& kernel) {
  if (kernel.start == 0 || kernel.duration < 0) return;
  std::string_view name = kernel.name.view();
  name.remove_prefix(name.rfind('/') + 1);  // an analysed table puts the launch's name first
  from_kernels_.push_back({communication::type_of(name),
                           hash_digits_of(name),
                           communication::sequence_of(name),
                           {kernel.start, kernel.end()}});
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

Intervals CommunicationSummary::busy_times() const {
  Intervals times;
  for (const Operation& operation : operations()) times.push_back(operation.time);
  return times;
}

void CommunicationSummary::write(const Intervals& launches, Digest& digest) const {
  if (operations().empty() && links_.empty()) return;
  std::vector<Operation> by_start = operations();
  std::ranges::stable_sort(by_start, {}, [](const Operation& one) { return one.time.start; });

  Communication& written = *digest.mutable_communication();
  Numbering types;
  Numbering groups;
  std::set<std::pair<std::string_view, std::string_view>> types_by_group;
  Nanoseconds previous_start = 0;
  for (const Operation& operation : by_start) {
    written.add_type(types(operation.type));
    written.add_group(groups(operation.group));
    written.add_sequence(operation.sequence);
    written.add_start_delta_ns(operation.time.start - previous_start);
    written.add_duration_ns(operation.time.length());
    written.add_bytes(operation.bytes);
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
  for (const std::string_view type : types.texts()) written.add_types(std::string(type));
  for (const std::string_view hash : groups.texts()) {
    Group& group = *written.add_groups();
    group.set_hash(std::string(hash));
    group.set_abbreviated(reported_.empty());
    const auto position = position_in_group_.find(hash);
    if (position != position_in_group_.end()) group.set_position(position->second);
  }
}

}  // namespace tracemill::digest
