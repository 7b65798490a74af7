#include <array>
#include <stdexcept>
#include <utility>

#include <absl/container/flat_hash_map.h>

#include "proto/kernel.pb.h"
#include "stages/formats/csv_standard.hpp"
#include "stages/formats/member_codec.hpp"
#include "stages/kernels/op_summary_columns.hpp"
#include "tracemill/ascend/kernel_counters.hpp"
#include "tracemill/ascend/kernel_work.hpp"
#include "tracemill/ascend/kernels.hpp"
#include "tracemill/csv_writer.hpp"
#include "tracemill/span_store.hpp"

namespace tracemill {
namespace {

/// A column's getter is handed one record and no state, so each thread keeps its own.
KernelCounters& counters_of_thread() {
  thread_local KernelCounters counters;
  thread_local std::uint64_t generation = 0;
  const std::uint64_t current = source_generation();
  if (std::exchange(generation, current) != current) counters = {};
  return counters;
}

Value flops_column(const Kernel& kernel) {
  const KernelWork work = work_of(kernel, counters_of_thread());
  return work.basis == FlopsBasis::none ? Value() : Value::of_real(work.flops);
}

Value bytes_column(const Kernel& kernel) {
  const std::optional<double> bytes = work_by_shapes(kernel, counters_of_thread()).bytes;
  return bytes ? Value::of_real(*bytes) : Value();
}

void add_counter_columns(RecordType& type) {
  for (const CsvColumn& column : op_summary::counter_columns()) {
    type.columns.push_back({counter_name(column.name), ValueKind::real});
    type.fields.push_back({.get = [counter = KernelCounter(column.name)](const void* record) {
      const auto value = counters_of_thread().read(*static_cast<const Kernel*>(record), counter);
      return value ? Value::of_real(*value) : Value();
    }});
  }
  type.columns.push_back(
      {"other_counters", ValueKind::text, "any that have no column, as a=1;b=2"});
  type.fields.push_back({.get = [](const void* record) {
    return Value::of_text(counters_of_thread().unlisted(*static_cast<const Kernel*>(record)));
  }});
}

constexpr std::array stored_texts = {
    &Kernel::name,          &Kernel::type,         &Kernel::core,
    &Kernel::input_shapes,  &Kernel::input_types,  &Kernel::input_formats,
    &Kernel::output_shapes, &Kernel::output_types, &Kernel::output_formats};

void encode_header(Symbol header, stored::Kernel& message) {
  static const auto numbers = [] {
    absl::flat_hash_map<std::string_view, std::uint32_t> by_name;
    std::uint32_t number = 0;
    for (const CsvColumn& column : op_summary::known_columns()) by_name[column.name] = ++number;
    return by_name;
  }();
  std::vector<std::string_view> names;
  csv::split_cells(header.view(), names);
  for (const std::string_view name : names) {
    const auto known = numbers.find(name);
    message.add_columns(known == numbers.end() ? 0 : known->second);
    if (known == numbers.end()) message.add_other_columns(std::string(name));
  }
}

std::string encode(const Kernel& kernel) {
  stored::Kernel message;
  for (const auto text : stored_texts) message.add_texts(std::string((kernel.*text).view()));
  message.set_start_ns(kernel.start);
  message.set_duration_ns(kernel.duration);
  message.set_wait_ns(kernel.wait);
  if (kernel.step) message.set_step(*kernel.step);
  if (kernel.iteration) message.set_iteration(*kernel.iteration);
  if (kernel.model_id) message.set_model_id(*kernel.model_id);
  if (kernel.task_id) message.set_task_id(*kernel.task_id);
  if (kernel.stream_id) message.set_stream_id(*kernel.stream_id);
  if (kernel.block_dim) message.set_block_dim(*kernel.block_dim);
  if (kernel.cube_fops) message.set_cube_fops(*kernel.cube_fops);
  if (kernel.vector_fops) message.set_vector_fops(*kernel.vector_fops);
  message.set_row(std::string(counters_of_thread().row(kernel)));
  encode_header(kernel.header, message);
  return message.SerializeAsString();
}

void require_sound(bool condition) {
  if (!condition) throw std::runtime_error("stored kernels are corrupt; run again with --force");
}

std::string decode_header(const stored::Kernel& message) {
  const std::vector<CsvColumn>& known = op_summary::known_columns();
  std::string header;
  CsvWriter writer(header);
  int other = 0;
  for (const std::uint32_t number : message.columns()) {
    require_sound(number == 0 ? other < message.other_columns_size() : number <= known.size());
    writer.raw(number == 0 ? std::string_view(message.other_columns(other++))
                           : known[number - 1].name);
  }
  return header;
}

Kernel decode(std::string_view bytes, Interner& intern) {
  stored::Kernel message;
  require_sound(message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) &&
                message.texts_size() == std::ssize(stored_texts));
  Kernel kernel;
  int index = 0;
  for (const auto text : stored_texts) kernel.*text = intern(message.texts(index++));
  kernel.start = message.start_ns();
  kernel.duration = message.duration_ns();
  kernel.wait = message.wait_ns();
  if (message.has_step()) kernel.step = message.step();
  if (message.has_iteration()) kernel.iteration = message.iteration();
  if (message.has_model_id()) kernel.model_id = message.model_id();
  if (message.has_task_id()) kernel.task_id = message.task_id();
  if (message.has_stream_id()) kernel.stream_id = message.stream_id();
  if (message.has_block_dim()) kernel.block_dim = message.block_dim();
  if (message.has_cube_fops()) kernel.cube_fops = message.cube_fops();
  if (message.has_vector_fops()) kernel.vector_fops = message.vector_fops();
  kernel.header = intern(decode_header(message));
  kernel.row = restore_span(message.row());
  return kernel;
}

}  // namespace

