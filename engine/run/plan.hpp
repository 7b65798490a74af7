// A pipeline as the graph runs it, phase by phase.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <mutex>

#include "engine/flow/graph.hpp"
#include "engine/run/job_state.hpp"
#include "engine/run/run.hpp"
#include "engine/store/batch_codec.hpp"
#include "tracemill/spool.hpp"

namespace tracemill::engine {

// Bridges carry a wire from one phase into a later one. Each pair is an ordinary sink and an
// ordinary reader, so the graph needs no special case for them.

// From captures to the job: through a file for each capture, on fresh runs too, so that resumed
// and sharded runs take the very same path.

/// Lets the job's consumers share the batches that one of them still holds, such as the digests.
/// Thread-safe.
class DecodedBatches {
 public:
  /// By the file's path and the batch's offset there.
  using Key = std::pair<std::string, std::uint64_t>;

  Rows get(const Key& key, const std::function<Rows()>& decode);

 private:
  struct Entry {
    std::mutex decoding;
    std::optional<WeakRows> rows;
  };

  std::shared_ptr<Entry> entry_for(const Key& key);

  std::mutex mutex_;
  std::map<Key, std::shared_ptr<Entry>> batches_;
  std::size_t next_sweep_ = 0;
};

StageType store_type(const std::string& producer);
/// Emits the batches in rank order, and a capture's producer by producer. `type` is null for
/// tables.
StageType replay_type(const std::vector<std::string>& producers, const RecordType* type,
                      const JobState& job, DecodedBatches& decoded);

// From the job to a revisit, or to the job again: through a spool.

struct HeldRows {
  struct Part {
    const Capture* origin;
    SpooledBatch batch;
  };

  std::vector<Part> parts;
  bool complete = false;

  bool has_any_for(const Capture& capture) const;
};

StageType hold_type(HeldRows& held);
StageType recall_type(const HeldRows& held);

/// A pipeline's nodes, with a bridge on each wire that leaves its phase.
class Plan {
 public:
  Plan(const Pipeline& pipeline, JobState& job);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  std::span<const Node> nodes() const { return nodes_; }
  bool has_phase(Phase phase) const;
  Phase last_phase() const;

  /// Drops what one job's phases have held for each other.
  void end_job() {
    for (auto& [producer, held] : held_) held = {};
  }

  /// By node name.
  const std::map<std::string, Meter>& meters() const { return meters_; }

 private:
  std::size_t add(Node node);
  std::vector<Wire> wires_of(const PipelineStage& stage, const Pipeline& pipeline);
  Wire bridge(std::span<const PipelineStage* const> producers, std::size_t port, Phase phase);

  JobState* job_;
  std::vector<Node> nodes_;
  std::map<std::string, std::size_t> index_;  // by name
  std::map<std::string, Meter> meters_;
  std::map<std::string, HeldRows> held_;
  DecodedBatches decoded_;
  std::deque<StageType> bridge_types_;
  std::deque<JobView> job_views_;
};

/// Runs the job phase and any revisits, adding their problems and files to `job`.
void run_later_phases(Graph& graph, Phase last_phase, const Runtime& runtime,
                      const RunSettings& settings, JobState& job);

}  // namespace tracemill::engine
