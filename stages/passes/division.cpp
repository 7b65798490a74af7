#include "stages/passes/division.hpp"

#include <algorithm>
#include <span>

#include "tracemill/statistics.hpp"
#include "tracemill/text.hpp"

namespace tracemill::passes {
namespace {

using Run = KernelSequence::Run;

/// Pieces are alike if they share this much of their kernels.
constexpr double least_likeness = 0.9;
/// A wait between passes is this many times the longest within one.
constexpr double least_wait_ratio = 3;
constexpr double least_wait_ns = 5'000;

class Divider {
 public:
  Divider(const KernelSequence& kernels, const Positions& anchors)
      : kernels_(kernels), runs_(kernels.runs), anchors_(anchors) {}

  std::optional<Division> divide(bool is_certain) && {
    division_.ends_in_waits = cut_at_waits();
    if (!division_.ends_in_waits) cut_as_the_capture_ends();
    const Positions all_cuts = cuts_;
    drop_partial_ends();
    if (cuts_.size() < 3) return std::nullopt;
    const Positions lengths = distances(cuts_);
    const std::size_t usual = std::ranges::find(lengths, middle_of(lengths)) - lengths.begin();
    const std::size_t left_out = runs_.size() - (cuts_.back() - cuts_.front());
    if (left_out > std::max(runs_.size() / 10, 2 * lengths[usual])) return std::nullopt;
    if (!is_certain) {
      // A process sets itself up, and a prefill has kernels of its own, but neither comes last.
      const bool has_head = has_own_types(0, all_cuts[1]) && !division_.ends_in_waits;
      const bool has_tail = has_own_types(all_cuts[all_cuts.size() - 2], runs_.size());
      if (has_head || has_tail || !are_alike(usual)) return std::nullopt;
    }
    division_.is_uniform = std::ranges::min(lengths) == std::ranges::max(lengths);
    division_.is_of_layers = !division_.ends_in_waits && attentions_in(piece(usual)) == 1;
    division_.cuts = std::move(cuts_);
    return std::move(division_);
  }

 private:
  std::span<const Run> piece(std::size_t index) const {
    return runs_.subspan(cuts_[index], cuts_[index + 1] - cuts_[index]);
  }

  /// The kernel in [first, end) before which the device idled longest; one of `type` if any is.
  std::size_t after_longest_wait(std::size_t first, std::size_t end,
                                 std::optional<std::uint32_t> type = {}) const {
    const auto weight = [&](const Run& run) {
      return std::pair(run.type == type, run.idle_before);
    };
    return std::ranges::max_element(runs_.subspan(first, end - first), {}, weight) - runs_.begin();
  }

  /// Returns whether the waits at the cuts stand out.
  bool cut_at_waits() {
    Positions votes(kernels_.types.size());
    for (std::size_t index = 1; index < anchors_.size(); ++index) {
      ++votes[runs_[after_longest_wait(anchors_[index - 1] + 1, anchors_[index] + 1)].type];
    }
    const auto opener = static_cast<std::uint32_t>(std::ranges::max_element(votes) - votes.begin());
    cuts_ = {0};
    std::vector<double> at_cuts;
    std::vector<double> within;
    for (std::size_t index = 1; index < anchors_.size(); ++index) {
      const std::size_t first = anchors_[index - 1] + 1;
      const std::size_t cut = after_longest_wait(first, anchors_[index] + 1, opener);
      Nanoseconds longest_other = 0;
      for (std::size_t other = first; other <= anchors_[index]; ++other) {
        if (other != cut) longest_other = std::max(longest_other, runs_[other].idle_before);
      }
      cuts_.push_back(cut);
      at_cuts.push_back(runs_[cut].idle_before);
      within.push_back(longest_other);
    }
    cuts_.push_back(runs_.size());
    const double wait = percentile(std::move(at_cuts), 25);
    if (wait < std::max(least_wait_ns, least_wait_ratio * median(std::move(within)))) return false;

    // Profiling may have begun and ended in passes whose anchors it missed.
    const auto move_to_wait = [&](std::size_t& cut, std::size_t first, std::size_t end) {
      if (first >= end) return;
      const std::size_t found = after_longest_wait(first, end, opener);
      if (runs_[found].type == opener && 2 * runs_[found].idle_before >= wait) cut = found;
    };
    move_to_wait(cuts_.front(), 1, anchors_.front() + 1);
    move_to_wait(cuts_.back(), anchors_.back() + 1, runs_.size());
    return true;
  }

