#include <algorithm>
#include <cstdlib>
#include <map>

#include <fmt/core.h>

#include "stages/tables/register.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/tables.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/stage.hpp"

namespace tracemill {
namespace {

constexpr ProblemKind other_devices{"step_times_of_other_devices", Severity::note};
constexpr ProblemKind step_unnumbered{"step_time_unnumbered", Severity::damage};

struct StepRow {
  StepTime time;
  bool is_numbered = false;
  std::optional<std::int64_t> device;
};

class StepTimeColumns {
 public:
  explicit StepTimeColumns(const CsvTable& table) : table_(table) {}

  static std::vector<CsvColumn> known() {
    return {{.name = "Step", .alias = "Step ID", .required = true},
            {.name = "Computing", .required = true},
            {.name = not_overlapped, .required = true},
            {.name = "Free", .required = true}};
  }

  StepRow operator()(CsvRows& row, Interner& /*intern*/) const {
    const std::optional<std::int64_t> step = row.integer(step_);
    StepTime time{.step = step.value_or(0),
                  .computing = row.needed(&CsvRows::duration, computing_),
                  .not_overlapped = row.needed(&CsvRows::duration, not_overlapped_),
                  .overlapped = row.needed(&CsvRows::gap, overlapped_),
                  .free = row.needed(&CsvRows::duration, free_),
                  .stage = row.needed(&CsvRows::gap, stage_),
                  .bubble = row.needed(&CsvRows::duration, bubble_),
                  .preparing = row.gap(preparing_)};
    if (std::abs(time.overlapped) > max_csv_duration)
      row.reject(overlapped_, "is beyond the limit of 30 days");
    time.communication =
        row.duration(communication_).value_or(time.not_overlapped + time.overlapped);
    time.not_overlapped_excluding_receive =
        row.gap(excluding_receive_)
            .value_or(std::max<Nanoseconds>(time.not_overlapped - time.bubble, 0));
    return {time, step.has_value(), row.integer(device_)};
  }

 private:
  static constexpr std::string_view not_overlapped = "Communication(Not Overlapped)";

  const CsvTable& table_;
  std::size_t device_ = table_.column(device_id_column);
  std::size_t step_ = table_.column("Step");
  std::size_t computing_ = table_.column("Computing");
  std::size_t not_overlapped_ = table_.column(not_overlapped);
  std::size_t overlapped_ = table_.column("Overlapped");
  std::size_t communication_ = table_.column("Communication");
  std::size_t free_ = table_.column("Free");
  std::size_t stage_ = table_.column("Stage");
  std::size_t bubble_ = table_.column("Bubble");
  std::size_t excluding_receive_ =
      table_.column("Communication(Not Overlapped and Exclude Receive)");
  std::size_t preparing_ = table_.column("Preparing");
};

class StepTraceTimeReader {
 public:
  explicit StepTraceTimeReader(Context& context) : context_(context) {}

  Routine finish() {
    const Capture& capture = context_.capture();
    const std::vector<const InputFile*> files = capture.files_of(role::step_trace_time);
    CsvTable table(context_, files, export_spec(capture, StepTimeColumns::known()));
    Routine reading = table.read_into(rows_, StepTimeColumns(table));
    co_yield reading;
    if (rows_.empty()) co_return;
    keep_busiest_device(files.front()->name);
    drop_unnumbered(files.front()->name);
    std::vector<StepTime> times;
    times.reserve(rows_.size());
    for (const StepRow& row : rows_) times.push_back(row.time);
    // MindSpore writes step 10 before step 9.
    std::ranges::stable_sort(times, {}, &StepTime::step);
    context_.emit(std::move(times));
  }

 private:
  /// torch_npu writes rows for every device that the process touched, however briefly. Neither the
  /// order of the rows nor the capture's other tables tell which is the rank's own.
  void keep_busiest_device(const std::string& file) {
    std::map<std::int64_t, Nanoseconds> busy;
    for (const StepRow& row : rows_) {
      if (row.device) busy[*row.device] += row.time.computing + row.time.not_overlapped;
    }
    if (busy.size() < 2) return;
    const std::int64_t own =
        std::ranges::max_element(busy, {}, &decltype(busy)::value_type::second)->first;
    std::erase_if(rows_, [&](const StepRow& row) { return row.device.value_or(own) != own; });
    context_.report(other_devices, {file},
                    fmt::format("has rows for {} devices; used those of the busiest, device {}",
                                busy.size(), own));
  }

  /// The frameworks leave the step empty in a capture without markers, and only there is it step 0.
  void drop_unnumbered(const std::string& file) {
    if (std::ranges::none_of(rows_, &StepRow::is_numbered)) return;
    const std::size_t count =
        std::erase_if(rows_, [](const StepRow& row) { return !row.is_numbered; });
    if (count == 0) return;
    context_.report(step_unnumbered, {file},
                    "'Step' is empty among numbered steps; skipped the row", count);
  }

  Context& context_;
  std::vector<StepRow> rows_;
};

}  // namespace

void register_step_trace_time_reader(Registry& registry) {
  registry
      .add<StepTraceTimeReader>("step_trace_time_reader", Scope::capture,
                                "Reads an analysed capture's step_trace_time.csv.")
      .output<StepTime>("the steps by rising number; without numbers, the one step 0");
}

}  // namespace tracemill
