// The records of a capture's timeline: its events, and the launches and steps found in them.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "tracemill/capture.hpp"
#include "tracemill/record.hpp"

namespace tracemill {

/// The values of Event::phase that have a meaning here. Others pass through.
namespace phase {
constexpr char slice = 'X';
constexpr char instant = 'i';
constexpr char counter = 'C';
constexpr char metadata = 'M';
constexpr char flow_start = 's';
constexpr char flow_step = 't';
constexpr char flow_end = 'f';
}  // namespace phase

constexpr std::uint64_t no_flow = std::numeric_limits<std::uint64_t>::max();

/// One event of a Chrome trace. Its fields are the truth: to change one, copy it and set them.
/// Writers notice, and keep whatever else its source text holds. See also events.hpp.
struct Event {
  Nanoseconds start = 0;
  Nanoseconds duration = 0;
  /// An id that is free text in the source becomes a negative hash of that text.
  std::int64_t pid = 0;
  std::int64_t tid = 0;
  Symbol name;
  Symbol category;
  /// Of a flow event, its id, hashed unless it is a 64-bit number. Of a host slice, the flow that
  /// it ends.
  std::uint64_t flow_id = no_flow;
  /// A JSON object, or empty. Its members are added to the source's args, or replace them.
  Symbol extra_args;
  /// A JSON object with its args and, if it was read from a trace, all its other keys. May be
  /// empty.
  Span source;
  char phase = phase::slice;

  // Set by the reader, for writers.

  /// How many bytes of `source` follow the last member of its args; 0 if unknown; or `only_args`.
  std::uint16_t args_tail = 0;
  /// What `fingerprint` was when the event was read.
  std::uint32_t seal = 0;

  Nanoseconds end() const { return start + duration; }
  bool is_flow() const {
    return phase == phase::flow_start || phase == phase::flow_step || phase == phase::flow_end;
  }

  /// A hash of the fields that `source` spells out.
  std::uint32_t fingerprint() const;

  /// All its args as a JSON object, "{}" if it has none. Reads the source file.
  std::string args() const;
  /// The same, much faster over many events.
  std::string args(SpanReader& read) const;
  /// What a metadata event says: the name, labels or sort index, as plain text.
  std::string metadata_value() const;

  static RecordType describe();
};

enum class Layer : std::uint8_t {
  other,
  framework,      // MindSpore, or torch_npu's Python
  cpu_operators,  // CPU OP
  scopes,         // Scope Layer
  mstx,           // python, python3
  cann,           // CANN
  hardware,       // Ascend Hardware
  communication,  // HCCL, Communication
  overlap,        // Overlap Analysis
};

/// Learns the names of layers and threads from metadata events. These may come after the events
/// that they describe, so ask only once the stream has ended.
class Layers {
 public:
  /// Takes any event; all but metadata cost one comparison.
  void learn(const Event& event) {
    if (event.phase == phase::metadata) learn_metadata(event);
  }

  /// Empty if unknown.
  std::string_view name(std::int64_t pid) const;
  std::string_view thread_name(std::int64_t pid, std::int64_t tid) const;
  Layer kind(std::int64_t pid) const;
  bool has(Layer kind) const;

 private:
  void learn_metadata(const Event& event);

  std::map<std::int64_t, std::string> names_;
  std::map<std::pair<std::int64_t, std::int64_t>, std::string> thread_names_;
};

/// A record of MindSpore's op_range file, on the timeline's clock.
struct HostRange {
  Symbol name;  // "flow" for the start of a flow
  Nanoseconds start = 0;
  Nanoseconds duration = 0;
  std::int64_t thread = 0;
  std::uint64_t flow_id = no_flow;
  Symbol custom_info;  // "key:value;key:value"
  Symbol args;         // a JSON object, in the 2.5 layout; otherwise empty
  bool is_stack = false;

  static RecordType describe();
};

/// One run of an operator on the CPU.
struct CpuOperator {
  Symbol name;
  Symbol type;
  Nanoseconds start = 0;
  Nanoseconds duration = 0;
  std::int64_t thread = 0;

  static RecordType describe();
};

/// A record of MindSpore's record_shapes file.
struct OperatorShapes {
  Symbol name;
  Symbol input_shapes;
  Symbol input_types;

  static RecordType describe();
};

/// A slice, and the host event that launched it. They come by the slice's start.
struct Launch {
  Symbol name;
  Nanoseconds start = 0;
  Nanoseconds duration = 0;
  std::int64_t pid = 0;
  std::int64_t tid = 0;
  Layer layer = Layer::hardware;
  /// The slice is one of the user's mstx ranges, and the "launch" the host event that marked it.
  bool is_mstx = false;

  Symbol launch_name;
  Nanoseconds launch_start = 0;
  std::int64_t launch_tid = 0;

  Nanoseconds end() const { return start + duration; }
  /// Whether it is a device slice. Others matter only to the trace's flows.
  bool on_device() const { return layer == Layer::hardware || layer == Layer::communication; }

  static RecordType describe();
};

/// A step. They come by rising number, and there is always at least one.
struct StepWindow {
  std::int64_t step = 0;
  /// The half-open window in which the device did the step's work.
  Nanoseconds start = 0;
  Nanoseconds end = 0;
  /// The half-open span of the host's ProfilerStep marker.
  Nanoseconds marker_start = 0;
  Nanoseconds marker_end = 0;
  /// False for the one step, 0, of a capture without markers. It holds every time, whatever its
  /// bounds say: they span the host's slices, or are 0 without any.
  bool marked = true;
  /// Whether kernel_details.csv and the communication files are split by step.
  bool splits_tables = true;
  /// False if the option `steps` leaves it out.
  bool selected = true;

  static RecordType describe();
};

/// A row of step_trace_time.csv.
struct StepTime {
  std::int64_t step = 0;
  Nanoseconds computing = 0;
  Nanoseconds not_overlapped = 0;  // communication during which nothing computed
  Nanoseconds overlapped = 0;
  Nanoseconds communication = 0;
  Nanoseconds free = 0;
  Nanoseconds stage = 0;
  Nanoseconds bubble = 0;
  Nanoseconds not_overlapped_excluding_receive = 0;
  std::optional<Nanoseconds> preparing;  // some analysed captures lack it

  static RecordType describe();
};

}  // namespace tracemill
