// One trip of one capture, or of the job, through the graph in one phase.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "engine/flow/node.hpp"
#include "engine/flow/workspace.hpp"
#include "tracemill/spool.hpp"

namespace tracemill::engine {

class StageRun;
struct Pass;

/// What all consumers of one batch share. Each holds the records themselves, so that they are freed
/// as soon as the last has used or parked them. Thread-safe.
class Parcel {
 public:
  explicit Parcel(std::size_t consumers) : unacknowledged_(consumers) {}

  /// A consumer has processed or parked it. True for the last, who returns the producer's credit.
  bool acknowledge() { return --unacknowledged_ == 0; }

  /// Empties `rows`, which wait in the backlog, once for all consumers, until `reload`.
  void park(Rows& rows, BatchSpool& backlog);
  Rows reload() const { return parked_->load(); }

 private:
  std::atomic<std::size_t> unacknowledged_;
  std::mutex mutex_;
  std::optional<SpooledBatch> parked_;
};

/// What travels on the graph's edges. They keep no order, hence the numbers.
struct Message {
  enum class Kind { wake, batch, end, failure };

  std::shared_ptr<Pass> pass;
  Kind kind = Kind::wake;
  std::size_t producer = 0;
  std::uint64_t sequence = 0;  // of a batch; for the end, the number of batches
  Rows rows;
  std::shared_ptr<Parcel> parcel;
};

/// What a running stage needs of the graph.
class Scheduler {
 public:
  virtual ~Scheduler() = default;

  /// Sends along the edges that leave `message.producer`.
  virtual void broadcast(const Message& message) = 0;
  virtual void wake(const std::shared_ptr<Pass>& pass, std::size_t node) = 0;
  virtual void spawn(std::function<void()> work) = 0;
  /// Keeps the graph waiting for something outside it, until the returned function is called.
  virtual std::function<void()> await_outside() = 0;
  /// How many batches and pieces of work one stage may have under way.
  virtual std::size_t window() const = 0;
};

struct Pass : std::enable_shared_from_this<Pass> {
  Pass(Phase phase, std::shared_ptr<Workspace> workspace, std::uint64_t backlog_limit);
  ~Pass();

  Phase phase;
  std::shared_ptr<Workspace> workspace;
  BatchSpool backlog;                             // the batches that wait for their input's turn
  std::vector<std::unique_ptr<StageRun>> stages;  // by node; null if it takes no part
  std::atomic<std::size_t> unfinished = 0;
};

/// True also if the stage's `only_if` throws, so that it fails when it starts, like any stage.
bool applies(const StageType& type, const Capture* capture) noexcept;

/// Which nodes take part in a pass. `capture` is null for the job.
std::vector<bool> nodes_taking_part(std::span<const Node> nodes, Phase phase,
                                    const Capture* capture);

}  // namespace tracemill::engine
