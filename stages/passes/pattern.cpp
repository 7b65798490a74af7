#include "stages/passes/pattern.hpp"

#include <algorithm>
#include <optional>
#include <tuple>

#include "stages/passes/division.hpp"
#include "tracemill/text.hpp"

namespace tracemill::passes {
namespace {

/// Each trial reads all the kernels.
constexpr int most_trials = 24;
constexpr int most_trials_of_one_count = 2;
/// A prefill can have this many times the kernels of a decode, or the reverse.
constexpr std::size_t most_length_ratio = 3;

/// Kernels that may come once in each pass.
struct Anchor {
  Positions positions;
  bool chooses_token = false;
  bool is_shape = false;  // of a type that also runs on other shapes
};

bool chooses_token(std::string_view type) {
  const std::string lower = to_lower(type);
  return (contains(lower, "argmax") && !contains(lower, "pool")) || contains(lower, "multinomial");
}

/// In training, losses and metrics take a maximum in every microbatch.
bool trains(const KernelSequence& kernels) {
  return std::ranges::any_of(kernels.types, [](Symbol type) {
    return contains(type.view(), "Grad") || contains(type.view(), "Backward");
  });
}

/// Whether they are evenly spread over nearly the whole capture.
bool is_regular(const Positions& positions, std::size_t kernel_count) {
  if (positions.size() < 2) return false;
  const Positions lengths = distances(positions);
  const std::size_t usual = middle_of(lengths);
  const auto odd = std::ranges::count_if(lengths, [usual](std::size_t length) {
    return length * most_length_ratio < usual || length > usual * most_length_ratio;
  });
  const std::size_t outside = kernel_count - (positions.back() - positions.front());
  return 10 * static_cast<std::size_t>(odd) <= lengths.size() &&
         outside <= most_length_ratio * usual + kernel_count / 10;
}

/// The last of each burst, as of an optimizer's kernels.
Positions ends_of_bursts(const Positions& positions) {
  if (positions.size() < 2) return {};
  const std::size_t longest = std::ranges::max(distances(positions));
  Positions ends;
  for (std::size_t index = 0; index < positions.size(); ++index) {
    const bool is_last = index + 1 == positions.size();
    if (is_last || 2 * (positions[index + 1] - positions[index]) > longest) {
      ends.push_back(positions[index]);
    }
  }
  return ends;
}

/// The last kernel of each period, if the types repeat exactly over all but the capture's first
/// tenth. This finds a pass that has no kernel of its own, as when it only lacks a last activation.
Positions ends_of_periods(const KernelSequence& kernels) {
  const std::size_t count = kernels.runs.size();
  const auto from_end = [&](std::size_t index) { return kernels.runs[count - 1 - index].type; };
  // Knuth, Morris and Pratt's table. A sequence's shortest period is its length less its border.
  Positions borders(count + 1);
  for (std::size_t length = 2; length <= count; ++length) {
    std::size_t border = borders[length - 1];
    while (border > 0 && from_end(border) != from_end(length - 1)) border = borders[border];
    borders[length] = from_end(border) == from_end(length - 1) ? border + 1 : 0;
  }
  for (std::size_t length = count; length > 0 && length >= count - count / 10; --length) {
    const std::size_t period = length - borders[length];
    if (2 * period > length) continue;
    Positions ends;
    for (std::size_t end = count - (length / period - 1) * period; end <= count; end += period) {
      ends.push_back(end - 1);
    }
    return ends;
  }
  return {};
}

/// Those that choose a token first, and then the rarest.
std::vector<Anchor> find_anchors(const KernelSequence& kernels) {
  std::vector<Positions> by_type(kernels.types.size());
  std::vector<Positions> by_shape(kernels.shape_count());
  for (std::size_t index = 0; index < kernels.runs.size(); ++index) {
    by_type[kernels.runs[index].type].push_back(index);
    by_shape[kernels.runs[index].shape].push_back(index);
  }
  const std::size_t count = kernels.runs.size();
  std::vector<Anchor> anchors;
  for (Positions& positions : by_shape) {
    // Where shapes vary, any two passes may happen to share one.
    const bool is_own = positions.size() < by_type[kernels.runs[positions[0]].type].size();
    if (is_own && positions.size() > 2 && is_regular(positions, count)) {
      anchors.push_back({.positions = std::move(positions), .is_shape = true});
    }
  }
  const bool may_generate = !trains(kernels);
  for (std::size_t type = 0; type < by_type.size(); ++type) {
    const bool is_token = may_generate && chooses_token(kernels.types[type].view());
    Positions bursts = ends_of_bursts(by_type[type]);
    if (bursts.size() < by_type[type].size() && is_regular(bursts, count) &&
        !(is_token && is_regular(by_type[type], count))) {
      anchors.push_back({std::move(bursts), is_token});
    }
    if (is_regular(by_type[type], count)) anchors.push_back({std::move(by_type[type]), is_token});
  }
  if (Positions ends = ends_of_periods(kernels); !ends.empty())
    anchors.push_back({std::move(ends)});
  std::ranges::stable_sort(anchors, {}, [](const Anchor& anchor) {
    return std::tuple(!anchor.chooses_token, anchor.positions.size(), anchor.is_shape);
  });
  return anchors;
}

/// Where every layer is like the next, only the waits between passes tell them apart.
Positions cuts_at_long_waits(const KernelSequence& kernels, const Positions& cuts) {
  constexpr Nanoseconds least_wait = 20'000;
  constexpr int least_ratio = 10;
  std::vector<Nanoseconds> waits;
  for (std::size_t index = 1; index + 1 < cuts.size(); ++index) {
    waits.push_back(kernels.runs[cuts[index]].idle_before);
  }
  if (waits.empty()) return {};
  std::ranges::sort(waits);
  const Nanoseconds long_wait = std::max(least_wait, least_ratio * waits[waits.size() / 4]);
  Positions chosen;
  for (const std::size_t cut : cuts) {
    if (cut < kernels.runs.size() && kernels.runs[cut].idle_before >= long_wait) {
      chosen.push_back(cut);
    }
  }
  if (chosen.size() < 2) return {};
  const auto [shortest, longest] = std::ranges::minmax(distances(chosen));
  const std::size_t head = chosen.front() - cuts.front();
  const std::size_t tail = cuts.back() - chosen.back();
  if (shortest != longest || std::max(head, tail) > longest) return {};
  if (head == longest) chosen.insert(chosen.begin(), cuts.front());
  if (tail == longest) chosen.push_back(cuts.back());
  return chosen.size() > 2 ? chosen : Positions();
}

/// Layers repeat too, so the coarser division stands unless the finer shows that it is of passes.
bool is_better(const Division& finer, const Division& coarser, const Anchor& coarser_anchor) {
  if (coarser.ends_in_waits || finer.is_of_layers) return false;
  if (coarser_anchor.is_shape) return finer.ends_in_waits;
  return finer.is_uniform && finer.ends_in_waits;
}

}  // namespace

Intervals find_pattern(const KernelSequence& kernels) {
  const std::vector<Anchor> anchors = find_anchors(kernels);
  std::optional<Division> best;
  const Anchor* best_anchor = nullptr;
  absl::flat_hash_map<std::size_t, int> trials_by_count;
  int trials = 0;
  for (const Anchor& anchor : anchors) {
    if (++trials_by_count[anchor.positions.size()] > most_trials_of_one_count) continue;
    if (++trials > most_trials) break;
    std::optional<Division> division = divide(kernels, anchor.positions, anchor.chooses_token);
    // A router of experts takes a maximum in every layer.
    if (!division || (anchor.chooses_token && division->is_of_layers)) continue;
    if (anchor.chooses_token) return kernels.windows(division->cuts);
    if (best && !is_better(*division, *best, *best_anchor)) continue;
    best = std::move(division);
    best_anchor = &anchor;
  }
  if (!best) return {};
  if (best->is_uniform) {
    const Positions cuts = cuts_at_long_waits(kernels, best->cuts);
    if (!cuts.empty()) return kernels.windows(cuts);
  }
  return best->is_of_layers ? Intervals() : kernels.windows(best->cuts);
}

}  // namespace tracemill::passes
