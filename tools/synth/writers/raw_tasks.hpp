#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "tools/synth/writers/capture.hpp"

// What the host's and the device's raw files must agree on.
namespace tracemill::synth {

// Each launch is one task.
struct TaskId {
  int stream;
  int task;
  int flips;          // How often the stream's ids have started again.
  bool follows_flip;  // They have just done so. The flip itself takes the id 0.
};

class TaskNumbers {
 public:
  TaskId next(const Execution& execution);

 private:
  std::map<int, std::int64_t> launched_;  // By stream.
};

// Such a kernel runs as the sub-task 0 of its task.
inline bool is_mixed(const Kernel& kernel) {
  return kernel.core == mixed_cube_core || kernel.core == mixed_vector_core;
}

// Blocks on the vector cores for each one on the cube cores.
inline int mix_ratio(const Kernel& kernel) {
  return kernel.core == mixed_cube_core ? 2 : 0;
}

// One of a collective's sub-tasks.
struct CollectiveStep {
  enum class Kind { wait, record, copy, local_copy, payload, rdma_notice };

  Kind kind;
  Interval time;
  int plane = 0;
  int peer = 0;  // Its position in the group.
  std::int64_t bytes = 0;
};

// By context. Plane 0 has the wait for the other members and the slowest link; each other link,
// and the copy within the chip, has a plane to itself.
std::vector<CollectiveStep> steps_of(const Capture& capture, const Execution& collective);

}  // namespace tracemill::synth
