// The oneTBB flow graph, and the admission of captures to it within the memory budget.
#pragma once

#include <memory>
#include <span>

#include "engine/flow/node.hpp"
#include "engine/flow/workspace.hpp"

namespace tracemill::engine {

struct Progress {
  std::size_t captures_done = 0;
  std::size_t captures = 0;
  std::uint64_t bytes_done = 0;
  std::uint64_t bytes = 0;
};

class Graph {
 public:
  /// Called on a worker when all of a capture's stages have ended, unless the run was interrupted.
  using OnEnd = std::function<void(std::size_t index, const std::shared_ptr<Workspace>&)>;

  /// `nodes` must outlive the graph.
  Graph(std::span<const Node> nodes, const Runtime& runtime);
  ~Graph();

  void run_captures(Phase phase, std::span<const Capture* const> captures, const OnEnd& on_end);
  void run_job(Phase phase, const std::shared_ptr<Workspace>& workspace);

  /// Of the latest run_captures. Thread-safe.
  Progress progress() const;

  /// Runs `body` for 0 to count - 1 on the graph's threads.
  void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body);

 private:
  class Flow;
  struct Threads;
  std::unique_ptr<Threads> threads_;
  std::unique_ptr<Flow> flow_;
};

}  // namespace tracemill::engine