RecordType Kernel::describe() {
  RecordType type =
      Describe<Kernel>("kernel")
          .column("name", &Kernel::name)
          .column("type", &Kernel::type, "the operator type, such as MatMulV2")
          .column("core", &Kernel::core, "the task type, such as AI_CORE, AI_CPU or HCCL")
          .time("start_us", &Kernel::start, "empty if unknown")
          .time("duration_us", &Kernel::duration)
          .time("wait_us", &Kernel::wait, "since the previous task ended")
          .column("step", &Kernel::step, "empty outside every step")
          .column("iteration", &Kernel::iteration, "in a 2023 export")
          .column("model_id", &Kernel::model_id)
          .column("task_id", &Kernel::task_id)
          .column("stream_id", &Kernel::stream_id)
          .column("block_dim", &Kernel::block_dim, "the number of cores that it was split over")
          .column("input_shapes", &Kernel::input_shapes, "such as 32,1024;1024")
          .column("input_types", &Kernel::input_types)
          .column("input_formats", &Kernel::input_formats)
          .column("output_shapes", &Kernel::output_shapes)
          .column("output_types", &Kernel::output_types)
          .column("output_formats", &Kernel::output_formats)
          .column("cube_fops", &Kernel::cube_fops, "where the profiler counted them")
          .column("vector_fops", &Kernel::vector_fops, "where the profiler counted them")
          .computed("flops", ValueKind::real, flops_column,
                    "of the cube units, from the shapes or else the counters")
          .computed("bytes", ValueKind::real, bytes_column,
                    "if each tensor is read or written once")
          .codec(encode, decode);
  type.fields[*find_column(type.columns, "start_us")].get = [](const void* record) {
    const Nanoseconds start = static_cast<const Kernel*>(record)->start;
    return start == 0 ? Value() : Value::of_time(start);
  };
  add_counter_columns(type);
  return type;
}

RecordType OperatorStatistic::describe() {
  return Describe<OperatorStatistic>("operator_statistic")
      .column("type", &OperatorStatistic::type)
      .column("core", &OperatorStatistic::core)
      .column("count", &OperatorStatistic::count)
      .time("total_us", &OperatorStatistic::total)
      .column("iteration", &OperatorStatistic::iteration, "in a 2023 export");
}

RecordType Iteration::describe() {
  return Describe<Iteration>("iteration")
      .column("iteration", &Iteration::number)
      .column("model_id", &Iteration::model_id)
      .time("forward_start_us", &Iteration::forward_start)
      .time("backward_end_us", &Iteration::backward_end)
      .time("end_us", &Iteration::end)
      .time("duration_us", &Iteration::duration, "from the forward start to the end")
      .time("forward_and_backward_us", &Iteration::forward_and_backward)
      .time("tail_us", &Iteration::tail, "from the backward end to the end")
      .time("data_wait_us", &Iteration::data_wait, "from the previous end to the forward start")
      .codec(encode_members<Iteration>, decode_members<Iteration>);
}

}  // namespace tracemill
