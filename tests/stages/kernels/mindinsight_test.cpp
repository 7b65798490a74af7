#include "stages/kernels/register.hpp"
#include "tests/support/check.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/kernels.hpp"
#include "tracemill/testing.hpp"

namespace tracemill {
namespace {

std::vector<Kernel> some_kernels(StageTest& test) {
  const auto kernel = [&](const char* name, const char* core, Nanoseconds start,
                          Nanoseconds duration) {
    return Kernel{.name = test.intern(name),
                  .type = test.intern("T"),
                  .core = test.intern(core),
                  .start = start,
                  .duration = duration,
                  .wait = 500};
  };
  std::vector<Kernel> kernels = {kernel("a/b/c", "AI_CORE", 1760000000000000001, 1'000'000),
                                 kernel("Z", "AI_CPU", 2'000'000, 250'000),
                                 kernel("a/b/c", "AI_CPU", 3'000'000, 2'000'000)};
  kernels[0].task_id = 7;
  kernels[0].stream_id = 2;
  kernels[0].block_dim = 16;
  kernels[0].model_id = 1;
  return kernels;
}

std::string written_by(const char* type, const char* file) {
  StageTest test(register_kernels_stages, type);
  return test.rank(3).feed("kernels", some_kernels(test)).run().files.at(file);
}

TEST_CASE("aicore_detail_writer: names by bytes, with their mean and their first row's core") {
  CHECK(written_by("aicore_detail_writer", "profiler/aicore_intermediate_3_detail.csv") ==
        "full_op_name,task_duration,execution_frequency,task_type\n"
        "Z,0.25,1,AI_CPU\na/b/c,1.5,2,AI_CORE\n");
}

TEST_CASE("aicpu_writer: the AI_CPU rows") {
  CHECK(written_by("aicpu_writer", "profiler/aicpu_intermediate_3.csv") ==
        "serial_number,op_type,total_time,dispatch_time,execution_time,run_start,run_end\n"
        "1,T,0.2505,0.0005,0.25,2.0,2.2505\n2,T,2.0005,0.0005,2.0,3.0,5.0005\n");
}

TEST_CASE("output_timeline_writer: the AI_CORE rows, exactly, in milliseconds") {
  CHECK(written_by("output_timeline_writer", "profiler/output_timeline_data_3.txt") ==
        "op_name,stream_id,start_time(us),duration(ms)\na/b/c,2,1760000000000.000001,1.0\n");
}

TEST_CASE("MindInsight's tables: none for an analysed or a superseded capture") {
  StageTest test(register_kernels_stages, "aicpu_writer");
  SUBCASE("analysed") {
    set_info(test.capture(), {.kind = CaptureKind::analysed});
  }
  SUBCASE("superseded") {
    test.capture().superseded = true;
  }
  CHECK_FALSE(test.feed("kernels", some_kernels(test))
                  .run()
                  .files.contains("profiler/aicpu_intermediate_0.csv"));
}

TEST_CASE("aicore_type_writer: types summed over their rows") {
  StageTest test(register_kernels_stages, "aicore_type_writer");
  test.feed("statistics", std::vector<OperatorStatistic>{
                              {.type = test.intern("Mul"), .count = 1, .total = 1'000'000},
                              {.type = test.intern("Add"), .count = 2, .total = 1'000'000},
                              {.type = test.intern("Mul"), .count = 4, .total = 2'000'000}});
  CHECK(test.run().files.at("profiler/aicore_intermediate_0_type.csv") ==
        "op_type,total_time,execution_frequency,percent\nAdd,1.0,2,0.25\nMul,3.0,5,0.75\n");
}

const std::string framework_header =
    "task_id,stream_id,block_dim,full_op_name,op_name,op_type,subgraph,op_info,model_id,kernel_"
    "type\n";

TEST_CASE("framework_writer: each name's first row, with its real block_dim") {
  CHECK(written_by("framework_writer", "profiler/framework_raw_3.csv") ==
        framework_header + "0,0,0,Z,Z,T,Z,{},0,AI_CPU\n7,2,16,a/b/c,c,T,a,{},1,AI_CORE\n");
}

TEST_CASE("framework_writer: dynamic_shapes lists every row in order") {
  StageTest test(register_kernels_stages, "framework_writer");
  test.option("dynamic_shapes", "true").feed("kernels", some_kernels(test));
  CHECK(test.run().files.at("profiler/framework_raw_0.csv") ==
        framework_header +
            "7,2,16,a/b/c,c,T,a,{},1,AI_CORE\n0,0,0,Z,Z,T,Z,{},0,AI_CPU\n0,0,0,a/b/"
            "c,c,T,a,{},0,AI_CPU\n");
}

TEST_CASE("framework_writer: op_info, without a side whose first shape is empty or N/A") {
  StageTest test(register_kernels_stages, "framework_writer");
  Kernel kernel{.input_shapes = test.intern("4,2;"),
                .input_types = test.intern("DT_BF16;INT8"),
                .input_formats = test.intern("FRACTAL_NZ;ND"),
                .output_types = test.intern("FLOAT")};
  SUBCASE("empty") {
    kernel.output_shapes = test.intern(";3");
  }
  SUBCASE("N/A") {
    kernel.output_shapes = test.intern("N/A");
  }
  std::string file =
      test.feed("kernels", std::vector{kernel}).run().files.at("profiler/framework_raw_0.csv");
  std::erase(file, '"');
  CHECK_CONTAINS(file,
                 ",{Input_0:{format:FRACTALNZ,data_type:DTBF16,shape:4,2},"
                 "Input_1:{format:ND,data_type:INT8,shape:}},");
}

const char* const step_trace_file = "profiler/step_trace_raw_0_detail_time.csv";

Iteration iteration_at(std::int64_t number, Nanoseconds start, Nanoseconds data_wait) {
  return {.number = number,
          .forward_start = start,
          .backward_end = start + 105,
          .end = start + 159,
          .duration = 159,
          .forward_and_backward = 105,
          .tail = 54,
          .data_wait = data_wait,
          .reductions = {{start + 19, 19}, {start + 100, 10}}};
}

TEST_CASE("step_trace_writer: ticks of 10 ns, the mean, and reductions named after operators") {
  StageTest test(register_kernels_stages, "step_trace_writer");
  test.feed("iterations", std::vector{iteration_at(1, 1000, 0), iteration_at(2, 1190, 31)});
  const Symbol hccl = test.intern("HCCL");
  test.feed(
      "kernels",
      std::vector<Kernel>{
          {.name = test.intern("add"), .core = test.intern("AI_CORE"), .iteration = 1},
          {.name = test.intern("r"), .core = hccl, .iteration = 1, .task_id = 18, .stream_id = 9},
          {.name = test.intern("later"), .core = hccl, .iteration = 2}});
  CHECK(test.run().files.at(step_trace_file) ==
        "step_num,start_point,end_point,total,fp_point,bp_point,iteration_interval,fp_and_bp,tail,"
        "stream_9_18_r,stream_9_18_r_start_point,stream_9_18_r_end_point,"
        "hccl_11,hccl_11_start_point,hccl_11_end_point\n"
        "1,100,115,15,100,110,0,10,5,1,101,103,1,110,111\n"
        "2,115,134,19,119,129,3,10,5,1,120,122,1,129,130\n"
        "-,107,124,17,109,119,1,10,5,1,110,112,1,119,120\n");
}

TEST_CASE("step_trace_writer: a single iteration keeps its number") {
  StageTest test(register_kernels_stages, "step_trace_writer");
  test.option("steps", "7")
      .feed("iterations", std::vector{iteration_at(6, 0, 0), iteration_at(7, 1000, 0)});
  CHECK(test.run()
            .files.at(step_trace_file)
            .ends_with("_end_point\n"
                       "7,100,115,15,100,110,0,10,5,1,101,103,1,110,111\n"
                       "-,100,115,15,100,110,0,10,5,1,101,103,1,110,111\n"));
}

TEST_CASE("step_trace_writer: the mean of many epoch times does not overflow") {
  StageTest test(register_kernels_stages, "step_trace_writer");
  test.feed("iterations", std::vector(100, iteration_at(1, 1760000000000000000, 0)));
  CHECK_CONTAINS(test.run().files.at(step_trace_file), "\n-,176000000000000000,");
}

TEST_CASE("step_trace_writer: an iteration with no known start is left out, with a note") {
  StageTest test(register_kernels_stages, "step_trace_writer");
  test.feed("iterations", std::vector{iteration_at(6, 0, 0), iteration_at(7, 1000, 0)});
  const StageResult result = test.run();
  CHECK_CONTAINS(result.files.at(step_trace_file), "_end_point\n7,100,");
  CHECK_CONTAINS(result.files.at(step_trace_file), "\n-,100,");
  CHECK_CONTAINS(result.problem_lines(), "iteration 6 has no FP Start");
}

}  // namespace
}  // namespace tracemill
