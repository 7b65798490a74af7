#include "stages/captures/register.hpp"
#include "tests/support/check.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/testing.hpp"

namespace tracemill {
namespace {

using Files = std::map<std::string, std::string>;

TEST_CASE("metadata is copied") {
  StageTest test(register_captures_stages, "metadata_copier");
  test.file("profiler_info_0.json", "{ }", role::profiler_info);
  test.file("profiler_metadata.json", "{  }", role::profiler_metadata);
  CHECK(test.run().files ==
        Files{{"rank_0/profiler_info_0.json", "{ }"}, {"rank_0/profiler_metadata.json", "{  }"}});
}

TEST_CASE("a capture without profiler_info gets a minimal one") {
  StageTest test(register_captures_stages, "metadata_copier");
  test.capture().device = 4;
  test.capture().host = "node1";
  CHECK(test.run().files.at("rank_0/profiler_info_0.json") ==
        R"({"written_by":"tracemill","hostname":"node1",)"
        R"("ms_profiler_info":{"rank_id":"0","device_id":"4"}})"
        "\n");
}

TEST_CASE("an analysed capture's results are copied whole") {
  StageTest test(register_captures_stages, "analysed_copier");
  test.file("ASCEND_PROFILER_OUTPUT/kernel_details.csv", "a;b\r\n", role::kernel_details);
  test.file("ASCEND_PROFILER_OUTPUT/kernel_details.csv.gz", "twin");
  test.file("ASCEND_PROFILER_OUTPUT/more/notes.txt", "notes");
  test.file("trace_view.json", "[]", role::timeline);
  test.file("profiler_info_0.json", "{}", role::profiler_info);
  test.file("logs/a.log", "log");

  SUBCASE("but not an export's") {
    CHECK(test.run().files.empty());
  }
  SUBCASE("with a note if steps were chosen") {
    set_info(test.capture(), {.kind = CaptureKind::analysed});
    const StageResult result = test.option("steps", "3-5").run();
    CHECK(result.files == Files{{"rank_0/ASCEND_PROFILER_OUTPUT/kernel_details.csv", "a;b\r\n"},
                                {"rank_0/ASCEND_PROFILER_OUTPUT/more/notes.txt", "notes"},
                                {"rank_0/ASCEND_PROFILER_OUTPUT/trace_view.json", "[]"}});
    CHECK_CONTAINS(result.problem_lines(), "copied whole, not cut to steps 3-5");
    CHECK(result.exit_status == 0);
  }
}

TEST_CASE("an analysed capture's files that no stage reads are checked for being cut") {
  const auto problems_of = [](const std::string& name, const std::string& text) {
    StageTest test(register_captures_stages, "analysed_copier");
    set_info(test.capture(), {.kind = CaptureKind::analysed});
    test.file("ASCEND_PROFILER_OUTPUT/" + name, text, role::analysed_other);
    const StageResult result = test.run();
    CHECK(result.files.at("rank_0/ASCEND_PROFILER_OUTPUT/" + name) == text);
    CHECK(result.exit_status == (result.problems.empty() ? 0 : 3));
    return result.problem_lines();
  };
  CHECK_CONTAINS(problems_of("a.csv", ""), "a.csv: is empty; copied it as it is");
  CHECK_CONTAINS(problems_of("a.csv", "a,b,c\n1,\"2,\n\",3\n4,5"), "line 4: ends inside a row");
  CHECK_CONTAINS(problems_of("a.csv", "a,b\n1,\"2"), "line 2: ends inside a row");
  CHECK_CONTAINS(problems_of("a.json", "{\"a\": [1"), "is cut short");

  CHECK(problems_of("a.csv", "a,b\n1,2").empty());
  CHECK(problems_of("ragged.csv", "a,b,c\n1,2\n3,4").empty());
  CHECK(problems_of("a.json", "{}").empty());
  CHECK(problems_of("analyse.done", "").empty());
}

}  // namespace
}  // namespace tracemill
