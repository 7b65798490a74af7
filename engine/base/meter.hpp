// What each stage costs, for `run --stats`.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace tracemill::engine {

/// One stage's totals over all captures.
struct Meter {
  std::atomic<std::int64_t> busy_ns = 0;
  std::atomic<std::uint64_t> bytes_read = 0;
  std::atomic<std::uint64_t> bytes_written = 0;
  std::atomic<std::uint64_t> records_emitted = 0;
  std::atomic<std::uint64_t> heap_bytes = 0;
  std::atomic<std::uint64_t> peak_heap_bytes = 0;

  /// The meter of the stage that this thread is working for, if any.
  static Meter* current() noexcept;
  static void count_read(std::size_t bytes);
  static void count_written(std::size_t bytes);
};

/// Books this thread's work to a meter while it lives. They nest.
class Metering {
 public:
  explicit Metering(Meter& meter);
  Metering(const Metering&) = delete;
  Metering& operator=(const Metering&) = delete;
  ~Metering();

 private:
  Meter* outer_;
};

/// Books heap blocks to the stage that allocated them, while one of these lives, which the meters
/// must outlast. It sees only what the program's operator new reports, and ignores blocks under 256
/// bytes, to stay cheap.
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
