#include "engine/system/pager.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <ctime>
#include <fstream>
#include <map>
#include <utility>

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine/files/file.hpp"
#include "tracemill/paged.hpp"

namespace tracemill {
namespace {

/// Anything smaller is not worth a file.
constexpr std::size_t smallest_paged = std::size_t{64} << 10;
/// What the job phase needs besides its tables: the program, and batches on their way.
constexpr std::uint64_t unpaged_bytes = std::uint64_t{96} << 20;

/// There is one for the process, as there is one heap.
struct PagedMemory {
  std::atomic<engine::Pager*> pager = nullptr;
  std::atomic<std::uint64_t> on_heap = 0;
  std::mutex mutex;
  std::map<void*, std::size_t> mapped;
};

PagedMemory& paged_memory() {
  static auto* const memory = new PagedMemory;  // never destroyed, since a static may hold a table
  return *memory;
}

std::uint64_t resident_bytes() {
  std::uint64_t all_pages = 0;
  std::uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

/// Time spent running, not waiting for a core.
std::chrono::nanoseconds thread_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

/// Their contents stay in the files, and a page comes back when it is next used.
void give_back_mapped_pages() {
  PagedMemory& memory = paged_memory();
  const std::lock_guard lock(memory.mutex);
  for (const auto& [block, size] : memory.mapped) madvise(block, size, MADV_DONTNEED);
}

}  // namespace

void* allocate_paged(std::size_t size) {
  if (size < smallest_paged) return operator new(size);
  PagedMemory& memory = paged_memory();
  engine::Pager* const pager = memory.pager;
  if (void* const block = pager != nullptr ? pager->map_if_needed(size, memory.on_heap) : nullptr) {
    const std::lock_guard lock(memory.mutex);
    memory.mapped.emplace(block, size);
    return block;
  }
  void* const block = operator new(size);
  memory.on_heap += size;
  return block;
}

void free_paged(void* block, std::size_t size) noexcept {
  if (size >= smallest_paged) {
    PagedMemory& memory = paged_memory();
    if (std::unique_lock lock(memory.mutex); memory.mapped.erase(block) > 0) {
      lock.unlock();
      munmap(block, size);
      return;
    }
    memory.on_heap -= size;
  }
  operator delete(block);
}

namespace engine {

Pager::Pager(std::uint64_t budget, std::function<std::string()> new_path)
    : budget_(budget), new_path_(std::move(new_path)) {
  paged_memory().pager = this;
}

Pager::~Pager() {
  paged_memory().pager = nullptr;
}

void* Pager::map_if_needed(std::size_t size, std::uint64_t already_on_heap) {
  // The rest of the budget is for the parts of the mapped tables that are in use.
  const std::uint64_t heap_limit = (budget_ - std::min(budget_, unpaged_bytes)) / 3;
  if (already_on_heap + size <= heap_limit) return nullptr;
  std::call_once(watching_, [this] {
    watcher_ = std::jthread([this](const std::stop_token& stop) { keep_within_budget(stop); });
  });
  // A new table starts a pass over the others, which brings pages in faster than the watcher looks.
  if (resident_bytes() > budget_ / 2) give_back_mapped_pages();
  const std::string path = new_path_();
  File file(path, File::Mode::replace, "the tables that exceed --memory to " + path);
  remove_quietly(path);
  void* const block = file.map(size);
  // Otherwise one touch can bring in megabytes, which is faster than they can be given back.
  if (block != nullptr) madvise(block, size, MADV_RANDOM);
  return block;
}

void Pager::keep_within_budget(const std::stop_token& stop) const {
  constexpr std::chrono::milliseconds between_looks(1);
  const std::uint64_t high_water = budget_ / 5 * 3;
  malloc_trim(0);
  while (!stop.stop_requested()) {
    const auto start = thread_time();
    if (resident_bytes() > high_water) give_back_mapped_pages();
    // If more is in use than fits, it is better to exceed the budget than to do nothing but page.
    std::this_thread::sleep_for(between_looks + (thread_time() - start) / 2);
  }
}

}  // namespace engine
}  // namespace tracemill
