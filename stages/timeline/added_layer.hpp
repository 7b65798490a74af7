// The layers that are added to msprof's.
#pragma once

#include <vector>

#include <absl/container/flat_hash_set.h>

#include "tracemill/ascend/timeline.hpp"

namespace tracemill::timeline {

struct LayerStyle {
  std::string_view name;
  std::int64_t pid;  // unless the export uses it; see the assembler
  std::int64_t sort_index;
  std::string_view label;
};

constexpr LayerStyle framework_layer{"MindSpore", 1, 1, "CPU"};
constexpr LayerStyle cpu_operator_layer{"CPU OP", 2, 2, "CPU"};
constexpr LayerStyle scope_layer{"Scope Layer", 3, 12, ""};

struct FlowStyle {
  std::string_view name;
  std::string_view category;
};

constexpr FlowStyle flow_to_self{"mindspore_to_self", "async_mindspore"};
constexpr FlowStyle flow_to_npu{"mindspore_to_npu", "async_npu"};
constexpr FlowStyle flow_to_mstx{"mindspore_to_mstx", "MsTx"};

/// The object {key: text}.
Symbol text_args(std::string_view key, std::string_view text, SymbolPool& symbols);

/// Collects a layer's events, putting metadata before the first of the layer and of each thread.
class AddedLayer {
 public:
  AddedLayer(const LayerStyle& style, SymbolPool& symbols) : style_(style), symbols_(&symbols) {}

  /// Sets the event's pid.
  void add(const Event& event) {
    if (threads_.insert(event.tid).second) introduce(event.tid);
    add_undeclared(event);
  }
  /// For an event that may never be shown, and so must not bring its thread into being.
  void add_undeclared(const Event& event) { events_.emplace_back(event).pid = style_.pid; }

  /// Makes room for so many events, and some metadata.
  void reserve(std::size_t count);
  std::size_t size() const { return events_.size(); }
  /// The events since the last call.
  std::vector<Event> take() { return std::exchange(events_, {}); }

 private:
  void introduce(std::int64_t tid);
  void add_metadata(std::string_view name, std::int64_t tid, Symbol args);

  LayerStyle style_;
  SymbolPool* symbols_;
  absl::flat_hash_set<std::int64_t> threads_;
  std::vector<Event> events_;
};

}  // namespace tracemill::timeline
