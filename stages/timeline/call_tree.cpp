#include "stages/timeline/call_tree.hpp"

#include <algorithm>

namespace tracemill::timeline {

void SpanNest::add(Nanoseconds start, Nanoseconds end, std::uint32_t number) {
  const auto place = static_cast<std::uint32_t>(nodes_.size());
  Node node{end, number, place == 0 ? none : last_reaching(place - 1, end), place, 0};
  if (node.outer != none) {
    // Skew-binary jump pointers (Myers, 1983): two equal leaps in a row merge into one.
    const Node& outer = nodes_[node.outer];
    const Node& next = nodes_[outer.leap];
    node.depth = outer.depth + 1;
    const bool merges = outer.depth - next.depth == next.depth - nodes_[next.leap].depth;
    node.leap = merges ? next.leap : node.outer;
  }
  starts_.push_back(start);
  nodes_.push_back(node);
}

std::uint32_t SpanNest::last_reaching(std::uint32_t from, Nanoseconds end) const {
  while (from != none && nodes_[from].end < end) {
    const Node& node = nodes_[from];
    from = node.leap != from && nodes_[node.leap].end < end ? node.leap : node.outer;
  }
  return from;
}

std::uint32_t SpanNest::holder(Nanoseconds start, Nanoseconds end) const {
  const bool is_latest = starts_.empty() || starts_.back() <= start;
  const auto started =
      (is_latest ? starts_.end() : std::ranges::upper_bound(starts_, start)) - starts_.begin();
  if (started == 0) return none;
  const std::uint32_t found = last_reaching(static_cast<std::uint32_t>(started - 1), end);
  return found == none ? none : nodes_[found].number;
}

void CallTree::index(const Context& context) {
  context.sort(calls_, [](const Call& a, const Call& b) {
    return a.start != b.start ? a.start < b.start : a.end > b.end;
  });
  const auto is_autograd = [](const Call& call) {
    return call.name.view().starts_with("autograd::engine::");
  };
  const bool has_autograd = std::ranges::any_of(calls_, is_autograd);
  SpanNest everywhere;
  parents_.reserve(calls_.size());
  for (const Call& call : calls_) {
    const auto number = static_cast<std::uint32_t>(parents_.size());
    SpanNest& thread = threads_[call.thread];
    std::uint32_t parent = thread.holder(call.start, call.end);
    if (parent == SpanNest::none && is_autograd(call)) {
      parent = everywhere.holder(call.start, call.end);
    }
    parents_.push_back(parent);
    thread.add(call.start, call.end, number);
    if (has_autograd) everywhere.add(call.start, call.end, number);
  }
}

const Call* CallTree::holding(std::int64_t thread, Nanoseconds start, Nanoseconds end) const {
  const auto found = threads_.find(thread);
  return found == threads_.end() ? nullptr : numbered(found->second.holder(start, end));
}

const Call* QueuedCalls::sender_of(const Call& dequeue) const {
  const auto found = enqueues_.find(dequeue.tag);
  return found == enqueues_.end() ? nullptr
                                  : operators_.at(found->second.thread, found->second.time);
}

}  // namespace tracemill::timeline
