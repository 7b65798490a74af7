// What the host's and the device's halves of a database's timeline share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include "stages/formats/appender.hpp"
#include "stages/tasks/layers.hpp"
#include "tracemill/ascend/events.hpp"

namespace tracemill::database {

/// Makes the metadata of layers and threads, each when it is first used.
class Introductions {
 public:
  explicit Introductions(SymbolPool& symbols) : symbols_(&symbols) {}

  void add(const tasks::ExportLayer& layer) {
    if (layers_.insert(layer.pid).second) layer.introduce(events_, *symbols_);
  }
  /// `name()` gives the thread's name.
  template <class Name>
  void add(const tasks::ExportLayer& layer, std::int64_t tid, Name name) {
    if (!threads_.emplace(layer.pid, tid).second) return;
    add(layer);
    layer.introduce_thread(tid, name(), events_, *symbols_);
  }

  /// The events since the last call.
  std::vector<Event> take() { return std::exchange(events_, {}); }

 private:
  SymbolPool* symbols_;
  absl::flat_hash_set<std::int64_t> layers_;
  absl::flat_hash_set<std::pair<std::int64_t, std::int64_t>> threads_;
  std::vector<Event> events_;
};

/// Collects a batch of slices and flows. For one thread.
class LayerEvents {
 public:
  LayerEvents(SpanStore& store, const Context& context)
      : batch_(store), intern_(context.symbols()), keeps_args_(context.spans_are_read()) {}

  // Each adds a member to the args of the next slice. Keys need no escapes.
  LayerEvents& arg(std::string_view key, std::int64_t value) {
    if (keeps_args_) begin_arg(key).integer(value);
    return *this;
  }
  LayerEvents& arg(std::string_view key, Symbol value) {
    if (keeps_args_ && !value.empty()) begin_arg(key).json_string(value.view());
    return *this;
  }

  void add_slice(const Event& slice);
  /// One end of a flow, at the start of `slice`.
  void add_flow(char end, const Event& slice, std::string_view name, std::string_view category,
                std::uint64_t id);
  /// One end of the flow from a CANN call to its tasks.
  void add_device_flow(char end, const Event& slice, std::int64_t connection);

  std::vector<Event> take() { return batch_.take(); }

 private:
  [[gnu::always_inline]] Appender& begin_arg(std::string_view key) {
    return args_.raw(args_.size() == 0 ? '{' : ',').raw('"').raw(key).raw("\":");
  }

  EventBatch batch_;
  Interner intern_;
  bool keeps_args_;
  std::string args_room_;
  Appender args_{args_room_};
};

}  // namespace tracemill::database
