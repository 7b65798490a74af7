// Gets every chosen capture's results: by running it, or from an earlier run or a shard.
#pragma once

#include "engine/run/run.hpp"

namespace tracemill::engine {

struct CaptureRun {
  const FoundCapture* found = nullptr;
  /// Empty if it could not run, was interrupted, or is missing from a merge.
  std::optional<Results> results;
  bool reused = false;
  std::string fingerprint;  // of its input, once that has been needed
};

class CapturePhase {
 public:
  CapturePhase(Graph& graph, OutputFolder& out, const RunSettings& settings)
      : graph_(&graph), out_(&out), settings_(&settings) {}

  /// Takes the results of the captures that were finished with this recipe and are intact.
  void reuse(std::span<CaptureRun> captures, const std::string& recipe) const;
  /// Runs those that are ready and have no results.
  void run(std::span<CaptureRun> captures, const std::string& recipe) const;

 private:
  Graph* graph_;
  OutputFolder* out_;
  const RunSettings* settings_;
};

}  // namespace tracemill::engine
