#pragma once

#include <string>
#include <vector>

#include "tools/synth/layout.hpp"
#include "tools/synth/model.hpp"
#include "tools/synth/schedule.hpp"

namespace tracemill::synth {

enum class Phase { forward, backward, update };

constexpr int no_layer = -1;

// A kernel, a collective or a fusion of the two, as the host launches it.
struct Operation {
  std::int64_t key;  // For its noise: unique in the step, and the same whatever the faults.
  Phase phase;
  int microbatch = 0;
  int layer = no_layer;
  std::string host_name;

  const Kernel* kernel = nullptr;
  std::string device_name;
  Nanoseconds duration = 0;

  const Collective* collective = nullptr;
  Role role = Role::world;
  std::vector<Role> meetings;  // Its own group or, in a pipeline's, the pairs that it joins.
  std::int64_t bytes = 0;
  bool overlapped = false;  // Kernels after it do not wait for it.
};

using Program = std::vector<Operation>;

// What each rank of a stage launches in every step. `load` is its work over a normal stage's.
Program build_program(const Options& options, const Model& model, const Schedule& schedule,
                      int stage, double load);

}  // namespace tracemill::synth
