// Each rank's time as a chain of checkpoints, with the work that lies between them.
#pragma once

#include <utility>
#include <vector>

#include "stages/diagnosis/observation/waits.hpp"

namespace tracemill::diagnosis {

/// A moment at which a rank's computing may depend on its communication or the reverse.
/// Durations are nanoseconds since the rank's previous checkpoint.
struct Checkpoint {
  /// In the order that they take when they coincide.
  enum class Kind : std::uint8_t { operation_end, step_end, operation_start };

  /// How far ahead of the device the host was when it began the next step.
  enum class HostLead : std::uint8_t { level, under_a_step, further };

  Kind kind = Kind::step_end;
  HostLead host_lead = HostLead::level;  // at the end of a step
  /// At an end: nothing was computing, so what follows is taken to need the result.
  bool blocked = false;
  Index operation = none;
  std::uint32_t kernels = 0;  // as in digest::Activity
  float compute = 0;
  float idle = 0;   // with no kernel to run, and not for want of a result
  float delay = 0;  // before a start, while other communication ran: neither blamed nor removed
};

/// One step of one rank.
struct StepSchedule {
  Index first_checkpoint = 0;
  Index end_checkpoint = 0;
  double compute = 0;
  double idle = 0;
  double waiting = 0;        // for other ranks, with nothing computing
  double fused_waiting = 0;  // likewise, but inside kernels, which the vendors count as compute
  double host_waiting = 0;   // likewise, but on the host, which they count as free time

  bool empty() const { return first_checkpoint == end_checkpoint; }
};

struct RankSchedule {
  Nanoseconds start = 0;  // on its own clock
  Index first_checkpoint = 0;
  Index end_checkpoint = 0;
  std::vector<StepSchedule> steps;  // one for each of the job's
  /// The digest has no activity, so each step's compute is spread evenly around its communication.
  bool estimated = false;
};

struct Schedule {
  PagedVector<Checkpoint> checkpoints;  // by rank, then by time
  std::vector<RankSchedule> ranks;
  /// For each operation, the part of its transfer during which nothing computed.
  PagedVector<float> exposed_transfer;
  /// Long stretches with nothing at all to do that end as an operation starts: the checkpoint of
  /// that start, and their length.
  std::vector<std::pair<Index, Nanoseconds>> long_pauses;
};

Schedule build_schedule(const JobModel& job, const Waits& waits);

/// Turns idle time into waiting where it was spent in a meeting of the hosts.
void find_host_barriers(const JobModel& job, const Layout& layout, const Clocks& clocks,
                        Schedule& schedule);

/// Whether hosts ran ahead with no launches on record, so that the markers cut the devices' work in
/// the wrong places. It shows as a last step that holds the others' communication.
bool are_steps_blurred(const JobModel& job);

}  // namespace tracemill::diagnosis
