// Finding the innermost host call at a time, and following a task back through its queue.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "tracemill/context.hpp"

namespace tracemill::timeline {

/// Spans that may nest or overlap. A search takes logarithmic time however deep they go.
class SpanNest {
 public:
  static constexpr std::uint32_t none = UINT32_MAX;

  /// Spans must come by start.
  void add(Nanoseconds start, Nanoseconds end, std::uint32_t number);
  /// The number of the last span that holds all of this one, ends included, or `none`.
  std::uint32_t holder(Nanoseconds start, Nanoseconds end) const;

 private:
  struct Node {
    Nanoseconds end;
    std::uint32_t number;
    std::uint32_t outer;  // the last earlier node that ends no sooner
    std::uint32_t leap;   // a node further along that chain
    std::uint32_t depth;
  };

  std::uint32_t last_reaching(std::uint32_t from, Nanoseconds end) const;

  std::vector<Nanoseconds> starts_;  // apart, for quicker searches
  std::vector<Node> nodes_;
};

struct Call {
  Nanoseconds start = 0;
  Nanoseconds end = 0;
  std::int64_t thread = 0;
  Symbol name;
  std::uint64_t tag = 0;  // the caller's own
};

class CallTree {
 public:
  void add(const Call& call) { calls_.push_back(call); }
  /// Call this after the last `add`, and before anything below.
  void index(const Context& context);

  /// By start, the longer first; so a parent comes before its children.
  std::span<const Call> calls() const { return calls_; }
  std::size_t place_of(const Call& call) const { return &call - calls_.data(); }

  /// The last call on the thread that holds these times, ends included, or null.
  const Call* holding(std::int64_t thread, Nanoseconds start, Nanoseconds end) const;
  const Call* at(std::int64_t thread, Nanoseconds time) const {
    return holding(thread, time, time);
  }
  /// The last earlier call on its thread that holds it. The autograd engine's threads work for
  /// whoever waits for them, so their outermost calls belong to such a call on any thread.
  const Call* parent_of(const Call& call) const { return numbered(parents_[place_of(call)]); }

 private:
  const Call* numbered(std::uint32_t number) const {
    return number == SpanNest::none ? nullptr : &calls_[number];
  }

  std::vector<Call> calls_;
  std::vector<std::uint32_t> parents_;
  absl::flat_hash_map<std::int64_t, SpanNest> threads_;
};

/// Operators, and the queue through which another thread does their work.
class QueuedCalls {
 public:
  void add_operator(const Call& call) { operators_.add(call); }
  // The `tag` of these two is the task's id.
  void add_enqueue(const Call& call) { enqueues_[call.tag] = {call.thread, call.start}; }
  void add_dequeue(const Call& call) { dequeues_.add(call); }

  void index(const Context& context) {
    operators_.index(context);
    dequeues_.index(context);
  }

  const CallTree& operators() const { return operators_; }
  const CallTree& dequeues() const { return dequeues_; }
  /// The operator in which the dequeued task was enqueued, or null.
  const Call* sender_of(const Call& dequeue) const;

 private:
  struct Moment {
    std::int64_t thread = 0;
    Nanoseconds time = 0;
  };

  CallTree operators_;
  CallTree dequeues_;
  absl::flat_hash_map<std::uint64_t, Moment> enqueues_;
};

}  // namespace tracemill::timeline
