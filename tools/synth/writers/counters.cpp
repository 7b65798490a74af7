#include "tools/synth/writers/counters.hpp"

namespace tracemill::synth {
namespace {

// In launches.
constexpr int accelerator_period = 4;
constexpr int quality_period = 3;
constexpr int memory_period = 64;

void write_memory_counters(TraceFile& trace, Nanoseconds time, int value) {
  // A seventh has as many digits as the profiler's own quotients.
  const double rate = value * 1000 / 7.0;
  trace.counter(TraceLayer::hbm, "HBM 0/Read", time, R"-("Read(MB/s)": {})-", rate);
  trace.counter(TraceLayer::hbm, "HBM 0/Write", time, R"-("Write(MB/s)": {})-", rate / 2);
  trace.counter(TraceLayer::llc, "LLC 0 Read/Throughput", time, R"-("Throughput(MB/s)": {:.3f})-",
                rate);
  trace.counter(TraceLayer::memory, "APP/HBM", time, R"("KB": {}.0)", value * mebibyte);
}

}  // namespace

void write_counters(TraceFile& trace, const Capture& capture, const Step& step) {
  trace.counter(TraceLayer::frequency, "AI Core Freq", step.window.start, R"("MHz": {})",
                scaled(capture.chip().megahertz, step.clock_share));
  for (const Execution& execution : step.executions) {
    const Nanoseconds time = execution.device.end;
    const int value = capture.decoration(execution.serial, 64);
    if (execution.serial % accelerator_period == 0) {
      for (const char* name : {"read_bandwidth", "write_band_width", "read_ost", "write_ost"}) {
        trace.counter(TraceLayer::accelerator_counters, name, time, R"("value": {}, "acc_id": 0)",
                      value);
      }
    }
    if (execution.serial % quality_period == 0) {
      trace.counter(TraceLayer::quality_of_service, "QoS OTHERS", time, R"("value": {})", value);
    }
    if (execution.serial % memory_period == 0) write_memory_counters(trace, time, value);
  }
}

void name_counter_layers(TraceFile& trace) {
  trace.name_layer(TraceLayer::frequency, "AI Core Freq", "NPU");
  trace.name_layer(TraceLayer::hbm, "HBM", "NPU");
  trace.name_layer(TraceLayer::llc, "LLC", "NPU");
  trace.name_layer(TraceLayer::memory, "NPU MEM", "NPU");
  trace.name_layer(TraceLayer::accelerator_counters, "Acc PMU", "NPU");
  trace.name_layer(TraceLayer::quality_of_service, "QoS", "NPU");
}

}  // namespace tracemill::synth
