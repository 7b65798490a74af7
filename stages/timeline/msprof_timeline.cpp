#include <set>

#include "stages/timeline/register.hpp"
#include "stages/timeline/stash.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::timeline {
namespace {

class MsprofTimeline {
 public:
  explicit MsprofTimeline(Context& context)
      : context_(context),
        is_shared_(info_of(context.capture()).shares_export),
        waiting_(context) {}

  void take(const Batch<Event>& events) {
    if (!is_shared_) return context_.emit(events);
    // The label that gives a layer to another device may be the very last event.
    for (const Event& event : events) {
      if (labels_another_device(event)) foreign_pids_.insert(event.pid);
    }
    waiting_.add(events);
  }

  Routine finish() {
    while (const std::optional<Batch<Event>> events = waiting_.take()) {
      emit_own(*events);
      co_yield Pause::until_room;
    }
  }

 private:
  bool labels_another_device(const Event& event) const {
    if (event.phase != phase::metadata || event.name != "process_labels") return false;
    constexpr std::string_view prefix = "NPU ";
    const std::string label = event.metadata_value();
    if (!label.starts_with(prefix)) return false;
    const std::optional<std::int64_t> device = parse_integer(label.substr(prefix.size()));
    return device && *device != context_.capture().device;
  }

  void emit_own(const Batch<Event>& events) const {
    std::vector<Event> own;
    std::ranges::copy_if(events, std::back_inserter(own),
                         [this](const Event& event) { return !foreign_pids_.contains(event.pid); });
    context_.emit(std::move(own));
  }

  Context& context_;
  bool is_shared_;
  std::set<std::int64_t> foreign_pids_;
  EventStash waiting_;
};

}  // namespace

void register_msprof_timeline(Registry& registry) {
  registry
      .add<MsprofTimeline>("msprof_timeline", Scope::capture,
                           "Makes msprof's layers of the timeline. Where several devices share an "
                           "export, it leaves out the layers of the other devices.")
      .input("events", &MsprofTimeline::take, "the events as read")
      .ignoring_spans()
      .output<Event>("the capture's own events, unchanged");
}

}  // namespace tracemill::timeline
