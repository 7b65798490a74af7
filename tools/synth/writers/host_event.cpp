#include "tools/synth/writers/host_event.hpp"

#include "tools/synth/writers/tlv_record.hpp"

namespace tracemill::synth {
namespace {

constexpr HostCategory kernel_launch{Naming::indexed, "Kernel", "KernelLaunch", 4, 4};
constexpr HostCategory launch_task{Naming::indexed, "PynativeFramework", "PyNativeLaunchTask", 3,
                                   32};

constexpr int default_level = -1;
constexpr int event_added_in_2_7 = 50;

std::string encode_2_5(const HostEvent& event, const Capture& capture, int step) {
  enum Field { whole_name = 3, custom_info = 9 };
  constexpr int sequence_number = 0;
  constexpr bool is_async = false;
  TlvRecord record;
  record
      .put<std::int64_t>(capture.ticks(event.time.start), capture.ticks(event.time.end),
                         sequence_number, capture.process(), event.thread, event.thread,
                         event.thread, event.flow, step)
      .put<std::int8_t>(default_level, is_async)
      .field(whole_name, event.full_name());
  if (!event.custom_info.empty()) record.field(custom_info, event.custom_info);
  return record.bytes();
}

}  // namespace

std::string HostEvent::full_name() const {
  if (category.module.empty()) return std::string(name);
  return fmt::format("{}::{}::{}", category.module, category.event, name);
}

std::string HostEvent::encode(const Capture& capture, int step) const {
  const Version version = capture.options().version;
  if (version == Version::v2_5) return encode_2_5(*this, capture, step);

  enum Field { short_name = 13, long_name, graph_module, graph_event, custom };
  const bool shifted = version == Version::v2_6 && category.event_index > event_added_in_2_7;
  const bool is_graph_data = category.naming == Naming::graph_data;
  const bool is_stage = category.naming == Naming::stage;
  const bool is_stack = category.naming == Naming::stack;
  const std::string_view text = is_stage ? "" : name;
  TlvRecord record;
  record.put<std::uint64_t>(thread, flow, step, capture.ticks(time.start), capture.ticks(time.end))
      .put<std::int32_t>(capture.process())
      .put<std::uint16_t>(category.module_index, category.event_index - (shifted ? 1 : 0),
                          category.stage_index)
      .put<std::int8_t>(default_level, is_graph_data, is_stage, is_stack)
      .field(short_name, is_stack ? text : text.substr(text.rfind('/') + 1))
      .field(long_name, text);
  if (!custom_info.empty()) record.field(custom, custom_info);
  return record.field(graph_module, is_graph_data ? category.module : "")
      .field(graph_event, is_graph_data ? category.event : "")
      .bytes();
}

HostEvent launch_event(const Capture& capture, const Execution& execution) {
  HostEvent event{kernel_launch, execution.operation->host_name, capture.launch_thread(),
                  execution.launch};
  if (capture.options().eager) {
    event.category = launch_task;
    event.flow = execution.serial + 1;
  }
  return event;
}

}  // namespace tracemill::synth
