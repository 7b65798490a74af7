// The layers that are added to msprof's.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include "stages/timeline/framework.hpp"
#include "tracemill/ascend/timeline.hpp"

namespace tracemill::timeline {

constexpr LayerStyle cpu_operator_layer{"CPU OP", 2, 2, "CPU"};
constexpr LayerStyle scope_layer{"Scope Layer", 3, 12, ""};

/// The object {key: text}.
Symbol text_args(std::string_view key, std::string_view text, SymbolPool& symbols);

struct ThreadStyle {
  std::int64_t pid;
  std::int64_t tid;
  std::string name;
  std::int64_t sort_index;
};

// Each appends the metadata events.

void describe_layer(const LayerStyle& layer, SymbolPool& symbols, std::vector<Event>& out);
void describe_thread(const ThreadStyle& thread, SymbolPool& symbols, std::vector<Event>& out);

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

  LayerStyle style_;
  SymbolPool* symbols_;
  absl::flat_hash_set<std::int64_t> threads_;
  std::vector<Event> events_;
};

/// Tells the added layers from the export's, and moves each whose pid the export uses to the lowest
/// free one above theirs. The export is the first producer of anything but the built-in layers.
class LayerPids {
 public:
  explicit LayerPids(const Capture& capture);

  /// Names the stage that the following events come from.
  void set_producer(const std::string& stage);
  /// Returns whether the event is of an added layer.
  bool observe(const Event& event) {
    if (event.phase == phase::metadata || event.pid != latest_pid_) {
      latest_is_added_ = observe_anew(event);
      latest_pid_ = event.pid;
    }
    return latest_is_added_;
  }
  /// Whether the event starts a flow that the framework's layer leaves to the assembler.
  bool starts_host_flow(const Event& event) const {
    return event.phase == phase::flow_start && !is_whole_ && !event.category.empty() &&
           event.category == framework_->to_self.category;
  }

  /// Returns whether any layer moves.
  bool settle();
  std::int64_t given_for(std::int64_t wanted) const;
  /// The pid that the framework's layer came with.
  std::int64_t host_pid() const { return host_pid_; }

 private:
  bool observe_anew(const Event& event);
  bool is_built_in(std::int64_t pid, std::string_view name) const;
  bool opens_built_in_layer(const Event& event) const;

  const Framework* framework_;
  bool is_whole_;  // the capture's own timeline has such layers
  std::int64_t host_pid_ = framework_->layer.pid;
  std::string producer_;
  std::optional<std::int64_t> latest_pid_;
  bool latest_is_added_ = false;
  bool has_export_ = false;
  bool from_export_ = false;
  std::optional<std::int64_t> built_in_pid_;  // while such a layer's events follow one another

  Layers export_names_;
  Layers added_names_;
  absl::flat_hash_set<std::int64_t> taken_;
  std::optional<std::int64_t> last_taken_;
  std::map<std::int64_t, std::int64_t> given_;
};

}  // namespace tracemill::timeline
