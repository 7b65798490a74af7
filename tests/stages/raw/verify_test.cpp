#include "tests/stages/raw/made_capture.hpp"
#include "tests/support/check.hpp"
#include "tests/support/command.hpp"

namespace tracemill::test {
namespace {

/// Two kernels and an all-reduce. The tables are worked out by hand.
class ExportedCapture : public MadeCapture {
 public:
  static constexpr const char* summary = "mindstudio_profiler_output/op_summary_1.csv";
  static constexpr const char* statistic = "mindstudio_profiler_output/op_statistic_1.csv";
  static constexpr const char* timeline = "mindstudio_profiler_output/msprof_1.json";
  static constexpr const char* operators = "analyze/communication.json";
  static constexpr const char* links = "analyze/communication_matrix.json";

  ExportedCapture() {
    add_kernels(2);
    add_all_reduce(50, 0);
    files[timeline] = decode().files.at("trace_view.json");
    files[summary] =
        "Device_id,Task ID,Op Name,OP Type,Task Type,Task Start Time(us),Task Duration(us),"
        "Task Wait Time(us),Block Dim\n"
        "3,0,k0,MatMul,AI_CORE,1700000000000100.002\t,4.998,0,24\n"
        "3,1,k1,MatMul,AI_CORE,1700000000000110.000\t,5.0,5.25,24\n"
        "3,N/A,hcom_allReduce__345_0_1,N/A,HCCL,1700000000000150.000\t,130.0,35.0,0\n";
    files[statistic] = "Device_id,OP Type,Core Type,Count,Total Time(us)\n3,MatMul,AI_CORE,2,10\n";
    const std::string traffic =
        R"-("Transit Size(MB)": 2, "Transit Time(ms)": 0.1, "Bandwidth(GB/s)": 20)-";
    files[operators] =
        R"-({"hcom_allReduce__345_0_1@12345": {"Communication Time Info": {)-"
        R"-("Start Timestamp(us)": 1700000000000150.25, "Elapse Time(ms)": 0.13, )-"
        R"-("Transit Time(ms)": 0.1, "Wait Time(ms)": 0.03, "Synchronization Time(ms)": 0.03, )-"
        R"-("Idle Time(ms)": 0}, "Communication Bandwidth Info": {"HCCS": {)-" +
        traffic + "}}}}";
    files[links] = R"({"hcom_allReduce__345_0_1@12345": {"0-1": {"Transport Type": "HCCS", )" +
                   traffic + "}}}";
  }

  Finished verify() const {
    const Folder folder;
    write(folder);
    const std::vector<std::string> before = folder.list();
    Finished finished = run_tracemill({"verify", folder.path("in")});
    CHECK(folder.list() == before);
    return finished;
  }
};

TEST_CASE("verify: an export agrees in spite of its rounding and its older spellings") {
  const Finished run = ExportedCapture().verify();
  CHECK_MESSAGE(run.status == 0, run.out, run.err);
  for (const char* line :
       {"PROF_1, device 3\n", "Kernels                  3 of 3 agree",
        "Kernel statistics        1 of 1 agree", "Call statistics          not compared",
        "CANN layer               5 of 5 agree", "Ascend Hardware layer    4 of 4 agree",
        "Communication layer      3 of 3 agree", "Overlap Analysis layer   6 of 6 agree",
        "Flows                    4 of 4 agree", "Communication operators  1 of 1 agree",
        "Communication links      1 of 1 agree",
        "Result: 1 capture agreeing in the parts that were compared\n"}) {
    CHECK_CONTAINS(run.out, line);
  }
}

TEST_CASE("verify: a difference in any part is printed, with its first case") {
  struct Change {
    const char* file;
    const char* part;
    const char* by;
    const char* printed;
  };
  using Made = ExportedCapture;
  const Made agreeing;
  for (const auto& [file, part, by, printed] : std::vector<Change>{
           {Made::summary, ",4.998,", ",4.990,",
            "Task Duration(us): 4.990 in the export but 5.000 in the raw data, for k0 at "
            "1700000000000100.002 us\n"},
           {Made::summary, "0100.002", "0100.020", "start(us): 1700000000000100.020 in the export"},
           {Made::summary, ",5.25,", ",6.0,", "Task Wait Time(us): 6.000 in the export"},
           {Made::summary, ",k1,", ",k0,", "only in the export: k0 at 1700000000000110.000 us\n"},
           {Made::summary, ",k1,", ",k0,", "only in the raw data: k1 at 1700000000000110.000 us\n"},
           {Made::summary, "Block Dim", "l2_hits", "3 of 3 differ\n    not decoded: l2_hits\n"},
           {Made::statistic, ",2,10", ",3,10", "Count: 3 in the export but 2 in the raw data"},
           {Made::timeline, R"("item_id":"k1")", R"("item_id":"x")", "item_id: x in the export"},
           {Made::timeline, R"("Task Id":1)", R"("Task Id":9)", "Task Id: 9 in the export"},
           {Made::timeline, "Plane 0", "Plane 1", "Notify_Wait on Plane 1 of Group 12345"},
           {Made::timeline, R"("Free","cat")", R"("Idle","cat")", "only in the raw data: Free at"},
           {Made::timeline, R"("ph":"s")", R"("ph":"t")", "Flows                    1 of 4 differ"},
           {Made::operators, R"-(Wait Time(ms)": 0.03)-", R"-(Wait Time(ms)": 0.031)-",
            "Wait Time(ms): 0.031000 in the export"},
           {Made::operators, R"-((MB)": 2)-", R"-((MB)": 3)-", "HCCS size(MB): 3.000000 in the"},
           {Made::links, "HCCS", "RDMA", "Transport Type: RDMA in the export but HCCS"}}) {
    CAPTURE(std::string(part));
    Made made = agreeing;
    made.replace(file, part, by);
    const Finished run = made.verify();
    CHECK(run.status == 3);
    CHECK_CONTAINS(run.out, printed);
  }
}

TEST_CASE("verify: damage on either side is no agreement") {
  for (const char* file : {MadeCapture::marks, ExportedCapture::links}) {
    ExportedCapture made;
    file == MadeCapture::marks ? made.files[file].push_back('x') : made.files[file].pop_back();
    const Finished run = made.verify();
    CHECK(run.status == 3);
    CHECK_CONTAINS(run.out, std::string("damage: ") + file);
  }
}

TEST_CASE("verify: without both sides it fails, and says what to do") {
  ExportedCapture made;
  const auto drop = [&made](std::string_view part) {
    std::erase_if(made.files,
                  [part](const auto& file) { return file.first.find(part) != std::string::npos; });
  };
  std::string reason;
  SUBCASE("no export") {
    drop("mindstudio");
    reason = "it has no text export; run: msprof --export=on";
  }
  SUBCASE("no raw data") {
    drop("/data/");
    reason = "it has no raw data";
  }
  SUBCASE("another chip") {
    made.replace("device_3/info.json.3", R"("5")", R"("1")");
    reason = "its raw data is not decoded, since device_3/info.json.3 has platform_version 1";
  }
  const Finished run = made.verify();
  CHECK(run.status == 1);
  CHECK_CONTAINS(run.out, "not verified: " + reason);
}

}  // namespace
}  // namespace tracemill::test
