// Captures that torch_npu left unanalysed: one small enough to work out by hand, and simulated
// jobs.
#include <algorithm>
#include <set>

#include "stages/formats/json_document.hpp"
#include "tests/end_to_end/synthesized_job.hpp"
#include "tests/stages/timeline/support.hpp"
#include "tests/stages/torch/host_bytes.hpp"
#include "tests/support/command.hpp"
#include "tracemill/text.hpp"

namespace tracemill::test::torch {
namespace {

const std::string capture = "host_7_20231114221320000_ascend_pt/";
const std::string results = "ASCEND_PROFILER_OUTPUT/";

/// Step 1 launches Mm through the queue, step 2 launches Add directly, and step 3 launches nothing.
class HandMade : public Folder {
 public:
  explicit HandMade(const std::string& level = "Level1", bool has_markers = true) {
    put("profiler_info_0.json",
        fmt::format(R"({{"config": {{"experimental_config": {{"_profiler_level": "{}"}}}}, {}}})",
                    level, own_clock));
    const std::string markers = Range{"ProfilerStep#1", 10, 100}.bytes() +
                                Range{"ProfilerStep#2", 100, 200}.bytes() +
                                Range{"ProfilerStep#3", 200, 210}.bytes();
    put("FRAMEWORK/torch.op_range",
        Range{"aclnnMm", 25, 35}.bytes() +
            Range{.name = "aten::mm", .start = 20, .end = 40, .more_fields = framed(4, "2;3")}
                .bytes() +
            Range{"aten::add", 110, 120}.bytes() + (has_markers ? markers : ""));
    put("FRAMEWORK/torch.op_mark", mark(0, 28, 5, 7, "e") + mark(1, 30, 5, 7, "e") +
                                       mark(2, 41, 5, 9, "Mm") + mark(3, 50, 5, 9, "Mm"));
    put("FRAMEWORK/torch.gc_record", collection(85, 95));
    add_export();
  }

  void put(const std::string& name, std::string_view content) const {
    write("in/" + capture + name, content);
  }
  void drop(const std::string& name) const { remove("in/" + capture + name); }

  Finished run(const std::string& out = "out") const {
    return run_tracemill({"run", path("in"), "-o", path(out)});
  }

  bool has_result(const std::string& name) const {
    return exists("out/" + capture + results + name);
  }
  std::string result(const std::string& name) const {
    return read("out/" + capture + results + name);
  }
  std::string rows(const std::string& name) const {
    const std::string table = result(name);
    return table.substr(table.find('\n') + 1);
  }

