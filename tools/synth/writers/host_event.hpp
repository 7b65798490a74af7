#pragma once

#include <limits>
#include <string>
#include <string_view>

#include "tools/synth/writers/capture.hpp"

namespace tracemill::synth {

// How MindSpore builds an event's name from its record.
enum class Naming { indexed, graph_data, stage, stack, flow_start };

// A kind of host event. Indexes are into MindSpore 2.7's tables.
struct HostCategory {
  Naming naming;
  std::string_view module;
  std::string_view event;
  int module_index = 0;
  int event_index = 0;
  int stage_index = 0;
};

constexpr std::uint64_t no_flow = std::numeric_limits<std::uint64_t>::max();

struct HostEvent {
  HostCategory category;
  std::string_view name;
  int thread;
  Interval time;
  std::uint64_t flow = no_flow;
  std::string_view custom_info;

  std::string full_name() const;
  // Its record in the layout of the capture's MindSpore version.
  std::string encode(const Capture& capture, int step) const;
};

// The event in which the host hands an operation to the device.
HostEvent launch_event(const Capture& capture, const Execution& execution);

}  // namespace tracemill::synth
