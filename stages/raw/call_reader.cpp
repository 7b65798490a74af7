#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "stages/raw/dictionaries.hpp"
#include "stages/raw/file_names.hpp"
#include "stages/raw/records.hpp"
#include "stages/raw/register.hpp"
#include "stages/raw/series.hpp"
#include "tracemill/ascend/events.hpp"
#include "tracemill/ascend/intervals.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::raw {
namespace {

constexpr ProblemKind half_call{"raw_unpaired_call", Severity::note};

/// A long call is recorded twice, when it begins and when it ends, with this for an end.
constexpr Tick half = std::numeric_limits<Tick>::max();

class CallReader {
 public:
  explicit CallReader(Context& context)
      : context_(context),
        clock_(read_settings(context.capture().files, context.capture().device).host_clock),
        names_(context, false) {}

  Routine finish() {
    note_other_series(context_);
    std::vector<Call> calls = read_calls();
    context_.sort(calls, [](const Call& a, const Call& b) {
      return std::tie(a.begin_tick, b.level) < std::tie(b.begin_tick, a.level);
    });
    std::int64_t connection = 0;
    for (Call& call : calls) call.connection = ++connection;
    mark_early(calls);

    const std::size_t step = std::max<std::size_t>(context_.piece_size() / 256, 1);
    for (std::size_t first = 0; first < calls.size(); first += step) {
      const auto batch = std::span(calls).subspan(first, std::min(step, calls.size() - first));
      context_.emit(std::vector(batch.begin(), batch.end()));
      co_yield Pause::until_room;
    }
  }

 private:
  std::optional<Call> decode(const Record& record) const {
    Call call{.begin_tick = record.u64(16),
              .end_tick = record.u64(24),
              .item = record.u64(32),
              .connection = record.u32(12),  // the request, until the calls are numbered
              .type = record.u32(4),
              .thread = record.u32(8),
              .level = record.u16(2)};
    if (call.begin_tick == 0) return std::nullopt;
    call.item_name = names_.text(call.item);
    call.type_name = names_.type(call.level, call.type);
    if (call.end_tick == half || place_in_time(call)) return call;
    record.report(bad_record, "skipped a call with an impossible begin or end");
    return std::nullopt;
  }

  bool place_in_time(Call& call) const {
    const std::optional<Nanoseconds> start = clock_.time_of(call.begin_tick);
    const std::optional<Nanoseconds> end = clock_.time_of(call.end_tick);
    if (!start || !end || call.end_tick < call.begin_tick) return false;
    call.start = *start;
    call.duration = *end - *start;
    return is_plausible_event(call.start, call.duration);
  }

  std::vector<Call> read_calls() const {
    using Identity =
        std::tuple<std::uint16_t, std::uint32_t, std::uint32_t, std::int64_t, std::uint64_t>;
    std::map<Identity, Tick> begun;
    std::vector<Call> calls;
    const auto take = [&](Call call) {
      if (call.end_tick != half) return calls.push_back(call);
      const auto [first, is_first] = begun.try_emplace(
          {call.level, call.type, call.thread, call.connection, call.item}, call.begin_tick);
      if (is_first) return;
      call.end_tick = std::exchange(call.begin_tick, first->second);
      begun.erase(first);
      if (place_in_time(call)) return calls.push_back(call);
      context_.report(bad_record, place_of(context_.capture(), layout::calls),
                      "skipped a call whose two halves have impossible times");
    };
    stream_series(
        context_, layout::calls, [this](const Record& record) { return decode(record); }, take);
    if (!begun.empty()) {
      context_.report(
          half_call, place_of(context_.capture(), layout::calls),
          fmt::format("left out {} with only a begin or an end", counted(begun.size(), "call")));
    }
    return calls;
  }

  /// A graph may be loaded long before profiling begins, and its calls still show.
  void mark_early(std::vector<Call>& calls) const {
    std::map<std::uint32_t, Tick> loading_until;  // by thread
    for (Call& call : calls) {
      if (call.start >= clock_.begin) break;
      Tick& until = loading_until[call.thread];
      if (call.type_name == "ModelLoad") until = std::max(until, call.end_tick);
      call.is_early = call.start + call.duration < clock_.begin && call.end_tick > until;
    }
  }

  Context& context_;
  Clock clock_;
  Dictionaries names_;
};

}  // namespace

void register_call_reader(Registry& registry) {
  registry
      .add<CallReader>("raw_call_reader", Scope::capture,
                       "Reads the calls of CANN's functions from a raw capture's host data.")
      .output<Call>("every call, by its begin")
      .only_if(is_decoded);
}

}  // namespace tracemill::raw