  /// With no waits to go by, a pass ends as far after its anchor as the capture does.
  void cut_as_the_capture_ends() {
    const std::size_t offset =
        std::min(runs_.size() - anchors_.back(), std::ranges::min(distances(anchors_)));
    cuts_ = {0};
    for (const std::size_t anchor : anchors_) cuts_.push_back(anchor + offset);
  }

  /// A whole pass can have fewer kernels than the others, as a prefill may, but then lasts longer.
  void drop_partial_ends() {
    const Positions lengths = distances(cuts_);
    const auto time_of = [&](std::size_t index) {
      return piece(index).back().time.end - piece(index).front().time.start;
    };
    const auto first = lengths.begin() + (lengths.size() > 2 ? 1 : 0);
    const auto whole = lengths.size() > 2 ? std::min_element(first, lengths.end() - 1)
                                          : std::max_element(first, lengths.end());
    const auto is_partial = [&](std::size_t index) {
      return lengths[index] < *whole && time_of(index) <= time_of(whole - lengths.begin());
    };
    const bool starts_late = is_partial(0);
    if (is_partial(lengths.size() - 1)) cuts_.pop_back();
    if (starts_late) cuts_.erase(cuts_.begin());
  }

  Positions count_types(std::span<const Run> runs) const {
    Positions counts(kernels_.types.size());
    for (const Run& run : runs) ++counts[run.type];
    return counts;
  }

  /// Whether a type of kernel runs in [first, end) and nowhere else.
  bool has_own_types(std::size_t first, std::size_t end) const {
    const Positions inside = count_types(runs_.subspan(first, end - first));
    const Positions all = count_types(runs_);
    for (std::size_t type = 0; type < all.size(); ++type) {
      if (inside[type] == all[type]) return true;
    }
    return false;
  }

  /// Whether half the pieces, and at least two, are like that one.
  bool are_alike(std::size_t usual) const {
    Positions unmatched = count_types(piece(usual));
    Positions matched;
    std::size_t alike = 0;
    for (std::size_t index = 0; index + 1 < cuts_.size(); ++index) {
      for (const Run& run : piece(index)) {
        if (unmatched[run.type] == 0) continue;
        --unmatched[run.type];
        matched.push_back(run.type);
      }
      if (matched.size() >= least_likeness * std::max(piece(index).size(), piece(usual).size())) {
        ++alike;
      }
      for (const std::size_t type : matched) ++unmatched[type];
      matched.clear();
    }
    return alike >= 2 && 2 * alike >= cuts_.size() - 1;
  }

  std::ptrdiff_t attentions_in(std::span<const Run> runs) const {
    return std::ranges::count_if(runs, [&](const Run& run) {
      return contains(kernels_.types[run.type].view(), "Attention");
    });
  }

  const KernelSequence& kernels_;
  std::span<const Run> runs_;
  const Positions& anchors_;
  Positions cuts_;
  Division division_;
};

}  // namespace

Positions distances(const Positions& positions) {
  Positions lengths;
  for (std::size_t index = 1; index < positions.size(); ++index) {
    lengths.push_back(positions[index] - positions[index - 1]);
  }
  return lengths;
}

std::size_t middle_of(Positions values) {
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::ranges::nth_element(values, middle);
  return *middle;
}

std::optional<Division> divide(const KernelSequence& kernels, const Positions& anchors,
                               bool is_certain) {
  return Divider(kernels, anchors).divide(is_certain);
}

}  // namespace tracemill::passes
