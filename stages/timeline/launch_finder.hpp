#pragma once

#include <memory>
#include <optional>

#include "stages/timeline/framework.hpp"
#include "tracemill/context.hpp"

namespace tracemill::timeline {

/// The host event that a launch is credited to.
struct Launcher {
  Symbol name;
  Nanoseconds start = 0;
  std::int64_t thread = 0;
};

/// A framework's LaunchRule.
class LaunchFinder {
 public:
  static std::unique_ptr<LaunchFinder> of(const Framework& framework);
  virtual ~LaunchFinder() = default;

  /// Takes any host events.
  virtual void add(const Batch<Event>& events) = 0;
  /// Whether none so far could be a launch.
  virtual bool empty() const = 0;
  /// Call this after the last `add`, and before any `find`.
  virtual void index(const Context& context) = 0;
  /// For a call to CANN on that thread at that time.
  virtual std::optional<Launcher> find(std::int64_t thread, Nanoseconds time) const = 0;
};

}  // namespace tracemill::timeline
