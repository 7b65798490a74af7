#include "stages/formats/member_codec.hpp"
#include "tracemill/ascend/kernels.hpp"

namespace tracemill {

RecordType Kernel::describe() {
  return Describe<Kernel>("kernel")
      .column("name", &Kernel::name)
      .column("type", &Kernel::type, "the operator type, such as MatMulV2")
      .column("core", &Kernel::core, "the task type, such as AI_CORE, AI_CPU or HCCL")
      .time("start_us", &Kernel::start, "0 if unknown")
      .time("duration_us", &Kernel::duration)
      .time("wait_us", &Kernel::wait, "since the previous task ended")
      .column("step", &Kernel::step, "in an analysed capture")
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
      .column("vector_fops", &Kernel::vector_fops, "where the profiler counted them");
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
