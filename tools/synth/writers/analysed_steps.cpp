#include "tools/synth/overlap.hpp"
#include "tools/synth/writers/writers.hpp"

namespace tracemill::synth {
namespace {

class AnalysedStepWriter final : public Writer {
 public:
  explicit AnalysedStepWriter(const Capture& capture)
      : capture_(capture), file_(capture.analysed_path("step_trace_time.csv")) {
    file_.write(
        "Step,Computing,Communication(Not Overlapped),Overlapped,Communication,Free,Stage,Bubble,"
        "Communication(Not Overlapped and Exclude Receive),Preparing\n");
  }

  void write(const Step& step) override {
    const Overlap overlap(step);
    const Intervals& collectives = overlap.communication;
    const Nanoseconds communication = total_duration(collectives);
    const Nanoseconds exposed = total_duration(overlap.exposed);
    Nanoseconds bubble = 0;
    for (const Execution& execution : step.executions) {
      if (execution.group != nullptr && execution.operation->collective->point_to_point()) {
        bubble += execution.device.duration();
      }
    }
    const Nanoseconds stage =
        collectives.empty() ? 0 : collectives.back().end - collectives.front().start - bubble;
    const Nanoseconds preparing = step.executions.front().device.start - step.window.start;

    file_.print("{}", step.number);
    for (const Nanoseconds time :
         {total_duration(overlap.computing), exposed, communication - exposed, communication,
          total_duration(overlap.free), stage, bubble, exposed - bubble, preparing}) {
      file_.print(",{}", Microseconds{time});
    }
    file_.write("\n");
    fetching_ += step.fetch.duration();
  }

  void finish() override {
    file_.close();
    const int steps = capture_.options().steps;
    write_file(capture_.analysed_path("dataset.csv"),
               fmt::format("Operation,Stage,Occurrences,Avg. time (us),Custom Info\n"
                           "Iterator,GetNext,{},{:.2f},\n",
                           steps, static_cast<double>(fetching_) / steps / microsecond));
  }

 private:
  const Capture& capture_;
  OutputFile file_;
  Nanoseconds fetching_ = 0;
};

}  // namespace

std::unique_ptr<Writer> open_analysed_steps(const Capture& capture) {
  return std::make_unique<AnalysedStepWriter>(capture);
}

}  // namespace tracemill::synth
