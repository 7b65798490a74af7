#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "stages/raw/counters.hpp"
#include "stages/raw/file_names.hpp"
#include "stages/raw/join.hpp"
#include "stages/raw/register.hpp"
#include "stages/raw/series.hpp"

namespace tracemill::raw {
namespace {

constexpr ProblemKind names_lost{"raw_names_missing", Severity::damage};
constexpr ProblemKind details_absent{"raw_details_missing", Severity::note};

/// All of a capture that the runs are made from, in a compact form.
class JoinedCapture {
 public:
  JoinedCapture(const Context& context, std::vector<Call> calls)
      : symbols_(context.symbols()),
        settings_(read_settings(context.capture().files, context.capture().device)),
        calls_(std::move(calls)),
        names_(context, true),
        host_(context, names_, calls_, settings_.is_level0),
        has_wide_ids_(has_wide_ids(context)),
        device_runs_(read_device_runs(context, has_wide_ids_)),
        runs_(join_runs(context, settings_, device_runs_, host_)),
        operators_(find_operators(context, runs_, host_, names_, settings_.device_clock.begin)),
        counters_(context, settings_, has_wide_ids_, device_runs_, mix_blocks()) {
    std::erase_if(runs_, [this](const JoinedRun& run) {
      return run.time.end < settings_.device_clock.begin;
    });
    for (const Operator& op : operators_) {
      if (op.has_master) shown_operators_.push_back(&op.run);
    }
    std::ranges::stable_sort(shown_operators_, {}, &Run::start);
    context.observe_time(runs_.empty() ? settings_.host_clock.begin : runs_.front().time.start);
    report(context);
    note_absent_details(context);
  }

  std::size_t size() const { return runs_.size(); }

  /// The runs from `first` to before `last`, and the operators that start among them.
  std::vector<Run> runs(std::size_t first, std::size_t last) const {
    Interner intern(symbols_);
    auto op = operators_from(first);
    const auto last_op = operators_from(last);
    std::vector<Run> runs;
    runs.reserve(last - first + (last_op - op));
    for (const JoinedRun& run : std::span(runs_).subspan(first, last - first)) {
      for (; op != last_op && (*op)->start < run.time.start; ++op) runs.push_back(**op);
      runs.push_back(describe(run, intern));
    }
    for (; op != last_op; ++op) runs.push_back(**op);
    for (Run& run : runs) run.is_among_counted = !counters_.empty();
    return runs;
  }

 private:
  std::vector<const Run*>::const_iterator operators_from(std::size_t run) const {
    if (run == 0) return shown_operators_.begin();
    if (run == runs_.size()) return shown_operators_.end();
    return std::ranges::lower_bound(shown_operators_, runs_[run].time.start, {}, &Run::start);
  }

  std::vector<std::uint32_t> mix_blocks() const {
    std::vector<std::uint32_t> blocks(device_runs_.size());
    for (const JoinedRun& run : runs_) {
      if (run.host.is_kernel) blocks[run.index] = host_.facts_of(run.host).mix_blocks;
    }
    return blocks;
  }

  void report(const Context& context) const {
    const auto report_loss = [&](const Layout& dictionary) {
      context.report(names_lost, place_of(context.capture(), dictionary),
                     "is missing or empty, so tasks have numbers for names");
    };
    if (!names_.has_types() && !host_.tracks().empty()) report_loss(layout::types);
    const auto is_kernel = [](const JoinedRun& run) { return run.host.is_kernel; };
    if (!names_.has_texts() && std::ranges::any_of(runs_, is_kernel)) report_loss(layout::hashes);
    if (operators_.empty()) return;
    context.report(unconfirmed, {},
                   "communication was decoded from raw data, by rules that agree with the vendor's "
                   "exporter but that no real capture has confirmed; `tracemill verify` can");
  }

