#include "tools/synth/plants.hpp"

#include <algorithm>
#include <array>

#include "tools/synth/settings.hpp"

namespace tracemill::synth {
namespace {

constexpr std::array<std::string_view, 8> plant_names = {
    "exposed_communication", "small_messages", "pipeline_bubble", "host_gaps",
    "memory_bound",          "slow_matrix",    "conversion",      "aicpu"};

constexpr int most_planted = 10'000;

Hindrance take_hindrance(Settings& settings) {
  const std::string cause = settings.take("cause").value_or("operator");
  if (cause == "operator") return Hindrance::host_operator;
  if (cause == "sync") return Hindrance::synchronization;
  if (cause == "gc") return Hindrance::collection;
  throw UsageError(fmt::format("cause must be operator, sync or gc, not '{}'", cause));
}

Plant read_plant(std::string_view text) {
  const auto* found = std::ranges::find(plant_names, text.substr(0, text.find(':')));
  if (found == plant_names.end()) {
    throw UsageError(fmt::format("unknown kind; the kinds are {}", fmt::join(plant_names, ", ")));
  }
  Plant plant{.kind = static_cast<PlantKind>(found - plant_names.begin())};
  Settings settings(text);
  switch (plant.kind) {
    case PlantKind::exposed_communication:
    case PlantKind::pipeline_bubble:
      break;
    case PlantKind::small_messages:
      plant.count = settings.take_number("count", 200, 2, most_planted);
      break;
    case PlantKind::host_gaps:
      plant.hindrance = take_hindrance(settings);
      plant.time = settings.take_delay("ms", 10, millisecond);
      break;
    case PlantKind::memory_bound:
    case PlantKind::conversion:
      plant.count = settings.take_number("count", 8, 1, most_planted);
      break;
    case PlantKind::slow_matrix:
      plant.rate = settings.take_number("rate", 0.25, 0.01, 1.0);
      break;
    case PlantKind::aicpu:
      plant.time = settings.take_delay("ms", 3, millisecond);
      break;
  }
  settings.reject_the_rest();
  return plant;
}

}  // namespace

std::string_view name_of(PlantKind kind) {
  return plant_names.at(static_cast<std::size_t>(kind));
}

std::string_view name_of(Hindrance hindrance) {
  constexpr std::array<std::string_view, 4> names = {"NonZero", "aclrtSynchronizeStream", "GC", ""};
  return names.at(static_cast<std::size_t>(hindrance));
}

Plant parse_plant(std::string_view text) {
  try {
    return read_plant(text);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("--plant {}: {}", text, error.what()));
  }
}

}  // namespace tracemill::synth
