#include "tracemill/ascend/tables.hpp"

#include "stages/tables/register.hpp"
#include "tests/support/check.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/testing.hpp"

namespace tracemill {
namespace {

const std::string folder = "rank_0/ASCEND_PROFILER_OUTPUT/";

TEST_CASE("carried_tables: slices are joined in the standard spelling, whole rows only") {
  StageTest test(register_tables_stages, "carried_tables");
  test.file("api_statistic_slice_0.csv", "LEVEL;api name;Time(us)\r\nacl;=x;1,50\r\n",
            role::api_statistic);
  test.file("api_statistic_slice_1.csv", "API Name,Level,Time(us)\ny,node,2\nz,no",
            role::api_statistic);
  const StageResult result = test.run();
  CHECK(result.files.at(folder + "api_statistic.csv") ==
        "Level,API Name,Time(us)\nacl,'=x,1.50\nnode,y,2\n");
  CHECK_CONTAINS(
      result.problem_lines(),
      "damage csv_cut_short: api_statistic_slice_1.csv, line 3: ends inside a row; kept 1 row");
}

TEST_CASE("carried_tables: aicpu is renamed, and a table without rows is not written") {
  StageTest test(register_tables_stages, "carried_tables");
  test.file("aicpu_1.csv", "Node,Time\nGetNext,3\n", role::aicpu)
      .file("hbm_1.csv", "A,B\n", role::hbm);
  const StageResult result = test.run();
  CHECK(result.files.at(folder + "data_preprocess.csv") == "Node,Time\nGetNext,3\n");
  CHECK_FALSE(result.files.contains(folder + "hbm.csv"));
}

TEST_CASE("carried_tables: a rounded timestamp is reported") {
  StageTest test(register_tables_stages, "carried_tables");
  test.file("npu_module_mem.csv", "Component,Timestamp(us)\nHCCL,1.76E+15\n", role::npu_module_mem);
  CHECK_CONTAINS(
      test.run().problem_lines(),
      "damage csv_rounded_time: npu_module_mem.csv, line 2: 'Timestamp(us)' is 1.76E+15");
}

TEST_CASE("carried_tables: of a shared export, this device's rows and the host's") {
  StageTest test(register_tables_stages, "carried_tables");
  test.capture().device = 1;
  set_info(test.capture(), {.shares_export = true});
  test.file("api_statistic.csv", "Device_id,Level\n0,a\n0.0,d\n1,b\nhost,c\n", role::api_statistic);
  CHECK(test.run().files.at(folder + "api_statistic.csv") == "Device_id,Level\n1,b\nhost,c\n");
}

TEST_CASE("step_trace_time_reader: torch_npu's columns, in the order of the steps") {
  StageTest test(register_tables_stages, "step_trace_time_reader");
  test.file("step_trace_time.csv",
            "Device_id,Step,Computing,Communication(Not Overlapped),Overlapped,Communication,Free,"
            "Stage,Bubble,Communication(Not Overlapped and Exclude Receive),Preparing\n"
            "4,10,0,0,0,0,0,0,0,0,0\n4,9,1.0999999999,2,3,4,5,6,7,8,9\n",
            role::step_trace_time);
  const std::vector<StepTime> times = test.run().records<StepTime>();
  REQUIRE(times.size() == 2);
  const StepTime& first = times[0];
  CHECK(std::vector{first.step, first.computing, first.not_overlapped, first.overlapped,
                    first.communication, first.free, first.stage, first.bubble,
                    first.not_overlapped_excluding_receive, first.preparing.value()} ==
        std::vector<std::int64_t>{9, 1100, 2000, 3000, 4000, 5000, 6000, 7000, 8000, 9000});
}

TEST_CASE("step_trace_time_reader: an empty Step, and fewer columns") {
  StageTest test(register_tables_stages, "step_trace_time_reader");
  test.file("step_trace_time.csv",
            "Step,Computing,Communication(Not Overlapped),Overlapped,Free\n,1,2,3,4\n",
            role::step_trace_time);
  const StageResult result = test.run();
  const StepTime time = result.records<StepTime>().at(0);
  CHECK(time.step == 0);
  CHECK(time.communication == 5000);
  CHECK(time.not_overlapped_excluding_receive == 2000);
  CHECK_FALSE(time.preparing.has_value());
  CHECK(result.problems.empty());
}

StageResult step_times_of(const std::string& rows) {
  StageTest test(register_tables_stages, "step_trace_time_reader");
  const std::string header = "Device_id,Step,Computing,Communication(Not Overlapped),Free\n";
  return test.file("step_trace_time.csv", header + rows, role::step_trace_time).run();
}

TEST_CASE("step_trace_time_reader: of several devices' rows, the busiest's") {
  const StageResult result =
      step_times_of("0,1,12,0,9000\n0,2,12,0,3\n3.0,1,600,80,18\n3,2,610,80,18\n");
  const std::vector<StepTime> times = result.records<StepTime>();
  REQUIRE(times.size() == 2);
  CHECK(times[0].computing == 600'000);
  CHECK(result.exit_status == 0);
  CHECK_CONTAINS(result.problem_lines(), "used those of the busiest, device 3");
}

TEST_CASE("step_trace_time_reader: a missing or absurd cell is damage, and never 0") {
  for (const std::string row : {"0,1,,2,3", "0,1,1,N/A,3", "0,1,1,2,", "0,,1,2,3", "0,1,2e15,2,3",
                                "0,1,-9,2,3", "Total,1,1,2,3"}) {
    INFO(row);
    const StageResult result = step_times_of(row + "\n0,2,1,2,3\n");
    REQUIRE(result.records<StepTime>().size() == 1);
    CHECK(result.records<StepTime>()[0].step == 2);
    CHECK(result.problems.at(0).severity == Severity::damage);
  }
}

TEST_CASE("carried_tables: another reader's rows, unless the capture has that file") {
  StageTest test(register_tables_stages, "carried_tables");
  test.file("hbm_1.csv", "A\nfile\n", role::hbm);
  test.feed("tables", std::vector<CarriedRows>{{role::aicpu, "Node,Time", "a,1\n"},
                                               {role::hbm, "A", "supplied\n"},
                                               {role::aicpu, "Node,Time", "b,2\n"}});
  const StageResult result = test.run();
  CHECK(result.files.at(folder + "data_preprocess.csv") == "Node,Time\na,1\nb,2\n");
  CHECK(result.files.at(folder + "hbm.csv") == "A\nfile\n");
}

}  // namespace
}  // namespace tracemill
