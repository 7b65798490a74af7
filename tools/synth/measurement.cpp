#include "tools/synth/measurement.hpp"

#include <algorithm>

namespace tracemill::synth {
namespace {

void add_overhang(const Job& job, int rank, Step& step) {
  for (Execution& execution : step.executions) {
    const Nanoseconds late =
        scaled(microsecond, job.options().overhang_us *
                                job.noise().fraction(Draw::overhang, rank, execution.serial));
    execution.device.end = std::min(execution.device.end + late, step.window.end);
    execution.exchange.end = std::min(execution.exchange.end + late, step.window.end);
  }
}

void add_drift(double drift, Step& step) {
  const auto on_device = [&](Nanoseconds& time) { time += scaled(time, drift); };
  const auto on_host = [&](Interval& interval) {
    for (Nanoseconds* time : {&interval.start, &interval.end}) {
      *time += scaled(*time, drift) / tick * tick;
    }
  };
  for (Interval* interval : {&step.marker, &step.fetch, &step.synchronize}) on_host(*interval);
  for (HostActivity& activity : step.activities) on_host(activity.time);
  on_device(step.window.start);
  on_device(step.window.end);
  for (Execution& execution : step.executions) {
    on_host(execution.prepare);
    on_host(execution.launch);
    for (Nanoseconds* time :
         {&execution.device.start, &execution.device.end, &execution.exchange.start,
          &execution.exchange.end, &execution.last_arrival}) {
      on_device(*time);
    }
  }
}

}  // namespace

Step as_measured(const Job& job, int rank, Step step) {
  if (job.options().overhang_us > 0) add_overhang(job, rank, step);
  if (const double drift = job.clock_drift(rank); drift > 0) add_drift(drift, step);
  return step;
}

}  // namespace tracemill::synth
