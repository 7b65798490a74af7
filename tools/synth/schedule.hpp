#pragma once

#include <vector>

#include "tools/synth/layout.hpp"

// The order in which a pipeline's stages run their passes and hand tensors on.
namespace tracemill::synth {

enum class Action { forward, backward, send, receive };

struct Move {
  Action action;
  int microbatch = 0;          // Passes only.
  int chunk = 0;               // Passes only: which of the stage's runs of layers.
  Role partner = Role::world;  // Sends and receives only.

  bool is_pass() const { return action == Action::forward || action == Action::backward; }
};

using Schedule = std::vector<Move>;

// A step of each stage. Sends block until they are received, and these orders never deadlock.
std::vector<Schedule> build_schedules(const Options& options);

}  // namespace tracemill::synth