  /// A series that was lost with its .done files looks just like one that was never recorded.
  void note_absent_details(const Context& context) const {
    constexpr std::ptrdiff_t few = 16;  // some kernels have neither
    const auto is_described = [](const JoinedRun& run) {
      return run.host.is_kernel && !run.host.is_bare && !run.host.is_step;
    };
    if (settings_.is_level0 || std::ranges::count_if(runs_, is_described) <= few) return;
    const auto note = [&](const Layout& series, std::string_view what) {
      context.report(details_absent, place_of(context.capture(), series),
                     fmt::format("is missing or empty, so kernels have no {}", what));
    };
    const auto has_tensors = [&](const JoinedRun& run) {
      return is_described(run) && !host_.facts_of(run.host).inputs.types.empty();
    };
    if (std::ranges::none_of(runs_, has_tensors)) note(layout::tensors, "shapes");
    if (settings_.counts_pipes && counters_.empty()) note(layout::counters, "hardware counters");
  }

  Run describe(const JoinedRun& joined, Interner& intern) const {
    const DeviceRun& device = device_runs_[joined.index];
    const HostTask& host = joined.host;
    Run run{.start = joined.time.start,
            .duration = joined.time.length(),
            .host_type = host.track != nullptr ? host.track->type : intern("UNKNOWN"),
            .connection = host.caller != nullptr ? host.caller->connection : no_connection,
            .model = host.track != nullptr ? host.track->model : none,
            .context = device.context,
            .batch = device.batch,
            .stream = device.stream,
            .task = device.task,
            .has_subtasks = joined.has_subtasks};
    const bool is_vague = host.track == nullptr || run.host_type == "FFTS_PLUS";
    const bool is_copy = run.host_type == "MEMCPY_ASYNC";
    run.type = is_vague || is_copy ? intern(device.type_name()) : run.host_type;
    run.name = is_copy ? run.host_type : run.type;
    run.ends_flow =
        host.caller != nullptr && (host.is_kernel || is_copy || host.caller->handles_event());
    if (host.is_kernel) {
      const KernelFacts& kernel = run.kernel.emplace(host_.facts_of(host));
      run.name = kernel.name;
      if (!kernel.core.empty()) run.type = kernel.core;
      run.counters = counters_.of(joined.index, kernel);
    }
    if (joined.operator_number != none && host.step_info != nullptr && !settings_.is_level0) {
      Communicating step =
          operators_[joined.operator_number].run.communication.value_or(Communicating());
      step.step = *host.step_info;
      step.bandwidth = joined.bandwidth;
      step.is_master = joined.is_master();
      run.communication = step;
    }
    return run;
  }

  SymbolPool& symbols_;
  Settings settings_;
  std::vector<Call> calls_;
  Dictionaries names_;
  HostTasks host_;
  bool has_wide_ids_;
  std::vector<DeviceRun> device_runs_;
  std::vector<JoinedRun> runs_;
  std::vector<Operator> operators_;
  RunCounters counters_;
  std::vector<const Run*> shown_operators_;  // by start
};

class RunReader {
 public:
  explicit RunReader(Context& context) : context_(context) {}

  void take(const Batch<Call>& calls) { calls_.insert(calls_.end(), calls.begin(), calls.end()); }

  Routine finish() {
    joined_ = std::make_unique<const JoinedCapture>(context_, std::move(calls_));
    const std::size_t step = std::max<std::size_t>(context_.piece_size() / sizeof(Run), 1);
    for (std::size_t first = 0; first < joined_->size(); first += step) {
      defer(first, std::min(first + step, joined_->size()));
      co_yield Pause::until_room;
    }
    co_yield Pause::until_settled;
    joined_.reset();
  }

 private:
  void defer(std::size_t first, std::size_t last) const {
    context_.defer([this, first, last] { return joined_->runs(first, last); },
                   [this](std::vector<Run> runs) { context_.emit(std::move(runs)); });
  }

  Context& context_;
  std::vector<Call> calls_;
  std::unique_ptr<const JoinedCapture> joined_;
};

}  // namespace

void register_run_reader(Registry& registry) {
  registry
      .add<RunReader>("raw_run_reader", Scope::capture,
                      "Reads when a raw capture's device ran each task, and joins that to what "
                      "the host says of the task, and to its hardware counters.")
      .input("calls", &RunReader::take, "all of them, in their own order")
      .output<Run>("each run of a task or of a communication operator, by its start")
      .only_if(is_decoded);
}

}  // namespace tracemill::raw
