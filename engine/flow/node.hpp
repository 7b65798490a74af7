// The stages as the flow graph sees them: no wire crosses from one phase into another, except that
// a revisit runs capture-scope producers again.
#pragma once

#include <functional>
#include <vector>

#include "engine/base/meter.hpp"
#include "engine/config/pipeline.hpp"
#include "engine/files/output_folder.hpp"

namespace tracemill::engine {

class EventLoop;

struct Node {
  std::string name;
  const StageType* type = nullptr;
  Options options;
  std::vector<Wire> wires;
  InputColumns input_columns;
  Phase phase = 0;
  /// It runs for its own sake. Other nodes run only to feed one that does.
  bool is_root = false;
  /// It starts only when its one consumer is ready for it, so that its batches never wait.
  bool on_demand = false;
  bool spans_are_read = false;
  /// For a node that brings a job-scope result into a revisit: whether it has any for a capture.
  std::function<bool(const Capture&)> selects;
  Meter* meter = nullptr;
  Job* job = nullptr;
};

/// Thrown by a stage whose input failed in an earlier phase, where that was reported.
struct UpstreamFailure {};

/// What is the same for every stage of a run.
struct Runtime {
  OutputFolder* out = nullptr;
  EventLoop* loop = nullptr;
  std::size_t threads = 1;
  std::uint64_t memory = 0;
  std::size_t piece_size = 0;
};

}  // namespace tracemill::engine
