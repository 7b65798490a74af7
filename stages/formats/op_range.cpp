#include "stages/formats/op_range.hpp"

#include <algorithm>
#include <span>

#include "tracemill/json_writer.hpp"
#include "tracemill/text.hpp"

namespace tracemill::op_range {
namespace {

// MindSpore's enumerations, misspellings included.
constexpr auto stages =
    std::to_array<std::string_view>({"Default", "Python", "Capture", "RunGraph", "RunGrad", "RunOp",
                                     "Asnumpy", "CompileGradGraph", "WaitPipeline", "SyncStream"});
constexpr auto modules =
    std::to_array<std::string_view>({"Default", "GraphExecutorPy", "RuntimeFramework",
                                     "PynativeFramework", "Kernel", "Python", "Capture", "Other"});
constexpr auto events = std::to_array<std::string_view>({"Default",
                                                         "KernelInfer",
                                                         "KernelResize",
                                                         "KernelInferAndResize",
                                                         "KernelLaunch",
                                                         "KernelLaunckCallback",
                                                         "KernelUpdate",
                                                         "KernelPrepareData",
                                                         "GraphLaunch",
                                                         "InputProcess",
                                                         "OutputProcess",
                                                         "WaitTaskFinish",
                                                         "PreLaunch",
                                                         "PostLaunch",
                                                         "SendOutput",
                                                         "MemoryAlloc",
                                                         "MemoryFree",
                                                         "CopyData",
                                                         "StreamSync",
                                                         "ProcessMultiStream",
                                                         "WaitKernelsInferFinish",
                                                         "WaitKernelsResizeFinish",
                                                         "WaitKernelsLaunchFinish",
                                                         "KernelInferInner",
                                                         "KernelInferDataSync",
                                                         "KernelResizeInner",
                                                         "KernelLaunchInner",
                                                         "BackendGraphRunInner",
                                                         "RunOp",
                                                         "PyNativeFrontendTask",
                                                         "PyNativeBackendTask",
                                                         "PyNativeDeviceTask",
                                                         "PyNativeLaunchTask",
                                                         "PyNativeBpropTask",
                                                         "Wait",
                                                         "PyNativeGilAcquire",
                                                         "PyNativeCast",
                                                         "PyNativeInfer",
                                                         "PyNativeOpCompile",
                                                         "PyNativeGradExpander",
                                                         "PyNativeGradUpdateSens",
                                                         "PyNativeGradClearTopCell",
                                                         "PyNativeGradClearAutoGradCell",
                                                         "PyBoostInferOutput",
                                                         "PyBoostInferByOpDef",
                                                         "PyBoostCreateOutputTensor",
                                                         "PyBoostDeviceTask",
                                                         "PyBoostMallocInput",
                                                         "PyBoostMallocOutput",
                                                         "PyBoostLaunchAclnn",
                                                         "PyBoostLaunchAtb",
                                                         "PyNativeNewGraph",
                                                         "PyNativeEndGraph",
                                                         "PythonObserved",
                                                         "CaptureRunGraph",
                                                         "CaptureProcess",
                                                         "CaptureCompile",
                                                         "CaptureGuard",
                                                         "AclnnHitCacheStage1",
                                                         "AclnnHitCacheStage2",
                                                         "AclnnMissCacheStage1",
                                                         "AclnnMissCacheStage2",
                                                         "AclnnUpdateAddress",
                                                         "AclnnRunOp",
                                                         "RunExpanderFunc",
                                                         "EmitOp",
                                                         "Execute",
                                                         "ReleaseResource",
                                                         "NativeFunc"});

constexpr std::size_t event_new_in_v27 = 50;

enum Field : std::size_t {
  whole_name = 3,
  input_types = 4,
  input_shapes = 5,
  call_stack = 6,
  module_hierarchy = 7,
  flops = 8,
  old_custom_info = 9,
  name = 13,
  full_name = 14,
  graph_module = 15,
  graph_event = 16,
  custom_info = 17,
};

std::string_view entry(std::span<const std::string_view> table, std::size_t index) {
  return table[index < table.size() ? index : 0];
}

Symbol joined(std::string_view module, std::string_view event, std::string_view name,
              Interner& intern) {
  thread_local std::string text;  // saves an allocation for each record
  return intern(text.assign(module).append("::").append(event).append("::").append(name));
}

Decoded decode_current(TlvRecord& record, Layout layout, Interner& intern) {
  Decoded decoded;
  HostRange& range = decoded.range;
  range.thread = record.take<std::int64_t>();
  range.flow_id = record.take<std::uint64_t>();
  record.take<std::uint64_t>();  // step
  decoded.start_tick = record.take<std::uint64_t>();
  decoded.end_tick = record.take<std::uint64_t>();
  record.take<std::int32_t>();  // process
  const std::size_t module = record.take<std::uint16_t>();
  std::size_t event = record.take<std::uint16_t>();
  const std::size_t stage = record.take<std::uint16_t>();
  record.take<std::int8_t>();  // level
  const bool is_graph_data = record.take<std::uint8_t>() != 0;
  const bool is_stage = record.take<std::uint8_t>() != 0;
  range.is_stack = record.take<std::uint8_t>() != 0;

  if (layout == Layout::v26 && event >= event_new_in_v27) ++event;
  if (range.is_stack) {
    range.name = intern(record.text(name));
  } else if (is_graph_data) {
    range.name =
        joined(record.text(graph_module), record.text(graph_event), record.text(name), intern);
  } else if (is_stage) {
    range.name = intern(entry(stages, stage));
  } else if (record.text(name) == "flow") {
    range.name = intern(record.text(full_name));
  } else {
    range.name =
        joined(entry(modules, module), entry(events, event), record.text(full_name), intern);
  }
  range.custom_info = intern(record.text(custom_info));
  return decoded;
}

std::string as_lines(std::string_view stack) {
  std::string lines;
  for (const char c : stack) lines += c == '|' ? std::string_view("\r\n") : std::string_view(&c, 1);
  return lines;
}

std::string v25_args(TlvRecord& record, std::int64_t sequence, std::uint64_t forward_thread) {
  std::string args;
  JsonWriter json(args);
  json.begin_object().key("Sequence number").integer(sequence);
  json.key("Fwd thread id").raw(std::to_string(forward_thread));
  const auto copy = [&](const char* key, Field field) {
    if (record.has(field)) json.key(key).text(record.text(field));
  };
  copy("Input type", input_types);
  copy("Input Dims", input_shapes);
  if (record.has(call_stack)) json.key("Call stack").text(as_lines(record.text(call_stack)));
  copy("Module Hierarchy", module_hierarchy);
  copy("flops", flops);
  if (record.has(old_custom_info)) {
    json.key("custom_info").begin_object();
    for (const auto& [key, value] : custom_entries(record.text(old_custom_info))) {
      json.key(key).text(value);
    }
    json.end_object();
  }
  json.end_object();
  return args;
}

Decoded decode_v25(TlvRecord& record, Interner& intern) {
  Decoded decoded;
  HostRange& range = decoded.range;
  decoded.start_tick = record.take<std::uint64_t>();
  decoded.end_tick = record.take<std::uint64_t>();
  const auto sequence = record.take<std::int64_t>();
  record.take<std::uint64_t>();  // process
  range.thread = record.take<std::int64_t>();
  record.take<std::uint64_t>();  // end thread
  const auto forward_thread = record.take<std::uint64_t>();
  range.flow_id = record.take<std::uint64_t>();

  range.name = intern(record.text(whole_name));
  range.custom_info = intern(record.text(old_custom_info));
  range.args = intern(v25_args(record, sequence, forward_thread));
  return decoded;
}

}  // namespace

Decoded decode(TlvRecord& record, Layout layout, Interner& intern) {
  return layout == Layout::v25 ? decode_v25(record, intern)
                               : decode_current(record, layout, intern);
}

std::vector<std::pair<std::string_view, std::string_view>> custom_entries(std::string_view info) {
  using Entry = std::pair<std::string_view, std::string_view>;
  std::vector<Entry> entries;
  std::map<std::string_view, std::size_t> places;
  for (const std::string_view part : split(info, ';')) {
    const std::size_t colon = part.find(':');
    if (colon == std::string_view::npos) continue;
    const auto [place, is_new] = places.emplace(part.substr(0, colon), entries.size());
    if (is_new) entries.emplace_back(place->first, "");
    entries[place->second].second = part.substr(colon + 1);
  }
  return entries;
}

}  // namespace tracemill::op_range
