#include "stages/captures/file_name.hpp"
#include "tests/stages/captures/discovered.hpp"

namespace tracemill::test {
namespace {

using State = FoundCapture::State;

TEST_CASE("a file's name gives its role") {
  const std::vector<std::pair<std::string, std::string>> roles{
      {"op_summary_20250101120000.csv", "op_summary"},
      {"op_summary_slice_3_20250101120000.csv.zst", "op_summary"},
      {"op_summary.CSV", "op_summary"},
      {"op_summary_0_4294967295_2.csv", "op_summary"},
      {"msprof_slice_0_20250101120000.json.gz", "timeline"},
      {"npu_mem_20250101120000.csv", "npu_mem"},
      {"npu_module_mem_20250101120000.csv", "npu_module_mem"},
      {"aicpu_20250101120000.csv", "aicpu"},
      {"op_range_12", "op_range_v25"},
      {"info.json.3", "device_info"},
      {"profiler_info.json", "profiler_info"},
      {"msprof_tx_20250101120000.json", ""},
      {"msprof_20250101120000.db", "database"},
      {"ascend_pytorch_profiler_7.db.zst", "database"},
      {"communication_analyzer.db", "analysis_database"},
      {"mindstudio_insight_data.db", ""},
      {"step_trace_20250101120000.json", ""},
      {"step_trace_time.csv", ""},
      {"step_trace_raw_0_detail_time.csv", ""},
      {"aicpu_mi_20250101120000.csv", ""},
      {"aicpu_intermediate_0.csv", ""},
      {"communication_statistic_20250101120000.csv", ""},
      {"op_summary_slice.csv", ""}};
  for (const auto& [name, expected] : roles) {
    CHECK_MESSAGE(captures::parse_input_name(name).role == expected, std::string(name));
  }
}

TEST_CASE("a MindSpore capture is found at any depth, with its files and settings") {
  const Inputs inputs;
  const std::string folder = "a b/第1/w_7_20250101120000000_ascend_ms";
  inputs.add(folder, {"FRAMEWORK/mindspore.op_range", "FRAMEWORK/pipeline_profiling_5.json",
                      "PROF_1/mindstudio_profiler_output/msprof_20250101120000.json",
                      "PROF_1/mindstudio_profiler_output/msprof_20250101120000.db",
                      "PROF_1/analyze/communication.json", "PROF_1/host/start_info", "logs/a.log"});
  inputs.write("in/" + folder + "/PROF_1/device_4/info.json.4",
               R"({"hostname": "node9", "rank_id": 2})");
  inputs.write("in/" + folder + "/profiler_info_5.json",
               R"({"ms_version": "2.6.0rc1", "jit_level": "O2", "profiler_parameters":
                   {"profiler_level": "Level1", "is_set_schedule": false}})");

  const auto [capture, state, problems, job] = inputs.only_capture();
  CHECK(state == State::ready);
  CHECK(lines_of(problems) == "");
  CHECK(capture.name == folder);
  CHECK(capture.rank == 5);
  CHECK(capture.device == 4);
  CHECK(capture.host == "node9");
  CHECK(capture.files.size() == 9);
  CHECK(names_of(capture, "") == "msprof_20250101120000.db a.log");
  CHECK(capture.files_of(role::communication).at(0)->name == "PROF_1/analyze/communication.json");
  CHECK(capture.files_of(role::op_range).at(0)->size == 2);

