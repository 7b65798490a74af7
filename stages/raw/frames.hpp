// A host's other records do not say which call made them. Their threads and times do.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "stages/raw/records.hpp"

namespace tracemill::raw {

/// Where and when the host made a record.
struct Stamp {
  Tick tick = 0;
  std::uint32_t thread = 0;

  bool operator==(const Stamp&) const = default;
};

/// The calls that may hold records. A call holds those after its begin, up to its end.
class Frames {
 public:
  /// `calls` are in their own order, and must outlive this.
  explicit Frames(std::span<const Call> calls);

  // Each is null if no call of the level holds the record.

  const Call* innermost(std::uint16_t level, Stamp stamp) const;
  const Call* outermost(std::uint16_t level, Stamp stamp) const;

 private:
  struct Frame {
    const Call* call;
    Tick begin;
    Tick latest_end;       // of this frame and those before it
    std::ptrdiff_t outer;  // the nearest earlier frame that ends later, or -1
  };

  std::span<const Frame> begun_before(std::uint16_t level, Stamp stamp) const;

  absl::flat_hash_map<std::pair<std::uint16_t, std::uint32_t>, std::vector<Frame>> lanes_;
};

}  // namespace tracemill::raw
