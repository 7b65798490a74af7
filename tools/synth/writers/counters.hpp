#pragma once

#include "tools/synth/writers/trace_file.hpp"

// The hardware counters that fill much of a real timeline. Their values mean nothing.
namespace tracemill::synth {

void write_counters(TraceFile& trace, const Capture& capture, const Step& step);
void name_counter_layers(TraceFile& trace);

}  // namespace tracemill::synth
