#include "stages/timeline/launch_finder.hpp"

#include "stages/timeline/call_tree.hpp"
#include "stages/timeline/host_spans.hpp"

namespace tracemill::timeline {
namespace {

class NamedEventFinder final : public LaunchFinder {
 public:
  explicit NamedEventFinder(const Framework& framework) : framework_(framework) {}

  void add(const Batch<Event>& events) override {
    for (const Event& event : events) {
      if (event.phase == phase::slice && framework_.is_launch(event.name.view())) spans_.add(event);
    }
  }
  bool empty() const override { return spans_.empty(); }
  void index(const Context& context) override { spans_.index(context); }

  std::optional<Launcher> find(std::int64_t thread, Nanoseconds time) const override {
    const HostSpans::Entry* const launch = spans_.find(thread, time);
    if (launch == nullptr) return std::nullopt;
    return Launcher{launch->name, launch->start, thread};
  }

 private:
  const Framework& framework_;
  HostSpans spans_;
};

class QueuedOperatorFinder final : public LaunchFinder {
 public:
  explicit QueuedOperatorFinder(const Framework& framework) : framework_(framework) {}

  void add(const Batch<Event>& events) override {
    for (const Event& event : events) {
      if (event.phase != phase::slice) continue;
      const Call call{event.start, event.end(), event.tid, event.name, event.flow_id};
      if (framework_.is_operator(event)) {
        calls_.add_operator(call);
      } else if (event.category == framework_.enqueue_category) {
        calls_.add_enqueue(call);
      } else if (event.category == framework_.dequeue_category) {
        calls_.add_dequeue(call);
      }
    }
  }
  bool empty() const override { return calls_.operators().calls().empty(); }
  void index(const Context& context) override { calls_.index(context); }

  std::optional<Launcher> find(std::int64_t thread, Nanoseconds time) const override {
    const Call* const dequeue = calls_.dequeues().at(thread, time);
    const Call* const launch =
        dequeue != nullptr ? calls_.sender_of(*dequeue) : calls_.operators().at(thread, time);
    if (launch == nullptr) return std::nullopt;
    return Launcher{launch->name, launch->start, launch->thread};
  }

 private:
  const Framework& framework_;
  QueuedCalls calls_;
};

}  // namespace

std::unique_ptr<LaunchFinder> LaunchFinder::of(const Framework& framework) {
  if (framework.launch_rule == LaunchRule::queued_operator) {
    return std::make_unique<QueuedOperatorFinder>(framework);
  }
  return std::make_unique<NamedEventFinder>(framework);
}

}  // namespace tracemill::timeline
