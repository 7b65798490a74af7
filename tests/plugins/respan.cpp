// Stages that make events without source text.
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

struct OwnLayer {
  explicit OwnLayer(Context& context) {
    const std::int64_t pid = context.options().integer("pid");
    Interner intern(context.symbols());
    context.emit(std::vector<Event>{{.start = 1, .duration = 1, .pid = pid, .name = intern("mine")},
                                    {.pid = pid,
                                     .name = intern("process_name"),
                                     .extra_args = intern(R"({"name":"Mine"})"),
                                     .phase = phase::metadata}});
  }
};

void register_respan(Registry& registry) {
  registry.add<OwnLayer>("own_layer", Scope::capture, "Makes a layer of one slice.")
      .option({.name = "pid", .kind = OptionKind::integer, .help = "The pid that it wants."})
      .output<Event>("the layer");
  registry.add<Respan>("respan", Scope::capture, "Takes events' source text away.")
      .input("events", &Respan::take, "any events")
      .option({.name = "args",
               .help = "What becomes of the args in that text.",
               .choices = {"interned", "stored", "dropped"}})
      .output<Event>("the same events");
}

}  // namespace

TRACEMILL_PLUGIN(register_respan)
