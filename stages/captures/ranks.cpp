#include "stages/captures/ranks.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include "stages/captures/candidate.hpp"

namespace tracemill::captures {
namespace {

constexpr ProblemKind capture_superseded{"capture_superseded", Severity::note};

/// When it was recorded, going by the names of its folders and files; may be empty.
std::string timestamp_of(const Capture& capture) {
  std::string timestamp = timestamp_in(base_name(capture.path));
  for (const InputFile& file : capture.files) {
    if (!timestamp.empty()) break;
    const std::string_view name = file.name;
    if (!file.role.empty()) timestamp = timestamp_in(name.substr(0, name.find('/')));
  }
  return timestamp.empty() ? timestamp_in(capture.name) : timestamp;
}

std::int64_t last_modified(const Capture& capture) {
  std::int64_t latest = 0;
  for (const InputFile& file : capture.files) {
    if (!file.role.empty()) latest = std::max(latest, file.modified_ns);
  }
  return latest;
}

/// Copying a capture changes its files' times but not its names, so names count first.
const FoundCapture& newest_of(std::span<const FoundCapture> rivals) {
  const bool all_stamped = std::none_of(rivals.begin(), rivals.end(), [](const auto& rival) {
    return timestamp_of(rival.capture).empty();
  });
  const auto age = [&](const FoundCapture& rival) {
    const Capture& capture = rival.capture;
    return std::tuple(all_stamped ? timestamp_of(capture) : "", last_modified(capture), &rival);
  };
  return *std::max_element(rivals.begin(), rivals.end(),
                           [&](const auto& a, const auto& b) { return age(a) < age(b); });
}

}  // namespace

void assign_free_ranks(std::span<FoundCapture> captures) {
  std::set<int> taken;
  for (const FoundCapture& found : captures) taken.insert(found.capture.rank);
  int next = 0;
  for (FoundCapture& found : captures) {
    if (found.capture.rank != no_rank) continue;
    while (taken.contains(next)) ++next;
    found.capture.rank = next++;
  }
}

void supersede_older_captures(std::span<FoundCapture> captures) {
  for (auto first = captures.begin(); first != captures.end();) {
    const int rank = first->capture.rank;
    const auto last = std::find_if(first, captures.end(),
                                   [&](const auto& found) { return found.capture.rank != rank; });
    const std::span<FoundCapture> rivals(first, last);
    const FoundCapture& newest = newest_of(rivals);
    for (FoundCapture& rival : rivals) {
      if (&rival == &newest) continue;
      rival.capture.superseded = true;
      rival.problems.push_back(discovery_problem(
          capture_superseded, {},
          fmt::format("{} is left out of profiler/ and the job-wide results, as {} is a newer "
                      "capture of rank {}",
                      rival.capture.name, newest.capture.name, rank)));
    }
    first = last;
  }
}

std::vector<int> missing_ranks(std::span<const FoundCapture> captures) {
  int world_size = 0;
  std::set<int> present;
  for (const FoundCapture& found : captures) {
    present.insert(found.capture.rank);
    if (!found.capture.superseded) {
      world_size = std::max(world_size, info_of(found.capture).world_size);
    }
  }
  std::vector<int> missing;
  const int end = std::max(world_size, *present.rbegin());
  for (int rank = 0; rank < end; ++rank) {
    const bool is_expected = rank < world_size || rank > *present.begin();
    if (is_expected && !present.contains(rank)) missing.push_back(rank);
  }
  return missing;
}

}  // namespace tracemill::captures
