#include "stages/digest/idle_summary.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <string>
#include <tuple>
#include <utility>

#include <absl/container/flat_hash_map.h>

#include "tracemill/text.hpp"

namespace tracemill::digest {
namespace {

constexpr std::size_t most_named_gaps = 48;
/// The vendors count a stretch that crosses a step's end now in one step, and now in both.
constexpr double most_miscounted_share = 0.1;

struct Charge {
  std::string_view kind;
  std::string_view name;
  Nanoseconds total = 0;
};

/// A step may or may not count the wait for the capture's `first_work`, so that is charged only as
/// far as the steps have idle time left for it.
std::vector<Charge> charges_in_steps(const std::vector<IdleStretch>& stretches,
                                     Nanoseconds first_work, const Digest& digest) {
  const bool is_whole_capture = !digest.has_step_markers() && digest.steps_from().empty();
  const Intervals windows = merged(windows_of(digest));
  Nanoseconds left = 0;
  for (const Step& step : digest.steps()) left += step.idle_ns();
  absl::flat_hash_map<std::pair<Symbol, Symbol>, Nanoseconds> totals;
  for (const IdleStretch& stretch : std::views::reverse(stretches)) {
    Nanoseconds time = is_whole_capture ? stretch.duration
                                        : coverage(windows, {stretch.start, stretch.end()}).total;
    if (stretch.start < first_work) time = std::min(time, std::max<Nanoseconds>(left, 0));
    totals[{stretch.kind, stretch.name}] += time;
    left -= time;
  }
  std::vector<Charge> charges;
  charges.reserve(totals.size());
  for (const auto& [key, total] : totals) {
    charges.push_back({key.first.view(), key.second.view(), total});
  }
  return charges;
}

void put_longest_first(std::vector<Charge>& charges) {
  std::erase_if(charges, [](const Charge& charge) { return charge.total <= 0; });
  std::ranges::sort(charges, {}, [](const Charge& charge) {
    return std::tuple(-charge.total, charge.kind, charge.name);
  });
}

void fold_the_shortest(std::vector<Charge>& charges) {
  std::map<std::string_view, Nanoseconds> rest;
  for (std::size_t index = most_named_gaps; index < charges.size(); ++index) {
    if (charges[index].name == between_queued_kernels) continue;
    rest[charges[index].kind] += std::exchange(charges[index].total, 0);
  }
  for (const auto& [kind, total] : rest) charges.push_back({kind, "(others)", total});
}

void make_add_up(std::vector<Charge>& charges, const Digest& digest) {
  Nanoseconds idle = 0;
  Nanoseconds in_fetch = 0;
  for (const Step& step : digest.steps()) {
    idle += step.idle_ns();
    in_fetch += step.idle_in_fetch_ns();
  }
  Nanoseconds charged = 0;
  for (const Charge& charge : charges) {
    charged += charge.total;
    if (charge.kind == idle_kind::data) in_fetch -= charge.total;
  }
  if (idle - charged > most_miscounted_share * idle) {
    // In data-sink mode the device waits for its batch inside a kernel.
    const Nanoseconds data = std::clamp<Nanoseconds>(in_fetch, 0, idle - charged);
    charges.push_back({idle_kind::data, "GetNext", data});
    charges.push_back({idle_kind::unexplained, "(outside the timeline)", idle - charged - data});
  } else if (!charges.empty()) {
    const double scale = static_cast<double>(idle) / static_cast<double>(charged);
    for (Charge& charge : charges) {
      charge.total = static_cast<Nanoseconds>(charge.total * scale);
      idle -= charge.total;
    }
    charges.front().total += idle;
  }
}

}  // namespace

void write_host_gaps(const std::vector<IdleStretch>& stretches, const StepEvidence& evidence,
                     Digest& digest) {
  HostGaps& written = *digest.mutable_host_gaps();
  if (stretches.empty()) return;
  const Nanoseconds first_work = evidence.computing.empty() ? 0 : evidence.computing.front().start;
  std::vector<Charge> charges = charges_in_steps(stretches, first_work, digest);
  put_longest_first(charges);
  make_add_up(charges, digest);
  put_longest_first(charges);
  fold_the_shortest(charges);
  put_longest_first(charges);
  for (const Charge& charge : charges) {
    HostGap& gap = *written.add_gaps();
    gap.set_kind(std::string(charge.kind));
    gap.set_name(std::string(charge.name));
    repair_utf8(*gap.mutable_name());
    gap.set_total_ns(charge.total);
  }
}

}  // namespace tracemill::digest
