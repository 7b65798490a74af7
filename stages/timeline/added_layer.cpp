#include "stages/timeline/added_layer.hpp"

#include "tracemill/json_writer.hpp"

namespace tracemill::timeline {
namespace {

Symbol sort_args(std::int64_t index, SymbolPool& symbols) {
  std::string args;
  JsonWriter(args).begin_object().key("sort_index").integer(index).end_object();
  return symbols.intern(args);
}

}  // namespace

Symbol text_args(std::string_view key, std::string_view text, SymbolPool& symbols) {
  std::string args;
  JsonWriter(args).begin_object().key(key).text(text).end_object();
  return symbols.intern(args);
}

void AddedLayer::reserve(std::size_t count) {
  constexpr std::size_t room_for_metadata = 256;
  events_.reserve(count + room_for_metadata);
}

void AddedLayer::introduce(std::int64_t tid) {
  if (threads_.size() == 1) {
    add_metadata("process_name", 0, text_args("name", style_.name, *symbols_));
    add_metadata("process_sort_index", 0, sort_args(style_.sort_index, *symbols_));
    if (!style_.label.empty()) {
      add_metadata("process_labels", 0, text_args("labels", style_.label, *symbols_));
    }
  }
  add_metadata("thread_name", tid, text_args("name", "Thread " + std::to_string(tid), *symbols_));
  add_metadata("thread_sort_index", tid, sort_args(tid, *symbols_));
}

void AddedLayer::add_metadata(std::string_view name, std::int64_t tid, Symbol args) {
  add_undeclared(
      {.tid = tid, .name = symbols_->intern(name), .extra_args = args, .phase = phase::metadata});
}

}  // namespace tracemill::timeline
