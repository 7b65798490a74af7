#include "stages/tasks/layers.hpp"

#include <string>

#include <fmt/core.h>

#include "stages/timeline/added_layers.hpp"

namespace tracemill::tasks {
namespace {

Event metadata_event(std::int64_t pid, std::int64_t tid, Symbol name, Symbol args) {
  return {.pid = pid, .tid = tid, .name = name, .extra_args = args, .phase = phase::metadata};
}

Symbol sort_index_args(std::int64_t index, SymbolPool& symbols) {
  return symbols.intern(fmt::format(R"({{"sort_index":{}}})", index));
}

}  // namespace

ExportLayer ExportLayer::of(std::string_view name, std::int64_t sort_index, int device,
                            std::uint32_t process) {
  constexpr std::uint32_t slots = 32;
  const std::uint32_t pid = (process * slots + static_cast<std::uint32_t>(sort_index)) * slots +
                            static_cast<std::uint32_t>(device);
  return {name, sort_index, device, pid};
}

void ExportLayer::introduce(std::vector<Event>& events, SymbolPool& symbols) const {
  const std::string label = device == host_device ? "CPU" : fmt::format("NPU {}", device);
  events.push_back(metadata_event(pid, 0, symbols.intern("process_name"),
                                  timeline::text_args("name", name, symbols)));
  events.push_back(metadata_event(pid, 0, symbols.intern("process_labels"),
                                  timeline::text_args("labels", label, symbols)));
  events.push_back(metadata_event(pid, 0, symbols.intern("process_sort_index"),
                                  sort_index_args(sort_index, symbols)));
}

void ExportLayer::introduce_thread(std::int64_t tid, std::string_view thread,
                                   std::vector<Event>& events, SymbolPool& symbols) const {
  events.push_back(metadata_event(pid, tid, symbols.intern("thread_name"),
                                  timeline::text_args("name", thread, symbols)));
  events.push_back(
      metadata_event(pid, tid, symbols.intern("thread_sort_index"), sort_index_args(tid, symbols)));
}

}  // namespace tracemill::tasks
