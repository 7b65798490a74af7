#pragma once

#include <deque>

#include "engine/flow/node.hpp"
#include "engine/run/bridges.hpp"

namespace tracemill::engine {

/// A pipeline's nodes, with a bridge on each wire that leaves its phase.
class Plan {
 public:
  Plan(const Pipeline& pipeline, JobState& job);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  std::span<const Node> nodes() const { return nodes_; }
  bool has_phase(Phase phase) const;
  Phase last_phase() const;

  /// By node name.
  const std::map<std::string, Meter>& meters() const { return meters_; }

 private:
  std::size_t add(Node node);
  std::size_t bridge(const PipelineStage& producer, Phase consumer_phase);

  JobState* job_;
  std::vector<Node> nodes_;
  std::map<std::string, std::size_t> index_;  // by name
  std::map<std::string, Meter> meters_;
  std::map<std::string, HeldRows> held_;
  std::deque<StageType> bridge_types_;
  std::deque<JobView> job_views_;
};

}  // namespace tracemill::engine
