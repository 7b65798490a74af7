// Books heap blocks to the stage that allocated them, for as long as they live.
#pragma once

#include <cstddef>

namespace tracemill::engine {

/// Tracking is on while one of these lives, which the meters must outlast. It sees only what the
/// program's operator new reports, and ignores blocks under 256 bytes, to stay cheap.
class HeapTracking {
 public:
  HeapTracking();
  HeapTracking(const HeapTracking&) = delete;
  HeapTracking& operator=(const HeapTracking&) = delete;
  ~HeapTracking();

  // `block` is from malloc.
  static void allocated(void* block) noexcept;
  static void freeing(void* block) noexcept;
};

}  // namespace tracemill::engine