 private:
  void add_export() const {
    using namespace test::timeline;
    const auto at = [](int time) { return static_cast<double>(origin_us + time); };
    std::string mm = slice("Mm", hardware, 2, at(60), 20);
    mm.insert(mm.rfind('{') + 1, R"("Task Type":"AI_CORE")");
    put("PROF_1/mindstudio_profiler_output/msprof_1.json",
        '[' + layer_names() + mm + slice("Add", hardware, 2, at(130), 5) +
            flow('s', 1, cann, 9, at(45)) + flow('f', 1, hardware, 2, at(60)) +
            flow('s', 2, cann, 7, at(115)) + flow('f', 2, hardware, 2, at(130)) +
            slice("Computing", overlap, 0, at(60), 20) + slice("Free", overlap, 3, at(80), 50) +
            slice("Computing", overlap, 0, at(130), 5) + ']');
    put("PROF_1/mindstudio_profiler_output/op_summary_1.csv",
        "Device_id,Stream ID,Op Name,OP Type,Task Type,Task Start Time(us),Task Duration(us),"
        "Task Wait Time(us),Block Dim,aicore_time(us)\n"
        "2,2,Mm,MatMul,AI_CORE,1700000000000060.000,20.000,0.000,8,19.0\n"
        "2,2,Add,Add,AI_VECTOR_CORE,1700000000000130.000,5.000,50.000,4,0.0\n");
    put("PROF_1/device_2/info.json.2", "{}");
    put("PROF_1/host/info.json", R"({"CPU": [{"Frequency": "100"}]})");
    put("PROF_1/host/host_start.log", "[Host]\nclock_monotonic_raw: 5000\ncntvct: 1000\n");
    put("PROF_1/host/start_info",
        R"({"collectionTimeBegin": "1700000000000000", "clockMonotonicRaw": "5000"})");
  }
};

/// The cells of a table without quotes, as numbers where they are, so that spelling does not count.
std::string values_in(const std::string& rows) {
  std::string text;
  for (const std::string_view row : split(rows, '\n')) {
    for (const std::string_view cell : split(row, ',')) {
      const bool is_number = !cell.empty() && is_digit(cell.front());
      text +=
          is_number ? fmt::format("{} ", std::stod(std::string(cell))) : fmt::format("{} ", cell);
    }
    text += '|';
  }
  return text;
}

TEST_CASE("torch: a capture gives torch_npu's files") {
  const HandMade made;
  const Finished run = made.run();
  CHECK_MESSAGE(run.status == 0, run.err);
  CHECK(values_in(made.rows("step_trace_time.csv")) ==
        values_in("2,1,20,0,0,0,50,70,0,0,50\n2,2,5,0,0,0,0,5,0,0,30\n"));
  CHECK(values_in(made.rows("operator_details.csv")) ==
        values_in("aten::mm,\"2;\r\n3\",,10,20,0,20,0,20\naclnnMm,,,10,10,20,20,20,20\n"
                  "aten::add,,,10,10,5,5,0,0\n"));
  CHECK(made.result("kernel_details.csv").starts_with("Step Id,Device_id,Stream ID,Name,"));
  CHECK(made.rows("kernel_details.csv").starts_with("1,2,2,Mm,"));
  CHECK_CONTAINS(made.rows("kernel_details.csv"), "\n2,2,2,Add,");

  const std::string trace = made.result("trace_view.json");
  for (const char* part : {"Enqueue@Mm", "Dequeue@Mm", "torch_to_npu", "enqueue_to_dequeue",
                           R"("name":"GC","cat":"GC","ph":"X","pid":7202,"tid":7,)"}) {
    CHECK_CONTAINS(trace, part);
  }
  CHECK_FALSE(contains(to_lower(trace), "mindspore"));
}

TEST_CASE("torch: without op_mark, only a direct launch has an operator") {
  const HandMade made;
  made.drop("FRAMEWORK/torch.op_mark");
  CHECK(made.run().status == 0);
  CHECK_CONTAINS(values_in(made.rows("operator_details.csv")),
                 "|aclnnMm   10 10 0 0 0 0 |aten::add   10 10 5 5 0 0 |");
  CHECK(values_in(made.rows("step_trace_time.csv")) == values_in("2,2,5,0,0,0,0,5,0,0,30\n"));
}

TEST_CASE("torch: without markers there is one step, which has no number") {
  const HandMade made("Level1", false);
  CHECK(made.run().status == 0);
  CHECK(values_in(made.rows("step_trace_time.csv")) == values_in("2,,25,0,0,0,50,75,0,0,40\n"));
  CHECK(made.result("kernel_details.csv").starts_with("Device_id,"));
}

TEST_CASE("torch: Level0 keeps only the basic columns") {
  const HandMade made("Level0");
  CHECK(made.run().status == 0);
  CHECK(made.result("kernel_details.csv")
            .starts_with("Step Id,Device_id,Name,Type,Accelerator Core,Start Time(us),"
                         "Duration(us),Wait Time(us),Block Dim\n1,2,Mm,MatMul,AI_CORE,"));
}

TEST_CASE("torch: with no PROF folder there are the host's results") {
  const HandMade made;
  made.drop("PROF_1");
  made.put("FRAMEWORK/torch.memory_usage",
           Usage{22, 0, 1, 5}.bytes() + Usage{.time = 23, .address = 2, .component = 1}.bytes());
  const Finished run = made.run();
  CHECK_MESSAGE(run.status == 0, run.err);
  CHECK_CONTAINS(made.result("trace_view.json"),
                 R"("pid":7231,"tid":7,"ts":"1700000000000085.000")");
  CHECK_CONTAINS(values_in(made.rows("operator_details.csv")), "|aten::add   10 10 0 0 0 0 |");
  CHECK(values_in(made.rows("memory_record.csv")) ==
        values_in("PTA,1700000000000022,5,64,8,99,NPU:3\nPTA+GE,1700000000000022,5,64,8,99,NPU:3\n"
                  "WORKSPACE,1700000000000023,0,64,8,99,NPU:3\n"));
  CHECK(made.rows("operator_memory.csv").starts_with("aten::mm,2"));
  CHECK_FALSE(made.has_result("step_trace_time.csv"));
}

TEST_CASE("torch: files that are not decoded are named, with what to do") {
  const HandMade made;
  const std::vector<std::string> files = {"torch.param_tensor_info", "torch.python_func_call",
                                          "torch.python_module_call"};
  for (const std::string& file : files) made.put("FRAMEWORK/" + file, "x");
  CHECK(made.run().status == 0);
  const std::string summary = made.read("out/summary.json");
  for (const std::string& file : files) CHECK_CONTAINS(summary, file);
  CHECK_CONTAINS(summary, "run torch_npu.profiler.profiler.analyse");
}

TEST_CASE("torch: lost operators make the run partial, and the device's results stay") {
  const HandMade made;
  made.put("profiler_info_0.json",
           R"({"config": {"common_config": {"activities": ["ProfilerActivity.CPU"]}}})");
  SUBCASE("missing") {
    made.drop("FRAMEWORK/torch.op_range");
  }
  SUBCASE("cut short") {
    made.put("FRAMEWORK/torch.op_range", Range{"a"}.bytes().substr(0, 30));
  }
  const Finished run = made.run();
  CHECK(run.status == 3);
  CHECK(run.says("FRAMEWORK/torch.op_range"));
  CHECK_CONTAINS(made.rows("kernel_details.csv"), ",Add,");
}

TEST_CASE("torch: torch_npu's own results are carried over, and tracemill's are made anew") {
  const HandMade made;
  const std::string table = "in/" + capture + results + "operator_details.csv";
  SUBCASE("torch_npu's") {
    made.put(results + "operator_details.csv", "Name\ntheirs\n");
    made.run();
    CHECK(made.rows("operator_details.csv") == "theirs\n");
    CHECK_FALSE(made.has_result("trace_view.json"));
  }
  SUBCASE("tracemill's") {
    REQUIRE(made.run("in").status == 0);
    CHECK_CONTAINS(made.read(table), "aten::mm");
    made.put("FRAMEWORK/torch.op_range", Range{"later", 1, 2}.bytes());
    CHECK(made.run("in").status == 0);
    CHECK_CONTAINS(made.read(table), "later");
  }
}

TEST_CASE("torch: a simulated job gets the verdict of its MindSpore form") {
  std::set<std::string> verdicts;
  for (const std::string fault :
       {"", " --fault slow_compute:ranks=2", " --fault host_bound:ranks=1",
        " --fault data_wait:ranks=3", " --pipeline-stages 2 --run-ahead --fault stall:ranks=1"}) {
    CAPTURE(fault);
    const auto [ours, our_cost] = SynthesizedJob("--layers 1 --framework torch" + fault).verdict();
    const auto [theirs, their_cost] = SynthesizedJob("--layers 1 --mode eager" + fault).verdict();
    CHECK(ours == theirs);
    CHECK(our_cost == doctest::Approx(their_cost).epsilon(0.01));
    verdicts.insert(ours);
  }
  CHECK(verdicts.size() == 5);
}

TEST_CASE("torch: communication files follow the markers and the level") {
  const SynthesizedJob job(
      "--framework torch --inference --ranks 2 --tensor-parallel 2 --layers 1 --steps 1");
  SUBCASE("without markers the one key is step") {
    job.run();
    for (const char* name : {"/communication.json", "/communication_matrix.json"}) {
      const JsonDocument file(job.read(job.find("out", name)), name);
      CHECK(file.root()["step"]["collective"].is_object());
    }
  }
  SUBCASE("Level_none has no kernel, step or communication files") {
    for (const char* name : {"profiler_info_0.json", "profiler_info_1.json"}) {
      std::string info = job.read(job.find("in", name));
      job.write(job.find("in", name), info.replace(info.find("Level1"), 6, "Level_none"));
    }
    job.run("mindspore");
    for (const char* name : {"/kernel_details.csv", "/step_trace_time.csv", "/communication.json",
                             "/communication_matrix.json"}) {
      CHECK_MESSAGE(job.find("out", name) == "", name);
    }
    CHECK_CONTAINS(job.read(job.find("out", "/operator_details.csv")), "aten::");
  }
}

}  // namespace
}  // namespace tracemill::test::torch
