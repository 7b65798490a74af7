// Lets `run --stats` see allocations. Sanitizers need to replace these functions themselves.

#include <cstdlib>
#include <new>

#include "engine/base/meter.hpp"

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

void* operator new(std::size_t size) {
  void* block = std::malloc(size == 0 ? 1 : size);
  if (block == nullptr) throw std::bad_alloc();
  tracemill::engine::HeapTracking::allocated(block);
  return block;
}

void operator delete(void* block) noexcept {
  tracemill::engine::HeapTracking::freeing(block);
  std::free(block);
}

void operator delete(void* block, std::size_t /*size*/) noexcept {
  operator delete(block);
}

#endif
