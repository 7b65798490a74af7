// The ids and metadata of timeline layers, as msprof makes them.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "tracemill/ascend/timeline.hpp"

namespace tracemill::tasks {

/// The device of the host's layers.
constexpr int host_device = 31;

struct ExportLayer {
  std::string_view name;
  std::int64_t sort_index = 0;
  int device = host_device;
  std::int64_t pid = 0;

  /// `process` is the profiled one's id.
  static ExportLayer of(std::string_view name, std::int64_t sort_index, int device,
                        std::uint32_t process);

  /// Appends its name, label and sort index.
  void introduce(std::vector<Event>& events, SymbolPool& symbols) const;
  /// Appends a thread's name, and its tid as its sort index.
  void introduce_thread(std::int64_t tid, std::string_view thread, std::vector<Event>& events,
                        SymbolPool& symbols) const;
};

}  // namespace tracemill::tasks
