#include <algorithm>

#include "stages/tables/register.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/csv_reader.hpp"
#include "tracemill/stage.hpp"

namespace tracemill {
namespace {

class StepTimeColumns {
 public:
  explicit StepTimeColumns(const CsvTable& table) : table_(table) {}

  static CsvSpec spec() {
    return {.columns = {{.name = "Step", .alias = "Step ID", .required = true},
                        {.name = "Computing", .required = true},
                        {.name = not_overlapped, .required = true},
                        {.name = "Free", .required = true}}};
  }

  StepTime operator()(CsvRows& row, Interner& /*intern*/) const {
    // The frameworks leave the step empty in a capture that has no step markers.
    StepTime time{.step = row.integer(step_).value_or(0),
                  .computing = row.duration(computing_).value_or(0),
                  .not_overlapped = row.duration(not_overlapped_).value_or(0),
                  .overlapped = row.duration(overlapped_).value_or(0),
                  .free = row.duration(free_).value_or(0),
                  .stage = row.duration(stage_).value_or(0),
                  .bubble = row.duration(bubble_).value_or(0),
                  .preparing = row.duration(preparing_)};
    time.communication =
        row.duration(communication_).value_or(time.not_overlapped + time.overlapped);
    time.not_overlapped_excluding_receive =
        row.duration(excluding_receive_)
            .value_or(std::max<Nanoseconds>(time.not_overlapped - time.bubble, 0));
    return time;
  }

 private:
  static constexpr std::string_view not_overlapped = "Communication(Not Overlapped)";

  const CsvTable& table_;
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
    CsvTable table(context_, context_.capture().files_of(role::step_trace_time),
                   StepTimeColumns::spec());
    std::vector<StepTime> times;
    Routine reading = table.read_into(times, StepTimeColumns(table));
    co_yield reading;
    // MindSpore writes step 10 before step 9.
    std::ranges::stable_sort(times, {}, &StepTime::step);
    context_.emit(std::move(times));
  }

 private:
  Context& context_;
};

}  // namespace

void register_step_trace_time_reader(Registry& registry) {
  registry
      .add<StepTraceTimeReader>("step_trace_time_reader", Scope::capture,
                                "Reads an analysed capture's step_trace_time.csv.")
      .output<StepTime>("the steps by rising number; an empty Step cell is step 0");
}

}  // namespace tracemill
