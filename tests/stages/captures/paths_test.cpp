#include <unistd.h>

#include "stages/captures/candidate.hpp"
#include "tests/stages/captures/discovered.hpp"

namespace tracemill::test {
namespace {

void link(const Inputs& inputs, const std::string& name, const std::string& target) {
  REQUIRE(::symlink(target.c_str(), inputs.path(name).c_str()) == 0);
}

template <class Error>
std::string refusal(const Inputs& inputs, const std::vector<std::string>& paths) {
  try {
    inputs.discover(paths);
  } catch (const Error& error) {
    return error.what();
  }
  return "no refusal";
}

TEST_CASE("a capture that is the input keeps its name, however the path is written") {
  const Inputs inputs;
  inputs.add_rank("w", 2);
  inputs.add("w", {"ASCEND_PROFILER_OUTPUT/kernel_details.csv"});
  link(inputs, "latest", "in/w");
  for (const char* path : {"in/w", "in/w/", "in/w/.", "latest", "in/w/ASCEND_PROFILER_OUTPUT"}) {
    CHECK(captures_of(inputs.discover({path})) == "2 mindspore w\n");
  }
  CHECK(captures_of(inputs.discover({"in/w"}, "in/w/")) == "2 mindspore .\n");
  CHECK(captures_of(inputs.discover({"in"}, "in")) == "2 mindspore w\n");
}

TEST_CASE("a run in place leaves nothing that discovery takes for input") {
  const Inputs inputs;
  inputs.add("PROF_1", {"mindstudio_profiler_output/op_summary.csv", ".tracemill/lock",
                        "summary.json", "report.html", "profiler/framework_raw_0.csv",
                        "ASCEND_PROFILER_OUTPUT/kernel_details.csv"});
  inputs.write("in/PROF_1/profiler_info_9.json", R"({"written_by": "tracemill"})");
  const Discovery discovery = inputs.discover({"in/PROF_1"}, "in/PROF_1");
  CHECK(captures_of(discovery) == "0 msprof .\n");
  CHECK(discovery.captures.at(0).capture.files.size() == 1);
}

TEST_CASE("a capture that is reached twice counts once, under its real name") {
  const Inputs inputs;
  inputs.add_rank("run1/w", 0);
  inputs.add_rank("../elsewhere/run2/w", 1);
  link(inputs, "in/latest", "run1");
  link(inputs, "in/newest", "../elsewhere/run2");
  link(inputs, "in/run2", "../elsewhere/run2");
  link(inputs, "in/run1/loop", "..");
  link(inputs, "in/run1/above", "../..");
  link(inputs, "elsewhere/run2/self", ".");
  const std::string expected = "0 mindspore run1/w\n1 mindspore run2/w\n";
  CHECK(captures_of(inputs.discover()) == expected);
  CHECK(captures_of(inputs.discover({"in/run1/w", "in", "in/latest", "in"})) == expected);
}

TEST_CASE("dead links are named") {
  const Inputs inputs;
  inputs.add_rank("w", 0);
  link(inputs, "in/ring", "ring");
  link(inputs, "in/w/PROF_1/mindstudio_profiler_output/msprof.json", "gone");
  const Discovery discovery = inputs.discover();
  CHECK(lines_of(discovery.problems) ==
        "note " + inputs.path("in/ring") + ": is a link to nothing\n");
  CHECK(lines_of(discovery.captures.at(0).problems) ==
        "damage PROF_1/mindstudio_profiler_output/msprof.json: cannot be read: No such file or "
        "directory\n");
}

TEST_CASE("an OUT is skipped when it is nested, and read when it is the input") {
  const Inputs inputs;
  inputs.add_rank("w", 0);
  inputs.add("old", {".tracemill/lock", "w/ASCEND_PROFILER_OUTPUT/communication.json",
                     "w/profiler_info_0.json", "profiler/aicpu_intermediate_0.csv",
                     "profiler/step_trace_raw_0_detail_time.csv",
                     "cluster_analysis_output/communication_group.json"});
  inputs.add("new", {"w/ASCEND_PROFILER_OUTPUT/kernel_details.csv"});

  const Discovery discovery = inputs.discover({"in"}, "in/new");
  CHECK(captures_of(discovery) == "0 mindspore w\n");
  CHECK_CONTAINS(lines_of(discovery.problems),
                 "old: skipped, as it holds an earlier run's results");
  CHECK(captures_of(inputs.discover({"in/old"})) == "0 analysed w\n");
}

TEST_CASE("a nested folder that was analysed in place is still input") {
  const Inputs inputs;
  inputs.add_rank("job/w", 0);
  inputs.add("job", {".tracemill/lock", "w/ASCEND_PROFILER_OUTPUT/kernel_details.csv"});
  CHECK(captures_of(inputs.discover()) == "0 mindspore job/w\n");
}

TEST_CASE("inputs whose results would clash are a usage error") {
  const Inputs inputs;
  inputs.add_rank("a/w", 0);
  inputs.add_rank("b/w", 1);
  CHECK_CONTAINS(refusal<UsageError>(inputs, {"in/a", "in/b"}),
                 inputs.path("in/a/w") + " and " + inputs.path("in/b/w") +
                     " would both be written to w in OUT");
}

TEST_CASE("an input without captures is refused") {
  const Inputs inputs;
  inputs.add("a", {"notes.txt"});
  const std::string message = refusal<std::runtime_error>(inputs, {"in"});
  CHECK_CONTAINS(message, "no captures found in " + inputs.path("in"));
  for (const char* sought : {"*_ascend_ms", "PROF_*", "ASCEND_PROFILER_OUTPUT", "op_summary"}) {
    CHECK_CONTAINS(message, sought);
  }
  CHECK_CONTAINS(refusal<std::runtime_error>(inputs, {"gone"}), "gone: No such file or directory");
  CHECK_CONTAINS(refusal<UsageError>(inputs, {"in/a/notes.txt"}), "notes.txt is not a folder");
}

// Permissions do not stop root, so the failure is planted in the tree.
TEST_CASE("a folder that cannot be listed is damage") {
  const Inputs inputs;
  inputs.add_rank("a", 0);
  captures::Folder root = captures::walk(std::vector{inputs.path("in")}, "").front();
  captures::Folder& capture = root.folders.front();
  capture.folders.push_back(
      {.name = "FRAMEWORK", .path = capture.path + "/FRAMEWORK", .error = "Permission denied"});
  root.folders.push_back({.name = "b", .path = "/in/b", .error = "Permission denied"});

  const auto [candidates, problems] = captures::recognise(root);
  CHECK(lines_of(problems) ==
        "damage /in/b: cannot be listed: Permission denied; any captures in it are left out\n");
  CHECK(lines_of(candidates.at(0).problems) ==
        "damage FRAMEWORK: cannot be listed: Permission denied; its files are left out\n");
}

}  // namespace
}  // namespace tracemill::test
