// One INPUT may hold several jobs: profiling windows, roles, serving instances and reruns.
// They are told apart before any stage runs, from names and a few kilobytes of each capture, so
// that every shard agrees and a job's ranks can be numbered and missed by themselves.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "tracemill/discovery.hpp"
#include "tracemill/value.hpp"

namespace tracemill::captures {

/// What Capture::rank holds until a capture that declares none is given one.
constexpr int no_rank = -1;

constexpr Nanoseconds one_second = 1'000'000'000;
constexpr Nanoseconds one_hour = 3600 * one_second;
/// Ranks that run together start their profilers within this of each other.
constexpr Nanoseconds start_slack = 30 * one_second;
/// How far apart hosts' clocks are assumed to be at most, where that must be guessed.
constexpr Nanoseconds clock_slack = 600 * one_second;

/// Of times or of step numbers; both ends count.
struct Extent {
  std::int64_t first = 0;
  std::int64_t last = 0;

  /// 0 or less if they meet.
  std::int64_t gap_to(const Extent& other) const;
};

/// The communication groups that a capture uses.
struct UsedGroups {
  std::set<std::string> hashes;
  bool are_all = false;
};

/// What a capture shows of the job that it belongs to.
struct Recording {
  FoundCapture* found = nullptr;
  /// Captures with one host have one clock. Empty if the name cannot be trusted to mean that.
  std::string host;
  int world_size = 0;
  bool communicates = false;

  /// Of its kernels. Where the end cannot be seen, it is a generous guess.
  std::optional<Extent> period;
  bool end_is_guessed = false;
  std::optional<Extent> steps;
  /// From its name, in its host's time zone.
  std::optional<Nanoseconds> stamp;
  /// Its start, by the best evidence that there is.
  Nanoseconds when = 0;

  /// The folders between INPUT and it, but for any that is named after its host.
  std::vector<std::string> folders;
  /// Its own folder's name without what a profiler adds.
  std::string own_name;

  const Capture& capture() const { return found->capture; }
  /// Read on first use, since a single job never needs them.
  const UsedGroups& groups() const;

  mutable std::optional<UsedGroups> known_groups;
};

std::vector<Recording> examine(std::span<FoundCapture> captures);

/// The words of a folder's name that may name a role: "actor_update" for "step3-actor_update_0".
std::string role_words(std::string_view folder);

/// A job's captures. The first has the rank that was captured most often, so that jobs' times can
/// be compared on one clock.
using Members = std::vector<const Recording*>;

/// Oldest first.
std::vector<Members> group_into_jobs(std::span<const Recording> recordings);

/// Fills in `jobs`, and each capture's job and any rank that it lacks. Captures come in path order.
void divide_into_jobs(Discovery& discovery);

}  // namespace tracemill::captures
