#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "stages/timeline/stash.hpp"

namespace tracemill::timeline {

/// A thread of a layer.
struct Lane {
  std::int64_t pid = 0;
  std::int64_t tid = 0;
};

struct Slice {
  Nanoseconds start = 0;
  Nanoseconds duration = 0;
  Symbol name;
  std::uint32_t lane = 0;

  Nanoseconds end() const { return start + duration; }
};

/// Keeps a stream's slices, in a third of the room, until it is known which of them matter.
class SliceStore {
 public:
  /// The slices of a layer that `wanted` refuses are no longer kept once the layer has its name.
  SliceStore(const Context& context, bool (*wanted)(Layer))
      : context_(&context),
        wanted_(wanted),
        spool_(std::make_unique<Spool>(context, "waiting slices", 0)) {}

  /// Takes any event.
  void add(const Event& event);

  const Layers& layers() const { return layers_; }
  const std::vector<Lane>& lanes() const { return lanes_; }
  /// The index in `lanes`, to which the lane is added if it is new.
  std::uint32_t lane_of(const Event& event);

  /// Gives `visit` the slices, some at a time, in input order.
  void read(const std::function<void(std::span<const Slice>)>& visit) const;
  /// Ends the adding, and returns the slices of the chosen lanes by start, ties in input order.
  std::vector<Slice> take(const std::function<bool(std::uint32_t lane)>& chosen);

 private:
  bool is_wanted(std::int64_t pid) const;
  void start_chunk();
  void keep(const Event& slice, std::uint32_t lane);

  const Context* context_;
  bool (*wanted_)(Layer);
  Layers layers_;
  std::vector<Lane> lanes_;
  std::vector<bool> lane_is_wanted_;
  absl::flat_hash_map<std::pair<std::int64_t, std::int64_t>, std::uint32_t> lane_indexes_;
  std::array<std::uint32_t, 64> recent_lanes_{};  // by thread, since a layer's take turns
  std::vector<std::size_t> lane_sizes_;
  std::unique_ptr<Spool> spool_;  // until `take`
  // Chunks, in input order. Those that fit in memory are not copied into the spool and out again.
  std::vector<Spool::Extent> spooled_;
  std::vector<std::vector<Slice>> held_;
};

}  // namespace tracemill::timeline
