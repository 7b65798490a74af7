#include "stages/timeline/added_layers.hpp"

#include "tracemill/ascend/capture.hpp"
#include "tracemill/json_writer.hpp"

namespace tracemill::timeline {
namespace {

Symbol sort_args(std::int64_t index, SymbolPool& symbols) {
  std::string args;
  JsonWriter(args).begin_object().key("sort_index").integer(index).end_object();
  return symbols.intern(args);
}

Event metadata_event(std::int64_t pid, std::int64_t tid, Symbol name, Symbol args) {
  return {.pid = pid, .tid = tid, .name = name, .extra_args = args, .phase = phase::metadata};
}

}  // namespace

Symbol text_args(std::string_view key, std::string_view text, SymbolPool& symbols) {
  std::string args;
  JsonWriter(args).begin_object().key(key).text(text).end_object();
  return symbols.intern(args);
}

void describe_layer(const LayerStyle& layer, SymbolPool& symbols, std::vector<Event>& out) {
  const auto add = [&](std::string_view name, Symbol args) {
    out.push_back(metadata_event(layer.pid, 0, symbols.intern(name), args));
  };
  add("process_name", text_args("name", layer.name, symbols));
  add("process_sort_index", sort_args(layer.sort_index, symbols));
  if (!layer.label.empty()) add("process_labels", text_args("labels", layer.label, symbols));
}

void describe_thread(const ThreadStyle& thread, SymbolPool& symbols, std::vector<Event>& out) {
  const auto add = [&](std::string_view name, Symbol args) {
    out.push_back(metadata_event(thread.pid, thread.tid, symbols.intern(name), args));
  };
  add("thread_name", text_args("name", thread.name, symbols));
  add("thread_sort_index", sort_args(thread.sort_index, symbols));
}

void AddedLayer::reserve(std::size_t count) {
  constexpr std::size_t room_for_metadata = 256;
  events_.reserve(count + room_for_metadata);
}

void AddedLayer::introduce(std::int64_t tid) {
  if (threads_.size() == 1) describe_layer(style_, *symbols_, events_);
  describe_thread({style_.pid, tid, "Thread " + std::to_string(tid), tid}, *symbols_, events_);
}

LayerPids::LayerPids(const Capture& capture)
    : framework_(&framework_of(capture)), is_whole_(supplies(capture, Supply::whole_timeline)) {}

void LayerPids::set_producer(const std::string& stage) {
  if (stage == producer_) return;
  producer_ = stage;
  latest_pid_.reset();
  from_export_ = false;  // producers come one after another
  built_in_pid_.reset();
}

bool LayerPids::is_built_in(std::int64_t pid, std::string_view name) const {
  return !is_whole_ &&
         std::ranges::any_of(std::array{framework_->layer, cpu_operator_layer, scope_layer},
                             [&](const LayerStyle& style) {
                               return (style.pid == pid || style.pid == pid_of_process) &&
                                      style.name == name;
                             });
}

bool LayerPids::opens_built_in_layer(const Event& event) const {
  if (event.phase != phase::metadata) return starts_host_flow(event);
  return event.name == "process_name" && is_built_in(event.pid, event.metadata_value());
}

bool LayerPids::observe_anew(const Event& event) {
  if (event.pid != built_in_pid_) {
    built_in_pid_ = opens_built_in_layer(event) ? std::optional(event.pid) : std::nullopt;
  }
  if (!built_in_pid_ && !std::exchange(has_export_, true)) from_export_ = true;
  if (built_in_pid_ || !from_export_) {
    added_names_.learn(event);
    if (event.phase == phase::metadata && event.name == "process_name") {
      given_.emplace(event.pid, event.pid);
      if (built_in_pid_ && host_pid_ == pid_of_process) host_pid_ = event.pid;
    }
    return true;
  }
  export_names_.learn(event);
  if (event.pid != last_taken_) taken_.insert(last_taken_.emplace(event.pid));
  return false;
}

bool LayerPids::settle() {
  std::int64_t next = scope_layer.pid + 1;
  bool moves = false;
  for (auto& [wanted, given] : given_) {
    // A later producer may also just bring more of one of the export's layers.
    const std::string_view name = added_names_.name(wanted);
    const std::string_view theirs = export_names_.name(wanted);
    const bool is_own = is_built_in(wanted, name) || (added_names_.kind(wanted) == Layer::other &&
                                                      !theirs.empty() && theirs != name);
    if (!is_own || !taken_.contains(wanted)) continue;
    while (taken_.contains(next) || given_.contains(next)) ++next;
    given = next++;
    moves = true;
  }
  return moves;
}

std::int64_t LayerPids::given_for(std::int64_t wanted) const {
  const auto found = given_.find(wanted);
  return found == given_.end() ? wanted : found->second;
}

}  // namespace tracemill::timeline
