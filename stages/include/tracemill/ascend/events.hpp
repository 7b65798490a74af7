// Making events without source text, and freeing events from theirs.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tracemill/ascend/timeline.hpp"
#include "tracemill/span_store.hpp"

namespace tracemill {

/// No event and no step lasts a week. Holding readers to that keeps sums from overflowing.
constexpr Nanoseconds longest_duration = 7 * 24 * 3600 * Nanoseconds{1'000'000'000};

/// A reader skips, as damage, an event of which this is false.
constexpr bool is_plausible_event(Nanoseconds start, Nanoseconds duration) {
  constexpr Nanoseconds latest = 4'000'000'000'000'000'000;  // in 2096
  return start > -latest && start < latest && duration > -longest_duration &&
         duration < longest_duration;
}

/// The Event::args_tail of a source that is just {"args":{...}}.
constexpr std::uint16_t only_args = 0xFFFF;

/// Collects a batch of events whose args are too varied to intern. For one thread.
///
///   EventBatch batch(store_);
///   batch.add({.start = start, .duration = duration, .name = name}, R"({"Task Id":7})");
///   context_.emit(batch.take());
class EventBatch {
 public:
  explicit EventBatch(SpanStore& store) : store_(&store) {}

  /// `args` is a JSON object, or empty. Args that repeat are better interned as `extra_args`.
  /// So are those of metadata, which stages read even if Context::spans_are_read is false.
  void add(const Event& event, std::string_view args = {});
  std::size_t size() const { return events_.size(); }
  /// The events since the last call.
  std::vector<Event> take();

 private:
  SpanStore* store_;
  SpanTexts texts_;
  std::string text_;
  std::vector<Event> events_;
};

/// The same event with no span: all its args are interned as `extra_args`.
Event without_source(Event event, SpanReader& read, Interner& intern);

}  // namespace tracemill
