#include <absl/container/flat_hash_map.h>

#include "stages/formats/gzip_file.hpp"
#include "stages/formats/trace_text.hpp"
#include "stages/timeline/framework.hpp"
#include "stages/timeline/register.hpp"
#include "stages/timeline/stash.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::timeline {
namespace {

/// Makes times and ids small enough for writers that hold them in doubles or in 32 bits.
class Shrinker {
 public:
  void observe(const Event& event) {
    if (event.phase != phase::metadata) origin_ = std::min(origin_, event.start);
  }

  /// Call this once every event has been observed.
  std::vector<Event> shrink(const Batch<Event>& originals) {
    constexpr std::int64_t max_tid = std::numeric_limits<std::int32_t>::max();
    std::vector<Event> events(originals.begin(), originals.end());
    for (Event& event : events) {
      if (event.phase != phase::metadata) event.start -= origin_;
      event.pid = number(pids_, event.pid);
      if (event.tid < 0 || event.tid > max_tid) event.tid = max_tid - number(tids_, event.tid);
      if (event.is_flow()) {
        event.flow_id = number(flows_, {number(categories_, event.category.view()), event.flow_id});
      }
    }
    return events;
  }

 private:
  template <class Id>
  using Numbers = absl::flat_hash_map<Id, std::int64_t>;

  /// From 1, in the order of first appearance.
  template <class Id>
  static std::int64_t number(Numbers<Id>& numbers, const std::type_identity_t<Id>& id) {
    return numbers.try_emplace(id, numbers.size() + 1).first->second;
  }

  Nanoseconds origin_ = std::numeric_limits<Nanoseconds>::max();
  Numbers<std::int64_t> pids_;
  Numbers<std::int64_t> tids_;
  Numbers<std::string_view> categories_;
  Numbers<std::pair<std::int64_t, std::uint64_t>> flows_;
};

class TraceWriter {
 public:
  explicit TraceWriter(Context& context)
      : context_(context), relative_(context.options().flag("relative")), waiting_(context) {}

  void take(const Batch<Event>& events) {
    if (!relative_) return defer_writing(events);
    for (const Event& event : events) shrinker_.observe(event);
    waiting_.add(events);
  }

  Routine finish() {
    while (const std::optional<Batch<Event>> events = waiting_.take()) {
      defer_writing(shrinker_.shrink(*events));
      co_yield Pause::until_room;
    }
    co_yield Pause::until_settled;
    if (file_ == nullptr) co_return;
    write("\n]\n");
    if (gzip_) gzip_->finish();
  }

 private:
  void defer_writing(const Batch<Event>& events) {
    using enum trace::Spelling;
    const bool quotes_durations = framework_of(context_.capture()).files.quotes_durations;
    const trace::Spelling spelling = relative_          ? numeric
                                     : quotes_durations ? original
                                                        : plain_durations;
    context_.defer(
        [events, spelling] { return trace::format_events(events, spelling); },
        [this](const std::string& text) {
          const bool is_first = file_ == nullptr;
          if (is_first) open();
          write(std::string_view(text).substr(is_first ? trace::event_separator.size() : 0));
        });
  }

  void open() {
    const bool compressed = context_.options().flag("gzip");
    file_ = &context_.create_file(context_.options().text("file") + (compressed ? ".gz" : ""));
    if (compressed) gzip_.emplace(context_, *file_);
    write("[\n");
  }

  void write(std::string_view text) { gzip_ ? gzip_->write(text) : file_->write(text); }

  Context& context_;
  bool relative_;
  Shrinker shrinker_;
  EventStash waiting_;
  OutputFile* file_ = nullptr;
  std::optional<GzipFile> gzip_;
};

}  // namespace

void register_trace_writer(Registry& registry) {
  registry
      .add<TraceWriter>(
          "trace_writer", Scope::capture,
          "Writes trace_view.json, a Chrome trace for MindStudio Insight. An analysed "
          "capture keeps the one that it has.")
      .input("events", &TraceWriter::take, "the timeline")
      .option({.name = "file",
               .fallback = std::string(results_folder) + "/trace_view.json",
               .help = "Where to write, in the capture's folder."})
      .option({.name = "relative",
               .kind = OptionKind::flag,
               .help = "Write times as numbers from the first event, and small numbers for pids "
                       "and flow ids, which Perfetto's JSON importer reads exactly."})
      .option({.name = "gzip",
               .kind = OptionKind::flag,
               .help = "Compress the file, and add .gz to its name."})
      .only_if(lacks<Supply::results>);
}

}  // namespace tracemill::timeline
