#include "stages/timeline/register.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/csv_writer.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::timeline {
namespace {

class StepTraceTimeWriter {
 public:
  explicit StepTraceTimeWriter(Context& context)
      : table_(context, CsvOutput::Folder::capture,
               std::string(results_folder) + "/step_trace_time.csv",
               "Step,Computing,Communication(Not Overlapped),Overlapped,Communication,Free,Stage,"
               "Bubble,Communication(Not Overlapped and Exclude Receive),Preparing") {}

  void take(const Batch<StepTime>& times) {
    std::string rows;
    CsvWriter csv(rows);
    for (const StepTime& time : times) {
      csv.integer(time.step);
      for (const Nanoseconds cell :
           {time.computing, time.not_overlapped, time.overlapped, time.communication, time.free,
            time.stage, time.bubble, time.not_overlapped_excluding_receive,
            time.preparing.value_or(0)}) {
        csv.microseconds(cell);
      }
      csv.end_row();
    }
    table_.write(rows);
  }

 private:
  CsvOutput table_;
};

}  // namespace

void register_step_trace_time_writer(Registry& registry) {
  registry
      .add<StepTraceTimeWriter>("step_trace_time_writer", Scope::capture,
                                "Writes step_trace_time.csv. An analysed capture keeps its own.")
      .input("times", &StepTraceTimeWriter::take, "the breakdown of each step")
      .only_if(lacks<Supply::results>);
}

}  // namespace tracemill::timeline