  const CaptureInfo info = info_of(capture);
  CHECK(info.kind == CaptureKind::mindspore);
  CHECK(info.has_prof_folder);
  CHECK(info.jit_level == "O2");
  CHECK(info.profiler_level == "Level1");
  CHECK(info.is_set_schedule == false);
  CHECK(info.mindspore_older_than(2, 7));
  CHECK(info.mindspore_older_than(2, 10));
  CHECK_FALSE(info.mindspore_older_than(2, 6));
  CHECK_FALSE(CaptureInfo().mindspore_older_than(9, 9));
}

TEST_CASE("each kind is recognised, and those without a rank take the lowest free ones") {
  const Inputs inputs;
  inputs.add("a_cpu", {"profiler_info_1.json", "FRAMEWORK/cpu_op_execute_timestamp_1.txt"});
  inputs.add("b", {"PROF_10/mindstudio_profiler_output/op_summary.csv",
                   "PROF_9/mindstudio_profiler_output/op_summary.csv"});
  inputs.add("c", {"mindstudio_profiler_output/msprof.json"});
  inputs.add("d", {"ASCEND_PROFILER_OUTPUT/kernel_details.csv"});
  inputs.add("e", {"op_summary.csv"});
  inputs.add("f", {"PROF_1/device_0/data/stars_soc.data.0.slice_0"});
  inputs.add("g", {"pipeline_profiling_7.json"});
  inputs.add("h", {"trace_view.json", "op_statistic.csv"});
  inputs.add("nothing", {"notes.txt", "info.json", "profiler_info_20.json", "cache.db"});
  CHECK(captures_of(inputs.discover()) ==
        "0 msprof b/PROF_9\n1 mindspore a_cpu\n2 msprof b/PROF_10\n3 msprof c\n4 analysed d\n"
        "5 loose e\n6 raw f/PROF_1\n7 loose g\n8 analysed h\n");
}

TEST_CASE("the rank comes from the first place that has one") {
  const Inputs inputs;
  inputs.add("w_ascend_ms", {"FRAMEWORK/pipeline_profiling_3.json",
                             "PROF_1/mindstudio_profiler_output/op_summary.csv"});
  CHECK(inputs.only_capture().capture.rank == 3);
  inputs.write("in/w_ascend_ms/PROF_1/device_0/info.json.0", R"({"rank_id": -1})");
  inputs.write("in/w_ascend_ms/PROF_1/host/info.json", R"({"rank_id": "4"})");
  CHECK(inputs.only_capture().capture.rank == 4);
  inputs.write("in/w_ascend_ms/PROF_1/device_0/info.json.0", R"({"rank_id": 5})");
  CHECK(inputs.only_capture().capture.rank == 5);
  inputs.add("w_ascend_ms", {"profiler_info_6.json"});
  CHECK(inputs.only_capture().capture.rank == 6);
}

TEST_CASE("without a device folder, the device comes from the table") {
  const Inputs inputs;
  inputs.write("in/PROF_1/mindstudio_profiler_output/op_summary.csv",
               "Op Name;device_id;Task ID\r\nAdd;6;1\r\n");
  CHECK(inputs.only_capture().capture.device == 6);
}

TEST_CASE("a 2023 export takes the files beside it that name its rank") {
  const Inputs inputs;
  inputs.add(
      "profiler",
      {"PROF_a/device_4/summary/op_summary_4_1_10.csv",
       "PROF_a/device_4/summary/op_summary_4_1_2.csv", "PROF_b/device_5/timeline/hccl_5_1_1.json",
       "PROF_b/device_5/timeline/msprof_5_1_1.json", "profiler_info_0.json",
       "pipeline_profiling_0.json", "pipeline_profiling_1.json", "pipeline_profiling_2.json"});
  inputs.write("in/profiler/PROF_a/device_4/info.json.4", R"({"rank_id": 1})");
  inputs.write("in/profiler/PROF_b/device_5/info.json.5", R"({"rank_id": 0})");

  const Discovery discovery = inputs.discover();
  CHECK(captures_of(discovery) ==
        "0 msprof profiler/PROF_b\n1 msprof profiler/PROF_a\n2 loose profiler\n");
  CHECK(names_of(discovery.captures[0].capture, role::timeline) == "msprof_5_1_1.json");
  CHECK(names_of(discovery.captures[0].capture, role::profiler_info) == "profiler_info_0.json");

  const Capture& capture = discovery.captures[1].capture;
  CHECK(info_of(capture).layout_2023);
  CHECK(capture.device == 4);
  CHECK(capture.files_of(role::minddata_pipeline).at(0)->name == "../pipeline_profiling_1.json");
  CHECK(names_of(capture, role::op_summary) == "op_summary_4_1_2.csv op_summary_4_1_10.csv");
  CHECK(iteration_of(*capture.files_of(role::op_summary).at(1)) == 10);
  CHECK_FALSE(iteration_of({.name = "op_summary_slice_1_20250101120000.csv"}));
}

TEST_CASE("loose files of several ranks are several captures, also after a run in place") {
  const Inputs inputs;
  inputs.add("d", {"pipeline_profiling_0.json", "pipeline_profiling_1.json",
                   "device_queue_profiling_1.txt", "rank_1/ASCEND_PROFILER_OUTPUT/x.csv"});
  const Discovery discovery = inputs.discover();
  CHECK(captures_of(discovery) == "0 loose d/rank_0\n1 loose d/rank_1\n");
  CHECK(discovery.captures[0].capture.files.size() == 1);
  CHECK(discovery.captures[1].capture.files.size() == 2);
}

TEST_CASE("results are read only where there is no export") {
  const Inputs inputs;
  const std::vector<std::string> results{
      "ASCEND_PROFILER_OUTPUT/trace_view.json", "ASCEND_PROFILER_OUTPUT/memory_record.csv",
      "ASCEND_PROFILER_OUTPUT/dataset.csv", "FRAMEWORK/mindspore.op_range"};

  SUBCASE("MindSpore deleted the export and left the raw data") {
    inputs.add("w_ascend_ms", results);
    inputs.add("w_ascend_ms", {"PROF_1/host/data/x"});
    const FoundCapture found = inputs.only_capture();
    CHECK(found.state == State::ready);
    CHECK(is_analysed(found.capture));
    CHECK(names_of(found.capture, role::timeline) == "trace_view.json");
    CHECK(names_of(found.capture, role::analysed_memory_record) == "memory_record.csv");
    CHECK(names_of(found.capture, role::analysed_other) == "dataset.csv");
    CHECK(names_of(found.capture, role::op_range) == "");
  }
  SUBCASE("the export is still there") {
    inputs.add("w_ascend_ms", results);
    inputs.add_rank("w_ascend_ms", 0);
    CHECK(captures_of(inputs.discover()) == "0 mindspore w_ascend_ms\n");
    CHECK(inputs.only_capture().capture.files.size() == 3);
  }
  SUBCASE("a CPU-only capture never had one") {
    inputs.add("w_ascend_ms", results);
    CHECK(captures_of(inputs.discover()) == "0 mindspore w_ascend_ms\n");
    CHECK_FALSE(info_of(inputs.only_capture().capture).has_prof_folder);
  }
  SUBCASE("torch_npu's results always count") {
    inputs.add("w_ascend_pt", results);
    inputs.add_rank("w_ascend_pt", 0);
    CHECK(captures_of(inputs.discover()) == "0 analysed w_ascend_pt\n");
    CHECK(names_of(inputs.only_capture().capture, role::op_summary) == "");
  }
}

TEST_CASE("a raw capture says which commands export it") {
  const Inputs inputs;
  inputs.add("it's_ascend_ms",
             {"FRAMEWORK/mindspore.op_range", "PROF_1/host/data/x", "PROF_1/host/sqlite/time.db"});
  const FoundCapture found = inputs.only_capture();
  CHECK(found.state == State::needs_preparing);
  const std::string output = "'--output=" + inputs.path("in/it") + R"('\''s_ascend_ms/PROF_1')";
  CHECK(lines_of(found.problems) ==
        "damage holds only raw data, which only CANN's msprof can read, since no device's folder "
        "names the chip. To export text, run: msprof --export=on " +
            output + " && msprof --analyze=on --rule=communication,communication_matrix " + output +
            "\n");
}

TEST_CASE("a capture whose only database is none fails, and names it") {
  for (const char* name : {"PROF_1/msprof_20250101120000.db", "x/msprof_20250101120000.db",
                           "w_ascend_pt/ASCEND_PROFILER_OUTPUT/ascend_pytorch_profiler_0.db"}) {
    const Inputs inputs;
    inputs.add(".", {name});
    const FoundCapture found = inputs.only_capture();
    CHECK(found.state == State::unusable);
    CHECK_CONTAINS(lines_of(found.problems), ".db: is not an SQLite database");
  }
}

TEST_CASE("a capture that was never filled fails under its rank") {
  const Inputs inputs;
  inputs.add("w_ascend_ms", {"profiler_info_3.json"});
  const FoundCapture found = inputs.only_capture();
  CHECK(found.capture.rank == 3);
  CHECK(found.state == State::unusable);
  CHECK_CONTAINS(lines_of(found.problems), "damage holds no profiling data");
}

TEST_CASE("each device of one PROF folder is a rank") {
  const Inputs inputs;
  inputs.add("w_ascend_ms",
             {"FRAMEWORK/mindspore.op_range", "PROF_1/mindstudio_profiler_output/op_summary.csv",
              "PROF_1/analyze/communication.json"});
  inputs.write("in/w_ascend_ms/profiler_info_1.json",
               R"({"ms_profiler_info": {"device_id": "5"}})");
  inputs.write("in/w_ascend_ms/PROF_1/device_4/info.json.4", R"({"rank_id": 1})");
  inputs.write("in/w_ascend_ms/PROF_1/device_5/info.json.5", R"({"rank_id": 1})");

  const Discovery discovery = inputs.discover();
  CHECK(captures_of(discovery) ==
        "0 mindspore w_ascend_ms/device_4\n1 mindspore w_ascend_ms/device_5\n");
  for (const auto& [capture, state, problems, job] : discovery.captures) {
    CHECK(capture.device == capture.rank + 4);
    CHECK(info_of(capture).shares_export);
    CHECK(names_of(capture, role::op_summary) == "op_summary.csv");
    CHECK(names_of(capture, role::op_range) == (capture.rank == 1 ? "mindspore.op_range" : ""));
    CHECK(names_of(capture, role::communication) == "");
    CHECK_CONTAINS(lines_of(problems), "note PROF_1/analyze/communication.json: not used");
  }
}

TEST_CASE("the devices of a 2023 export have files of their own") {
  const Inputs inputs;
  inputs.add("PROF_1",
             {"device_0/summary/op_summary_0_1_1.csv", "device_1/summary/op_summary_1_1_1.csv"});
  const Discovery discovery = inputs.discover();
  CHECK(captures_of(discovery) == "0 msprof PROF_1/device_0\n1 msprof PROF_1/device_1\n");
  CHECK(names_of(discovery.captures[1].capture, role::op_summary) == "op_summary_1_1_1.csv");
  CHECK_FALSE(info_of(discovery.captures[1].capture).shares_export);
}

}  // namespace
}  // namespace tracemill::test
