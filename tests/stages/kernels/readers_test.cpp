#include <algorithm>

#include <fmt/core.h>

#include "stages/kernels/register.hpp"
#include "tests/support/check.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/kernels.hpp"
#include "tracemill/testing.hpp"

namespace tracemill {
namespace {

const std::string least_header = "Op Name,Task Start Time(us),Task Duration(us)\n";

/// Without the counters' columns, which must be empty.
std::string without_counters(std::string table) {
  const std::size_t first = table.find(",aicore_time_us");
  if (first == std::string::npos) return table;
  const std::string names = table.substr(first, table.find('\n') - first);
  table.erase(first, names.size());
  const std::string cells = std::string(std::ranges::count(names, ','), ',') + '\n';
  for (std::size_t at = 0; (at = table.find(cells, at)) != std::string::npos;) {
    table.replace(at, cells.size(), "\n");
  }
  return table;
}

std::string rows_of(const StageResult& result) {
  const std::string table = without_counters(result.table());
  return table.substr(table.find('\n') + 1);
}

TEST_CASE("op_summary_reader: every column of the table view") {
  StageTest test(register_kernels_stages, "op_summary_reader");
  test.file(
      "op_summary_1.csv",
      "Device_id,Model ID,Task ID,Stream ID,Op Name,OP Type,Task Type,Task Start Time(us),"
      "Task Duration(us),Task Wait Time(us),Block Num,Input Shapes,Input Data Types,"
      "Input Formats,Output Shapes,Output Data Types,Output Formats,cube_fops,vector_fops\n"
      "0,4294967295,7,2,mm,MatMul,AI_CORE,1760000000000001.2346\t,6.7,0.5,16,\"\"\"3;4\"\"\","
      "FLOAT;INT8,ND;NZ,\"\"\"5\"\"\",BOOL,NCHW,2048,0.5\n"
      "0,N/A,N/A,N/A,N/A,N/A,HCCL,1760000000000009,0,N/A,24.0,N/A,N/A,N/A,N/A,N/A,N/A,N/A,N/A\n",
      role::op_summary);
  const StageResult result = test.run();
  CHECK(without_counters(result.table()) ==
        "name,type,core,start_us,duration_us,wait_us,step,iteration,model_id,task_id,stream_id,"
        "block_dim,input_shapes,input_types,input_formats,output_shapes,output_types,"
        "output_formats,cube_fops,vector_fops,flops,bytes\n"
        "mm,MatMul,AI_CORE,1760000000000001.235,6.700,0.500,,,4294967295,7,2,16,3;4,FLOAT;INT8,"
        "ND;NZ,5,BOOL,NCHW,2048.0,0.5,2048.0,21.0\n"
        "N/A,N/A,HCCL,1760000000000009.000,0.000,0.000,,,,,,24,,,,,,,,,,\n");
  CHECK(result.problems.empty());
}

TEST_CASE("op_summary_reader: the files of a 2023 export are joined, with their iterations") {
  StageTest test(register_kernels_stages, "op_summary_reader");
  test.file("summary/op_summary_0_1_1.csv", least_header + "a,1,2\n", role::op_summary);
  test.file("summary/op_summary_0_1_2.csv",
            "Task Duration(us),Op Name,Task Start Time(us)\n4,b,3\n", role::op_summary);
  const std::vector<Kernel> kernels = test.run().records<Kernel>();
  REQUIRE(kernels.size() == 2);
  CHECK(kernels[0].iteration == 1);
  CHECK(kernels[1].iteration == 2);
  CHECK(kernels[1].duration == 4000);
  CHECK(kernels[1].row.load() == "b,3,4");
}

TEST_CASE("op_summary_reader: an analysed kernel_details.csv") {
  StageTest test(register_kernels_stages, "op_summary_reader");
  set_info(test.capture(), {.kind = CaptureKind::analysed});
  test.file("kernel_details.csv",
            "Step Id,Device_id,Name,Type,Accelerator Core,Start Time(us),Duration(us),"
            "Wait Time(us),Input Shapes\n"
            "13,4,a,Add,AI_CORE,1\t,2,3,\"\"\"1,2;\n3\"\"\"\n"
            ",4,'=b,,,4\t,5,,\n",
            role::kernel_details);
  const StageResult result = test.run();
  CHECK(rows_of(result) ==
        "a,Add,AI_CORE,1.000,2.000,3.000,13,,,,,,1,2;\n3,,,,,,,,,\n"
        "=b,N/A,N/A,4.000,5.000,0.000,,,,,,,,,,,,,,,,\n");
  CHECK(result.problems.empty());
}

TEST_CASE("op_summary_reader: a start of 0 is damage only among epoch times") {
  StageTest test(register_kernels_stages, "op_summary_reader");
  SUBCASE("epoch times") {
    test.file("op_summary.csv",
              least_header + "a,0,2\nb,N/A,2\nc,1760000000000001.5,2\nd,0.000\t,2\n",
              role::op_summary);
    const StageResult result = test.run();
    CHECK(result.records<Kernel>().size() == 4);
    CHECK(result.problems.at(1).count == 2);
    CHECK_CONTAINS(result.problem_lines(), "kernel 'b' has no start");
    CHECK_CONTAINS(result.problem_lines(),
                   "damage csv_zero_time: op_summary.csv, byte 46: kernel 'a' starts at 0");
  }
  SUBCASE("times from boot") {
    test.file("op_summary.csv", least_header + "a,0,2\nb,5,2\n", role::op_summary);
    CHECK(test.run().problems.empty());
  }
}

TEST_CASE("op_summary_reader: a rounded start is unknown, and the row's duration is kept") {
  StageTest test(register_kernels_stages, "op_summary_reader");
  test.file("op_summary.csv", least_header + "a,1.76E+15,2\nTotal,,2\n", role::op_summary);
  const StageResult result = test.run();
  const std::vector<Kernel> kernels = result.records<Kernel>();
  REQUIRE(kernels.size() == 1);
  CHECK(kernels[0].start == 0);
  CHECK(kernels[0].duration == 2000);
  CHECK_CONTAINS(
      result.problem_lines(),
      "damage csv_rounded_time: op_summary.csv, line 2: 'Task Start Time(us)' is 1.76E+15");
  CHECK_CONTAINS(result.problem_lines(), "line 3: 'Task Start Time(us)' is empty; skipped the row");
}

TEST_CASE("op_summary_reader: of an export that devices share, only this device's rows") {
  StageTest test(register_kernels_stages, "op_summary_reader");
  test.capture().device = 5;
  set_info(test.capture(), {.shares_export = true});
  test.file("op_summary.csv", "Device_id," + least_header + "4,a,1,1\n5,b,1,1\nN/A,c,1,1\n",
            role::op_summary);
  const std::vector<Kernel> kernels = test.run().records<Kernel>();
  REQUIRE(kernels.size() == 2);
  CHECK(kernels[0].name == "b");
  CHECK(kernels[1].name == "c");
}

TEST_CASE("op_statistic_reader: rows with their iterations") {
  StageTest test(register_kernels_stages, "op_statistic_reader");
  test.file("op_statistic_0_1_3.csv",
            "OP Type,Core Type,Count,Total Time(us)\nAdd,AI_CORE,4,1.5\nMul,AI_CORE,2.5,1\n",
            role::op_statistic);
  const StageResult result = test.run();
  CHECK(result.table() == "type,core,count,total_us,iteration\nAdd,AI_CORE,4,1.500,3\n");
  CHECK_CONTAINS(result.problem_lines(), "line 3: 'Count' is '2.5', which is not a whole number");
}

const std::string step_trace_header =
    "Device_id,Iteration ID,FP Start(us),BP End(us),Iteration End(us),Iteration Time(us),"
    "FP to BP Time(us),Iteration Refresh(us),Data Aug Bound(us),Model ID";
const std::string two_reductions =
    ",Reduce Start(us),Reduce Duration(us),Reduce Start(us),Reduce Duration(us)\n";

TEST_CASE("step_trace_reader: repeated headers, short rows, and one of the 2023 copies") {
  const std::string file = step_trace_header + two_reductions +
                           "0,1,10,20,25,15,10,5,N/A,1,12,2,21,3\n0,2,27,37,42,15,10,5,2,1,29,4\n";
  StageTest test(register_kernels_stages, "step_trace_reader");
  test.file("step_trace_0_1_1.csv", file, role::step_trace);
  test.file("step_trace_0_1_2.csv", file, role::step_trace);
  const StageResult result = test.run();
  CHECK(rows_of(result) ==
        "1,1,10.000,20.000,25.000,15.000,10.000,5.000,0.000\n"
        "2,1,27.000,37.000,42.000,15.000,10.000,5.000,2.000\n");
  const std::vector<Iteration> iterations = result.records<Iteration>();
  CHECK(iterations.at(0).reductions.at(1).start == 21000);
  CHECK(iterations.at(1).reductions.at(0).duration == 4000);
  CHECK(iterations.at(1).reductions.at(1).duration == 0);
  CHECK(result.problems.empty());
}

TEST_CASE("step_trace_reader: the next 2023 file stands in for an empty one") {
  StageTest test(register_kernels_stages, "step_trace_reader");
  test.file("step_trace_0_1_1.csv", "", role::step_trace);
  test.file("step_trace_0_1_2.csv", step_trace_header + "\n0,1,1,2,3,2,1,1,0,1\n",
            role::step_trace);
  const StageResult result = test.run();
  CHECK(result.records<Iteration>().size() == 1);
  CHECK_CONTAINS(result.problem_lines(), "damage csv_empty: step_trace_0_1_1.csv");
}

TEST_CASE("step_trace_reader: a whole 2023 file stands in for one that was cut") {
  const std::string start = step_trace_header + "\n0,1,1,2,3,2,1,1,0,1\n0,2,4,5";
  StageTest test(register_kernels_stages, "step_trace_reader");
  test.file("step_trace_0_1_1.csv", start, role::step_trace);
  test.file("step_trace_0_1_2.csv", start + ",6,2,1,1,1,1\n", role::step_trace);
  const StageResult result = test.run();
  CHECK(result.records<Iteration>().size() == 2);
  CHECK_CONTAINS(result.problem_lines(), "step_trace_0_1_1.csv, line 3: ends inside a row");
}

TEST_CASE("step_trace_reader: reversed columns keep the order of the reductions") {
  StageTest test(register_kernels_stages, "step_trace_reader");
  test.file(
      "step_trace.csv",
      "Reduce Duration(us),Reduce Start(us),Reduce Duration(us),Reduce Start(us),Model ID,"
      "Data Aug Bound(us),Iteration Refresh(us),FP to BP Time(us),Iteration Time(us),"
      "Iteration End(us),BP End(us),FP Start(us),Iteration ID\n3,21,2,12,1,0,5,10,15,25,20,10,1\n",
      role::step_trace);
  const Iteration iteration = test.run().records<Iteration>().at(0);
  CHECK(iteration.reductions.at(0).start == 12000);
  CHECK(iteration.reductions.at(0).duration == 2000);
}

TEST_CASE("step_trace_reader: slices are joined, and reductions may have any names") {
  StageTest test(register_kernels_stages, "step_trace_reader");
  test.file("step_trace_slice_0_1.csv", step_trace_header + ",R,R\n0,1,1,2,3,2,1,1,0,1,7,8\n",
            role::step_trace);
  test.file("step_trace_slice_1_1.csv", step_trace_header + ",R,R\n0,2,4,5,6,2,1,1,1,1,9,6\n",
            role::step_trace);
  const std::vector<Iteration> iterations = test.run().records<Iteration>();
  REQUIRE(iterations.size() == 2);
  CHECK(iterations[1].reductions.at(0).start == 9000);
  CHECK(iterations[1].reductions.at(0).duration == 6000);
}

TEST_CASE("step_trace_reader: a short last row without a line end was cut") {
  StageTest test(register_kernels_stages, "step_trace_reader");
  test.file("step_trace.csv",
            step_trace_header + two_reductions +
                "0,1,10,20,25,15,10,5,N/A,1,12,2,21,3\n0,2,27,37,42,15,10,5,2,1,29,4",
            role::step_trace);
  const StageResult result = test.run();
  CHECK(result.records<Iteration>().size() == 1);
  CHECK_CONTAINS(result.problem_lines(), "line 3: ends inside a row; kept 1 row");
}

TEST_CASE("op_summary_reader: a duration that is missing or absurd costs its row") {
  for (const auto& [cell, cause] :
       {std::pair<std::string, std::string>{"", "is empty"},
        {"N/A", "is 'N/A', which is not a number"},
        {"-5", "is '-5', which is negative"},
        {"2e15", "is '2e15', which is longer than the limit of 30 days"}}) {
    StageTest test(register_kernels_stages, "op_summary_reader");
    test.file("op_summary.csv", fmt::format("{}a,1,{}\nb,2,3\n", least_header, cell),
              role::op_summary);
    const StageResult result = test.run();
    CHECK(result.records<Kernel>().size() == 1);
    CHECK_CONTAINS(
        result.problem_lines(),
        "damage csv_malformed_row: op_summary.csv, line 2: 'Task Duration(us)' " + cause);
  }
}

TEST_CASE("op_summary_reader: durations whose sum could overflow fail the table") {
  std::string table = least_header;
  for (int row = 0; row < 500; ++row) table += "a,1,2500000000000\n";
  StageTest test(register_kernels_stages, "op_summary_reader");
  CHECK_CONTAINS(test.file("op_summary.csv", table, role::op_summary).run().problem_lines(),
                 "op_summary.csv: has durations that add up to more than 36 years");
}

TEST_CASE("op_summary_reader: a start far from the others is unknown, however the file is cut") {
  for (const std::size_t piece : {16, 4096}) {
    StageTest test(register_kernels_stages, "op_summary_reader");
    test.piece_size(piece).file(
        "op_summary.csv",
        least_header + "far,4500000000000000,1\na,1760000000000001,1\nb,1760000000000002,1\n",
        role::op_summary);
    const StageResult result = test.run();
    CHECK(rows_of(result).starts_with("far,N/A,N/A,,1.000,"));
    CHECK(result.records<Kernel>().at(1).start == 1760000000000001000);
    CHECK_CONTAINS(result.problem_lines(), "kernel 'far' starts more than 30 days away");
  }
}

TEST_CASE("op_statistic_reader: a missing count or time is not 0") {
  StageTest test(register_kernels_stages, "op_statistic_reader");
  test.file("op_statistic.csv", "OP Type,Count,Total Time(us)\nAdd,,1\nMul,2,N/A\nExp,1,1\n",
            role::op_statistic);
  const StageResult result = test.run();
  CHECK(result.records<OperatorStatistic>().size() == 1);
  CHECK(result.problems.at(0).count == 2);
}

TEST_CASE("step_trace_reader: a missing FP Start follows from the length or the previous end") {
  StageTest test(register_kernels_stages, "step_trace_reader");
  test.file(
      "step_trace.csv",
      step_trace_header + "\n0,1,N/A,N/A,25,15,N/A,N/A,N/A,1\n0,2,,,42,,,,2,1\n0,3,,,N/A,,,,,1\n",
      role::step_trace);
  const StageResult result = test.run();
  const std::vector<Iteration> iterations = result.records<Iteration>();
  REQUIRE(iterations.size() == 2);
  CHECK(iterations[0].forward_start == 10000);
  CHECK(iterations[1].forward_start == 27000);
  CHECK(iterations[1].duration == 15000);
  CHECK_CONTAINS(result.problem_lines(), "line 4: 'Iteration End(us)' is 'N/A'");
}

}  // namespace
}  // namespace tracemill
