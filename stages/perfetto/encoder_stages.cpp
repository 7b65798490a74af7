#include <deque>

#include <fmt/core.h>

#include "stages/perfetto/encoder.hpp"
#include "stages/perfetto/register.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::perfetto {
namespace {

constexpr ProblemKind no_events{"perfetto_no_events", Severity::note};

class CaptureTrace {
 public:
  explicit CaptureTrace(Context& context)
      : context_(context),
        encoder_(context,
                 {.file = context.options().text("file"),
                  .rank = context.capture().rank,
                  .label = fmt::format("Rank {}", context.capture().rank),
                  .layers = context.options().list("layers")},
                 [this](const TraceChunk& chunk) { write(chunk); }) {}

  void take(const Batch<Event>& events) { encoder_.add(events); }

  Routine finish() {
    Routine encoding = encoder_.finish();
    co_yield encoding;
    if (file_ != nullptr) co_return;
    context_.report(
        no_events, {},
        fmt::format("{} is not written: {}", context_.options().text("file"),
                    has<Supply::events>(context_.capture()) ? "there is no event to show"
                                                            : "the capture has no timeline"));
  }

 private:
  void write(const TraceChunk& chunk) {
    if (file_ == nullptr) file_ = &context_.create_file(chunk.file);
    file_->write(chunk.bytes);
  }

  Context& context_;
  OutputFile* file_ = nullptr;
  TraceEncoder encoder_;
};

class PlannedTraces {
 public:
  explicit PlannedTraces(Context& context) : context_(context) {}

  void take_plans(const Batch<TracePlan>& plans) {
    for (const TracePlan& plan : plans) {
      encoders_.emplace_back(context_, plan, [this](TraceChunk chunk) {
        std::vector<TraceChunk> batch;
        batch.push_back(std::move(chunk));
        context_.emit(std::move(batch));
      });
    }
  }

  void take_events(const Batch<Event>& events) {
    for (TraceEncoder& encoder : encoders_) encoder.add(events);
  }

  Routine finish() {
    for (; !encoders_.empty(); encoders_.pop_front()) {
      Routine encoding = encoders_.front().finish();
      co_yield encoding;
    }
  }

 private:
  Context& context_;
  std::deque<TraceEncoder> encoders_;
};

}  // namespace

void register_encoders(Registry& registry) {
  registry
      .add<CaptureTrace>("perfetto", Scope::capture,
                         "Writes a capture's timeline in Perfetto's own format, on its own clock.")
      .input("events", &CaptureTrace::take, "the timeline")
      .option({.name = "file",
               .fallback = std::string(results_folder) + "/trace.pftrace",
               .help = "Where to write, in the capture's folder."})
      .option(layers_option());
  registry
      .add<PlannedTraces>("perfetto_encoder", Scope::capture,
                          "Revisits the captures that a plan names, and encodes their part of each "
                          "planned trace.")
      .input("plan", &PlannedTraces::take_plans, "from perfetto_plan or evidence_plan")
      .input("events", &PlannedTraces::take_events, "the timeline")
      .output<TraceChunk>("compressed packets, for perfetto_writer");
}

}  // namespace tracemill::perfetto
