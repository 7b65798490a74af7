#include "stages/formats/member_codec.hpp"
#include "tracemill/ascend/minddata.hpp"

namespace tracemill {

RecordType DataOperator::describe() {
  using Self = DataOperator;
  return Describe<Self>("data_operator")
      .column("id", &Self::id)
      .column("type", &Self::type)
      .column("workers", &Self::workers)
      .column("parent", &Self::parent, "the operator that takes its output")
      .column("queue_length", &Self::queue_length, "the capacity of its output queue")
      .column("cpu_pct", &Self::cpu_pct, "user plus system, in percent of one core")
      .codec(encode_members<Self>, decode_members<Self>);
}

RecordType DataOperatorSummary::describe() {
  using Self = DataOperatorSummary;
  return Describe<Self>("data_operator_summary")
      .column("id", &Self::id)
      .column("name", &Self::name)
      .column("label", &Self::label, "as advice names it")
      .column("workers", &Self::workers)
      .column("parent", &Self::parent, "the operator that takes its output")
      .column("is_sink", &Self::is_sink, "1 if it feeds the device")
      .column("queue_average_size", &Self::queue_average_size)
      .column("queue_utilization_pct", &Self::queue_utilization_pct)
      .column("queue_empty_pct", &Self::queue_empty_pct)
      .column("input_empty_pct", &Self::input_empty_pct, "how often it had nothing to work on")
      .column("cpu_pct", &Self::cpu_pct, "user plus system, in percent of one core")
      .column("cpu_pct_per_worker", &Self::cpu_pct_per_worker)
      .column("cpu_advice", &Self::cpu_advice)
      .column("queue_advice", &Self::queue_advice)
      .column("bottleneck_advice", &Self::bottleneck_advice, "set for at most one operator")
      .column("batch_time_ms", &Self::batch_time_ms, "of the whole pipeline")
      .codec(encode_members<Self>, decode_members<Self>);
}

}  // namespace tracemill
