#include "tests/stages/captures/discovered.hpp"

namespace tracemill::test {
namespace {

FoundCapture loose_capture(const std::vector<std::string>& names) {
  const Inputs inputs;
  inputs.add("d", names);
  return inputs.only_capture();
}

TEST_CASE("slices are read in natural order, and a compressed twin is not read again") {
  std::vector<std::string> names{"msprof_slice_1.json.gz", "msprof_slice_11.json.zst"};
  std::string expected;
  for (int slice = 0; slice <= 10; ++slice) {
    names.push_back("msprof_slice_" + std::to_string(slice) + ".json");
    expected += names.back() + ' ';
  }
  const FoundCapture found = loose_capture(names);
  CHECK(names_of(found.capture, role::timeline) == expected + "msprof_slice_11.json.zst");
  CHECK(lines_of(found.problems) == "");
}

TEST_CASE("a gap in the slices is damage") {
  CHECK(lines_of(loose_capture({"msprof_slice_0.json", "msprof_slice_2.json"}).problems) ==
        "damage msprof_slice_2.json: slice 1 of this export is missing; kept the other 2 slices\n");
  CHECK(lines_of(loose_capture({"op_summary_slice_2.csv"}).problems) ==
        "damage op_summary_slice_2.csv: slices 0-1 of this export are missing; kept the other 1 "
        "slice\n");
}

TEST_CASE("the files of one export may be stamped seconds apart") {
  const FoundCapture found =
      loose_capture({"msprof_slice_0_20250101120001.json", "msprof_slice_1_20250101120000.json",
                     "msprof_slice_2_20250101120130.json", "op_summary_20250101120200.csv"});
  CHECK(found.capture.files_of(role::timeline).size() == 3);
  CHECK(found.capture.files_of(role::op_summary).size() == 1);
  CHECK(lines_of(found.problems) == "");
}

TEST_CASE("of two exports the newer is read and the older named") {
  const FoundCapture found =
      loose_capture({"msprof_slice_0_20250101120000.json", "msprof_slice_1_20250101120001.json",
                     "msprof_slice_2_20250101120002.json", "op_summary_20250101120003.csv",
                     "msprof_slice_0_20250101120010.json", "msprof_slice_1_20250101120011.json",
                     "op_summary_slice_0_20250101120012.csv"});
  CHECK(names_of(found.capture, role::timeline) ==
        "msprof_slice_0_20250101120010.json msprof_slice_1_20250101120011.json");
  CHECK(names_of(found.capture, role::op_summary) == "op_summary_slice_0_20250101120012.csv");
  CHECK(lines_of(found.problems) ==
        "note op_summary_20250101120003.csv: ignored, as op_summary_slice_0_20250101120012.csv is "
        "from a newer export\n"
        "note msprof_slice_0_20250101120000.json: ignored, as msprof_slice_0_20250101120010.json "
        "is from a newer export\n"
        "note msprof_slice_1_20250101120001.json: ignored, as msprof_slice_0_20250101120010.json "
        "is from a newer export\n"
        "note msprof_slice_2_20250101120002.json: ignored, as msprof_slice_0_20250101120010.json "
        "is from a newer export\n");
}

TEST_CASE("of two PROF folders in a capture the newer is read") {
  const Inputs inputs;
  inputs.add("w_ascend_ms", {"PROF_2_20250101120000000_A/mindstudio_profiler_output/msprof.json",
                             "PROF_1_20250102120000000_A/mindstudio_profiler_output/msprof.json"});
  const FoundCapture found = inputs.only_capture();
  REQUIRE(found.capture.files.size() == 1);
  CHECK(found.capture.files[0].name.starts_with("PROF_1_"));
  CHECK_CONTAINS(lines_of(found.problems), "note PROF_2_20250101120000000_A: ignored");
}

TEST_CASE("files that the settings promise are missed, unless the capture is analysed") {
  const Inputs inputs;
  inputs.add_rank("w", 0);
  inputs.write("in/w/profiler_info_0.json", R"({"profiler_parameters":
      {"activities": ["CPU", "NPU"], "profile_memory": true}})");
  CHECK(lines_of(inputs.only_capture().problems) ==
        "damage FRAMEWORK/mindspore.op_range: is missing although CPU activity was profiled; the "
        "results have no host events, launches or step markers\n"
        "damage FRAMEWORK/mindspore.memory_usage: is missing although profile_memory was on; there "
        "is no operator_memory.csv\n");

