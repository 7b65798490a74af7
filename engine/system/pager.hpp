#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

namespace tracemill::engine {

/// While it exists, paged memory is held to a budget. The memory itself may outlive it.
/// A process has one at a time.
class Pager {
 public:
  /// `new_path` names a scratch file that does not exist yet, and is called from any thread.
  Pager(std::uint64_t budget, std::function<std::string()> new_path);
  Pager(const Pager&) = delete;
  Pager& operator=(const Pager&) = delete;
  ~Pager();

  /// Null if a block of this size is to go on the heap.
  void* map_if_needed(std::size_t size, std::uint64_t already_on_heap);

 private:
  void keep_within_budget(const std::stop_token& stop) const;

  std::uint64_t budget_;
  std::function<std::string()> new_path_;
  std::once_flag watching_;
  std::jthread watcher_;
};

}  // namespace tracemill::engine
