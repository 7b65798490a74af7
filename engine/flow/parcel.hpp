// A batch on its way from a producer to its consumers.
#pragma once

#include <atomic>
#include <mutex>

#include "engine/flow/workspace.hpp"

namespace tracemill::engine {

/// The batches of one capture that wait for their input's turn: in memory up to a limit, and beyond
/// it on disk. Thread-safe.
class Backlog {
 public:
  Backlog(Workspace& workspace, std::uint64_t memory_limit)
      : file_(&workspace.create_scratch("waiting batches")), memory_limit_(memory_limit) {}

  /// Returns where the bytes were written, or nothing if they may stay in memory.
  std::optional<std::uint64_t> admit(std::string_view bytes);
  void release(std::size_t size) { in_memory_ -= size; }
  const Source& file() const { return *file_; }

 private:
  Scratch* file_;
  std::uint64_t memory_limit_;
  std::atomic<std::uint64_t> in_memory_ = 0;
};

/// What all consumers of one batch share. Each holds the records themselves, so that they are freed
/// as soon as the last has used or parked them. Thread-safe.
class Parcel {
 public:
  Parcel(const Rows& rows, std::size_t consumers, Backlog& backlog);
  ~Parcel();

  /// A consumer has processed or parked it. True for the last, who returns the producer's credit.
  bool acknowledge() { return --unacknowledged_ == 0; }

  /// Counts it in the backlog, and empties `rows` if they had to go to disk.
  void park(Rows& rows);
  /// The rows that `park` emptied.
  Rows reload() const;

 private:
  const RecordType* type_;
  std::size_t size_;
  bool can_spill_;
  Backlog* backlog_;
  std::atomic<std::size_t> unacknowledged_;

  std::mutex mutex_;
  bool parked_ = false;
  std::optional<std::uint64_t> spilled_at_;
};

}  // namespace tracemill::engine