  SUBCASE("they arrive") {
    inputs.add("w", {"FRAMEWORK/op_range_0", "FRAMEWORK/mindspore.memory_usage.gz"});
  }
  SUBCASE("it is analysed") {
    inputs.remove("in/w/PROF_1");
    inputs.add("w", {"ASCEND_PROFILER_OUTPUT/trace_view.json"});
  }
  CHECK(lines_of(inputs.only_capture().problems) == "");
}

TEST_CASE("damaged metadata is named, and the capture is still read") {
  const Inputs inputs;
  inputs.add_rank("w", 3);
  inputs.write("in/w/profiler_info_3.json", "{\n\"ms_version\": \"2.");
  inputs.write("in/w/profiler_metadata.json", "[]");
  const FoundCapture found = inputs.only_capture();
  CHECK(found.capture.rank == 3);
  CHECK(found.state == FoundCapture::State::ready);
  CHECK_CONTAINS(lines_of(found.problems), "damage profiler_info_3.json, line 2");
  CHECK_CONTAINS(lines_of(found.problems), "is cut short");
  CHECK_CONTAINS(
      lines_of(found.problems),
      "damage profiler_metadata.json: is not a JSON object; went on without what it says");
}

TEST_CASE("metadata may be compressed or UTF-16") {
  using namespace std::string_view_literals;
  const Inputs inputs;
  inputs.add("PROF_1", {"mindstudio_profiler_output/op_summary.csv"});
  // A zstd frame with one stored block.
  inputs.write("in/PROF_1/host/info.json.zst", "\x28\xB5\x2F\xFD\x20\x0D\x69\0\0{\"rank_id\":7}"sv);
  std::string wide = "\xFF\xFE";
  for (const char c : R"({"hostname":"n1"})"sv) wide += {c, '\0'};
  inputs.write("in/PROF_1/device_0/info.json.0", wide);
  const FoundCapture found = inputs.only_capture();
  CHECK(lines_of(found.problems) == "");
  CHECK(found.capture.rank == 7);
  CHECK(found.capture.host == "n1");
}

TEST_CASE("ranks are missed between captures and below the world size") {
  const Inputs inputs;
  inputs.add_rank("a", 2);
  inputs.add_rank("b", 5);
  CHECK(inputs.discover().jobs.at(0).missing_ranks == std::vector{3, 4});
  inputs.write("in/a/profiler_metadata.json", R"({"distributed_args": {"world_size": "8",
      "tensor_model_parallel_size": 1, "data_parallel_size": 2, "pipeline_model_parallel_size": 4}})");
  const Discovery discovery = inputs.discover();
  CHECK(discovery.jobs.at(0).missing_ranks == std::vector{0, 1, 3, 4, 6, 7});
  const CaptureInfo info = info_of(discovery.captures.at(0).capture);
  CHECK(info.tensor_parallel_size == 1);
  CHECK(info.data_parallel_size == 2);
  CHECK(info.pipeline_parallel_size == 4);
}

TEST_CASE("a capture over an hour from the job's median is left out of the job") {
  constexpr std::int64_t start = 1'760'000'000'000'000'000;
  constexpr std::int64_t hour = 3'600'000'000'000;
  std::vector<CaptureOutcome> outcomes{{.in_job = true, .epoch_ns = start},
                                       {.in_job = true, .epoch_ns = start + hour},
                                       {.in_job = true, .epoch_ns = start - hour * 3 / 2},
                                       {.in_job = true},
                                       {.in_job = false, .epoch_ns = start + 9 * hour}};
  AscendCaptures().review(outcomes);
  for (const std::size_t index : {0, 1, 3}) CHECK(outcomes[index].in_job);
  for (const std::size_t index : {0, 1, 3, 4}) CHECK(outcomes[index].problems.empty());
  CHECK_FALSE(outcomes[2].in_job);
  CHECK(outcomes[2].status == CaptureStatus::degraded);
  CHECK_CONTAINS(lines_of(outcomes[2].problems),
                 "damage was recorded 1.5 hours before the job's median");
}

}  // namespace
}  // namespace tracemill::test
