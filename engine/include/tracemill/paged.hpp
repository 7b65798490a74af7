// Memory for tables that grow with the whole job and are read in any order, so that a Spool will
// not do. They lie on the heap while the budget allows, and beyond that in mapped scratch files, of
// which only the parts in use stay in memory. Code that uses them cannot tell the difference.
#pragma once

#include <cstddef>
#include <vector>

namespace tracemill {

/// Aligned as by `new`. Outside the job phase it is always on the heap. Throws if the disk is full.
/// Thread-safe.
void* allocate_paged(std::size_t size);
void free_paged(void* block, std::size_t size) noexcept;

template <class T>
struct PagedAllocator {
  using value_type = T;

  PagedAllocator() = default;
  template <class Other>
  explicit PagedAllocator(const PagedAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_paged(count * sizeof(T))); }
  void deallocate(T* block, std::size_t count) noexcept { free_paged(block, count * sizeof(T)); }

  bool operator==(const PagedAllocator&) const = default;
};

template <class T>
using PagedVector = std::vector<T, PagedAllocator<T>>;

}  // namespace tracemill
