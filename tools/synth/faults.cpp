#include "tools/synth/faults.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include <fmt/format.h>

#include "tools/synth/model.hpp"
#include "tools/synth/settings.hpp"

namespace tracemill::synth {
namespace {

constexpr std::array<std::string_view, 12> kind_names = {
    "slow_compute", "host_bound", "data_wait",      "stall",      "slow_link", "stage_imbalance",
    "throttle",     "lengths",    "long_sequences", "hot_expert", "gc",        "pauses"};

constexpr double largest_factor = 1000;

template <typename Predicate>
std::vector<int> ranks_where(const Layout& layout, Predicate chosen) {
  std::vector<int> ranks;
  for (int rank = 0; rank < layout.ranks(); ++rank) {
    if (chosen(rank)) ranks.push_back(rank);
  }
  return ranks;
}

std::vector<int> take_victims(Settings& settings, const Layout& layout) {
  const auto ranks = settings.take("ranks");
  const auto host = settings.take("host");
  if (ranks.has_value() == host.has_value()) throw UsageError("give either ranks= or host=");
  if (ranks == "all") return ranks_where(layout, [](int) { return true; });
  if (ranks) return parse_list("ranks", *ranks, 0, layout.ranks() - 1);
  auto victims = ranks_where(layout, [&](int rank) { return layout.host_name(rank) == *host; });
  if (victims.empty()) {
    throw UsageError(
        fmt::format("no host is named '{}'; they are node0 to node{}", *host, layout.hosts() - 1));
  }
  return victims;
}

std::string take_operator_type(Settings& settings, const Options& options) {
  const auto type = settings.take("op");
  if (const auto types = build_model(options).kernel_types(); type && !types.contains(*type)) {
    throw UsageError(
        fmt::format("no operator has type '{}'; the types are {}", *type, fmt::join(types, ", ")));
  }
  return type.value_or("");
}

// By default, `count` steps from the middle one on.
std::vector<int> take_steps(Settings& settings, const Options& options, int count) {
  const auto steps = settings.take("steps");
  if (!steps) {
    std::vector<int> numbers(count);
    std::iota(numbers.begin(), numbers.end(), options.first_step + options.steps / 2);
    return numbers;
  }
  return parse_list("steps", *steps, options.first_step, options.first_step + options.steps - 1);
}

std::vector<int> take_link(Settings& settings, const Layout& layout) {
  auto ends = parse_list("ranks", settings.take("ranks").value_or(""), 0, layout.ranks() - 1);
  if (ends.size() != 2) throw UsageError("a link needs two ranks, as in ranks=0,1");
  const std::vector<int> neighbours = layout.data_neighbours(ends[0]);
  if (!std::ranges::binary_search(neighbours, ends[1]) &&
      !std::ranges::binary_search(layout.data_neighbours(ends[1]), ends[0])) {
    throw UsageError(fmt::format("ranks {} and {} exchange no data; rank {} sends to {}", ends[0],
                                 ends[1], ends[0], fmt::join(neighbours, ", ")));
  }
  return ends;
}

std::vector<int> take_stage(Settings& settings, const Layout& layout) {
  const int last = layout.stages() - 1;
  if (last == 0) throw UsageError("this needs --pipeline-stages 2 or more");
  const int stage = settings.take_number("stage", last, 0, last);
  return ranks_where(layout, [&](int rank) { return layout.stage_of(rank) == stage; });
}

// All ranks of a replica see the same sequences.
std::vector<int> take_replicas(Settings& settings, const Layout& layout) {
  std::vector<bool> chosen(layout.data_parallel());
  for (const int rank : take_victims(settings, layout)) chosen[layout.replica_of(rank)] = true;
  return ranks_where(layout, [&](int rank) { return chosen[layout.replica_of(rank)]; });
}

// A tensor-parallel group shares its experts. Without victims, the hot expert moves.
std::vector<int> take_expert_owners(Settings& settings, const Options& options,
                                    const Layout& layout) {
  if (options.expert_parallel == 1) throw UsageError("this needs --expert-parallel 2 or more");
  if (!settings.has("ranks") && !settings.has("host")) return {};
  std::vector<bool> chosen(layout.ranks());
  for (const int rank : take_victims(settings, layout))
    chosen[rank / options.tensor_parallel] = true;
  return ranks_where(layout, [&](int rank) { return chosen[rank / options.tensor_parallel]; });
}

FaultKind parse_kind(std::string_view name) {
  const auto* found = std::ranges::find(kind_names, name);
  if (found == kind_names.end()) {
    throw UsageError(fmt::format("unknown kind; the kinds are {}", fmt::join(kind_names, ", ")));
  }
  return static_cast<FaultKind>(found - kind_names.begin());
}

Fault parse_fault(std::string_view text, const Options& options, const Layout& layout) {
  const std::string_view name = text.substr(0, text.find(':'));
  Fault fault{.kind = parse_kind(name)};
  Settings settings(text);
  switch (fault.kind) {
    case FaultKind::slow_compute:
      fault.ranks = take_victims(settings, layout);
      // Below 1 it makes a job faster, for trying comparisons.
      fault.factor = settings.take_number("factor", 1.3, 0.1, largest_factor);
      fault.operator_type = take_operator_type(settings, options);
      break;
    case FaultKind::host_bound:
      fault.ranks = take_victims(settings, layout);
      fault.delay = settings.take_delay("launch_us", 900, microsecond);
      break;
    case FaultKind::data_wait:
      fault.ranks = take_victims(settings, layout);
      fault.delay = settings.take_delay("ms", 5, millisecond);
      break;
    case FaultKind::stall:
      fault.ranks = take_victims(settings, layout);
      fault.delay = settings.take_delay("ms", 30, millisecond);
      fault.steps = take_steps(settings, options, 1);
      break;
    case FaultKind::slow_link:
      fault.ranks = take_link(settings, layout);
      fault.factor = settings.take_number("factor", 4.0, 1.0, largest_factor);
      break;
    case FaultKind::stage_imbalance:
      // Its extra product takes a time that no shape accounts for.
      if (options.chip != nullptr) throw UsageError("this cannot go with --chip or --plant");
      fault.ranks = take_stage(settings, layout);
      fault.factor = settings.take_number("factor", 1.5, 1.0, largest_factor);
      break;
    case FaultKind::throttle:
      fault.ranks = take_victims(settings, layout);
      fault.factor = settings.take_number("factor", 1.5, 1.0, 10.0);
      fault.steps = take_steps(settings, options, options.steps - options.steps / 2);
      break;
    case FaultKind::lengths:
      fault.spread = settings.take_number("spread", 0.2, 0.0, 0.9);
      break;
    case FaultKind::long_sequences:
      fault.ranks = take_replicas(settings, layout);
      fault.factor = settings.take_number("factor", 1.3, 1.0, 10.0);
      break;
    case FaultKind::hot_expert:
      fault.ranks = take_expert_owners(settings, options, layout);
      fault.factor = settings.take_number("factor", 2.0, 1.0, largest_factor);
      break;
    case FaultKind::gc:
    case FaultKind::pauses:
      fault.delay = settings.take_delay("ms", fault.kind == FaultKind::gc ? 30 : 2, millisecond);
      fault.chance = settings.take_number("chance", 0.2, 0.0, 1.0);
      break;
  }
  settings.reject_the_rest();
  return fault;
}

}  // namespace

bool Fault::strikes(int rank) const {
  return std::ranges::binary_search(ranks, rank);
}

std::string_view name_of(FaultKind kind) {
  return kind_names.at(static_cast<std::size_t>(kind));
}

std::string_view finding_for(FaultKind kind) {
  switch (kind) {
    case FaultKind::throttle:
      return name_of(FaultKind::slow_compute);
    case FaultKind::lengths:
    case FaultKind::long_sequences:
    case FaultKind::hot_expert:
      return "load_imbalance";
    case FaultKind::gc:
    case FaultKind::pauses:
      return name_of(FaultKind::stall);
    default:
      return name_of(kind);
  }
}

void cure(std::vector<Fault>& faults, std::size_t index) {
  if (finding_for(faults[index].kind).ends_with("_imbalance")) {
    faults[index].evened = true;
  } else {
    faults.erase(faults.begin() + static_cast<std::ptrdiff_t>(index));
  }
}

std::vector<Fault> parse_faults(const Options& options, const Layout& layout) {
  std::vector<Fault> faults;
  for (const std::string& text : options.faults) {
    try {
      faults.push_back(parse_fault(text, options, layout));
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("--fault {}: {}", text, error.what()));
    }
  }
  return faults;
}

}  // namespace tracemill::synth
