
#include <algorithm>
#include <mutex>

#include <absl/container/flat_hash_map.h>
#include <malloc.h>

#include "engine/base/meter.hpp"

namespace tracemill::engine {
namespace {

constexpr std::size_t smallest_tracked = 256;

std::atomic<bool> tracking = false;
std::mutex mutex;
absl::flat_hash_map<void*, Meter*> owners;
/// The map allocates too.
thread_local bool in_tracker = false;

template <class Change>
void update(void* block, Change change) {
  if (!tracking.load(std::memory_order_relaxed) || in_tracker) return;
  const std::size_t size = malloc_usable_size(block);
  if (size < smallest_tracked) return;
  const std::lock_guard lock(mutex);
  in_tracker = true;
  if (tracking) change(size);
  in_tracker = false;
}

}  // namespace

HeapTracking::HeapTracking() {
  tracking = true;
}

HeapTracking::~HeapTracking() {
  const std::lock_guard lock(mutex);
  tracking = false;
  owners.clear();
}

void HeapTracking::allocated(void* block) noexcept {
  update(block, [block](std::size_t size) {
    Meter* meter = Meter::current();
    if (meter == nullptr) return;
    owners[block] = meter;
    meter->peak_heap_bytes = std::max(meter->peak_heap_bytes.load(), meter->heap_bytes += size);
  });
}

void HeapTracking::freeing(void* block) noexcept {
  update(block, [block](std::size_t size) {
    if (const auto owner = owners.extract(block)) owner.mapped()->heap_bytes -= size;
  });
}

}  // namespace tracemill::engine
