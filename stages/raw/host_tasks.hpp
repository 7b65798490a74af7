// What the host meant by each task that the device ran.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "stages/raw/descriptions.hpp"
#include "stages/raw/device_runs.hpp"

namespace tracemill::raw {

/// The host's record of giving a task to a stream, and the calls in which it did.
struct Track {
  Tick tick = 0;
  Symbol type;
  Symbol kernel_name;
  const Call* node = nullptr;
  const Call* communication = nullptr;
  const Call* innermost = nullptr;  // of any level
  std::uint32_t model = none;
  std::uint32_t batch = 0;
  std::uint16_t stream = 0;
  std::uint16_t task = 0;
  std::optional<Blocks> blocks;
};

/// What a track stands for in one context.
struct HostTask {
  const Track* track = nullptr;  // null if the host has no record of the task
  const Call* caller = nullptr;
  const StepInfo* step_info = nullptr;
  bool is_kernel = false;
  bool is_bare = false;  // a kernel that no node launched
  bool is_step = false;  // of a communication operator
};

class HostTasks {
 public:
  /// `calls` and `names` must outlive this.
  HostTasks(const Context& context, const Dictionaries& names, std::span<const Call> calls,
            bool is_level0);

  /// Empty if the run could be any of several. Thread-safe.
  std::optional<HostTask> find(const DeviceRun& run) const;

  KernelFacts facts_of(const HostTask& kernel) const;
  const Node& node_of(const HostTask& task) const { return described_.node(*task.track->node); }
  std::span<const Track> tracks() const { return tracks_; }

 private:
  /// How many tasks the track has in the context. Sets `task` if there is one.
  std::size_t match(const Track& track, std::uint32_t context, HostTask& task) const;
  bool match_launch(const Track& track, std::uint32_t context, HostTask& task) const;
  std::size_t match_step(const Track& track, std::uint32_t context, HostTask& task) const;

  SymbolPool& symbols_;
  bool is_level0_;
  Frames frames_;
  Descriptions described_;
  std::vector<Track> tracks_;  // by stream, batch and task
};

}  // namespace tracemill::raw
