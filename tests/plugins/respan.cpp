// Passes events on as a stage that knows no source text would make them.
#include "tracemill/ascend/events.hpp"
#include "tracemill/plugin.hpp"

namespace {

using namespace tracemill;

class Respan {
 public:
  explicit Respan(Context& context) : context_(context), store_(context, "args") {}

  void take(const Batch<Event>& events) {
    const std::string& args = context_.options().text("args");
    SpanReader read;
    Interner intern(context_.symbols());
    EventBatch batch(store_);
    for (const Event& event : events) {
      Event bare = without_source(event, read, intern);
      if (args == "interned") {
        batch.add(bare);
      } else if (args == "stored") {
        const Symbol own = std::exchange(bare.extra_args, {});
        batch.add(bare, own.view());
      } else {
        bare.extra_args = event.extra_args;
        batch.add(bare);
      }
    }
    context_.emit(batch.take());
  }

 private:
  Context& context_;
  SpanStore store_;
};

void register_respan(Registry& registry) {
  registry.add<Respan>("respan", Scope::capture, "Takes events' source text away.")
      .input("events", &Respan::take, "any events")
      .option({.name = "args",
               .help = "What becomes of the args in that text.",
               .choices = {"interned", "stored", "dropped"}})
      .output<Event>("the same events");
}

}  // namespace

TRACEMILL_PLUGIN(register_respan)
