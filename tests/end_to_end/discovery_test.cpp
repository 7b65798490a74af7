#include <sys/stat.h>

#include "tests/support/check.hpp"
#include "tests/support/command.hpp"

namespace tracemill::test {
namespace {

constexpr const char* kernels_header =
    "Device_id,Op Name,OP Type,Task Type,Task Start Time(us),Task Duration(us)\n";

std::string kernel_row(int device, const std::string& name, const char* seconds = "1760000000") {
  return std::to_string(device) + ',' + name + ",Add,AI_CORE," + seconds + "000000.000,2.000\n";
}

void add_export(const Folder& folder, const std::string& prof, const std::string& rows) {
  folder.write(prof + "/mindstudio_profiler_output/op_summary_20250101120000.csv",
               kernels_header + rows);
}

void add_rank(const Folder& folder, const std::string& capture, int rank, const std::string& rows) {
  folder.write(capture + "/profiler_info_" + std::to_string(rank) + ".json", "{}");
  add_export(folder, capture + "/PROF_1", rows);
}

Finished run(const Folder& folder, const std::string& input, const std::string& output,
             const std::vector<std::string>& more = {},
             const std::vector<std::string>& environment = {}) {
  std::vector<std::string> arguments{"run", folder.path(input), "-o", folder.path(output)};
  arguments.insert(arguments.end(), more.begin(), more.end());
  return run_tracemill(arguments, environment);
}

std::string kernels_in(const Folder& folder, const std::string& capture) {
  return folder.read(capture + "/ASCEND_PROFILER_OUTPUT/kernel_details.csv");
}

TEST_CASE("a run in place can be repeated, and sees a changed export") {
  const Folder folder;
  add_rank(folder, "w", 0, kernel_row(0, "first"));
  add_rank(folder, "w_ascend_pt", 0, kernel_row(0, "first"));
  add_export(folder, "PROF_2", kernel_row(0, "first"));
  for (const std::string capture : {"w", "w_ascend_pt", "PROF_2"}) {
    CHECK(run(folder, capture, capture).status == 0);
    CHECK_CONTAINS(kernels_in(folder, capture), "first");
    const std::vector<std::string> files = folder.list(capture);

    add_export(folder, capture == "PROF_2" ? capture : capture + "/PROF_1",
               kernel_row(0, "second"));
    CHECK(run(folder, capture, capture).status == 0);
    CHECK_CONTAINS(kernels_in(folder, capture), "second");
    CHECK(folder.list(capture) == files);
  }
  CHECK(folder.read("w/profiler_info_0.json") == "{}");
}

TEST_CASE("OUT is valid input, and is skipped where it is nested") {
  const Folder folder;
  add_export(folder, "in/PROF_1", kernel_row(2, "a"));
  folder.write("in/PROF_1/host/info.json", R"({"rank_id": 6})");
  CHECK(run(folder, "in", "in/out").status == 0);
  CHECK(run(folder, "in", "other").status == 0);
  CHECK_FALSE(folder.exists("other/out"));

  CHECK(run(folder, "in/out", "again").status == 0);
  CHECK(folder.exists("again/PROF_1/profiler_info_6.json"));
  CHECK(folder.differences("in/out/PROF_1", "again/PROF_1").empty());
  CHECK(run(folder, "in/out", "cluster", {"-p", "cluster"}).status == 0);
  CHECK_FALSE(folder.exists("cluster/PROF_1"));
}

TEST_CASE("an analysed capture is left as it is by a run in place") {
  const Folder folder;
  const std::string table = "Name,Start Time(us),Duration(us)\r\na,1,2\r\n";
  folder.write("in/w_ascend_pt/ASCEND_PROFILER_OUTPUT/kernel_details.csv", table);
  for (int round = 0; round < 2; ++round) {
    CHECK(run(folder, "in", "in").status == 0);
    CHECK(kernels_in(folder, "in/w_ascend_pt") == table);
  }
}

TEST_CASE("only the newer capture of a rank feeds profiler/") {
  const Folder folder;
  add_rank(folder, "in/a_20250102120000_ascend_ms", 0, kernel_row(0, "newer"));
  add_rank(folder, "in/b_20250101120000_ascend_ms", 0, kernel_row(0, "older"));
  CHECK(run(folder, "in", "out").status == 0);
  CHECK_CONTAINS(kernels_in(folder, "out/b_20250101120000_ascend_ms"), "older");
  CHECK_CONTAINS(folder.read("out/profiler/framework_raw_0.csv"), "newer");
  CHECK_CONTAINS(folder.read("out/summary.json"), R"("job":"b","in_job":false)");
}

TEST_CASE("each device of a shared export gets only its own data") {
  const Folder folder;
  add_export(folder, "in/PROF_1", kernel_row(4, "four") + kernel_row(5, "five"));
  folder.write("in/PROF_1/device_4/info.json.4", "{}");
  folder.write("in/PROF_1/device_5/info.json.5", "{}");
  folder.write("in/PROF_1/mindstudio_profiler_output/msprof_20250101120000.json", R"([
      {"ph": "X", "pid": 14, "tid": 1, "name": "four", "ts": "1760000000000000.000", "dur": 2},
      {"ph": "X", "pid": 15, "tid": 1, "name": "five", "ts": "1760000000000000.000", "dur": 2},
      {"ph": "M", "pid": 14, "name": "process_labels", "args": {"labels": "NPU 4"}},
      {"ph": "M", "pid": 15, "name": "process_labels", "args": {"labels": "NPU 5"}}])");
  CHECK(run(folder, "in", "out").status == 0);
  for (const std::string file : {"kernel_details.csv", "trace_view.json"}) {
    const std::string text = folder.read("out/PROF_1/device_5/ASCEND_PROFILER_OUTPUT/" + file);
    CHECK_CONTAINS(text, "five");
    CHECK(text.find("four") == std::string::npos);
  }
}

TEST_CASE("a missing rank, or one from another day, makes the run partial") {
  const Folder folder;
  add_rank(folder, "in/a", 0, kernel_row(0, "a"));
  add_rank(folder, "in/c", 2, kernel_row(0, "a"));
  CHECK(run(folder, "in", "out").status == 3);
  CHECK_CONTAINS(folder.read("out/summary.json"), "\"missing\"");

  add_rank(folder, "in/b", 1, kernel_row(0, "a", "1760086400"));
  const Finished finished = run(folder, "in", "out");
  CHECK(finished.status == 3);
  CHECK(finished.says("24.0 hours after the job's median"));
}

TEST_CASE("inputs without captures, or that clash, are refused") {
  const Folder folder;
  folder.write("none/notes.txt", "");
  const Finished none = run(folder, "none", "out");
  CHECK(none.status == 1);
  CHECK_CONTAINS(none.err, "no captures found");

  add_rank(folder, "a/w", 0, kernel_row(0, "a"));
  add_rank(folder, "b/w", 1, kernel_row(0, "a"));
  const Finished clash = run(folder, "a", "out", {folder.path("b")});
  CHECK(clash.status == 2);
  CHECK_CONTAINS(clash.err, "would both be written to w");
}

TEST_CASE("--ascend-names gives bare exports the names that msprof-analyze looks for") {
  const Folder folder;
  add_export(folder, "in/PROF_1", kernel_row(0, "a"));
  add_rank(folder, "in/w_ascend_pt", 1, kernel_row(0, "a"));
  CHECK(run(folder, "in", "out", {"--ascend-names", "--shard", "0/1"}).status == 0);
  CHECK(run_tracemill({"merge", folder.path("out")}).status == 0);
  CHECK(folder.exists("out/PROF_1_ascend_ms/profiler_info_0.json"));
  CHECK(folder.exists("out/w_ascend_pt/profiler_info_1.json"));
  CHECK(run(folder, "in", "in", {"--ascend-names"}).status == 2);
}

TEST_CASE("a rerun says when MindStudio Insight would show old results") {
  const Folder folder;
  add_rank(folder, "in/a", 0, kernel_row(0, "first"));
  run(folder, "in", "out");
  folder.write("out/a/ASCEND_PROFILER_OUTPUT/mindstudio_insight_data.db", "");
  folder.write("out/cluster.db", "");
  CHECK_FALSE(run(folder, "in", "out", {"--force"}).says("Insight"));
  add_rank(folder, "in/a", 0, kernel_row(0, "second"));
  const Finished changed = run(folder, "in", "out");
  CHECK(changed.status == 0);
  CHECK(changed.says("OUTPUT/mindstudio_insight_data.db: the results beside it have changed"));
  CHECK(changed.says("note: cluster.db: the results beside it have changed"));
}

/// A raw capture, and a stand-in for msprof that runs `script` when asked to export.
class RawJob : public Folder {
 public:
  explicit RawJob(const std::string& script) {
    write("in/a b;c/PROF_1/host/data/x", "");
    add_export(*this, "made", kernel_row(0, "exported"));
    const std::string program =
        write("bin/msprof",
              "#!/bin/sh\necho \"called with $1\"\n[ \"$1\" = --export=on ] || exit 0\n"
              "prof=${2#--output=} made='" +
                  path("made") + "'\n" + script + '\n');
    ::chmod(program.c_str(), S_IRWXU);
  }

  Finished run_with(std::vector<std::string> settings) const {
    std::vector<std::string> arguments;
    for (std::string& setting : settings) {
      arguments.insert(arguments.end(), {"--set", setting.insert(0, "export.")});
    }
    return run(*this, "in", "out", arguments, {"PATH=" + path("bin") + ":/usr/bin:/bin"});
  }

  std::string log() const { return read("out/a b;c/PROF_1/msprof.log"); }
};

constexpr const char* exporting = R"(cp -r "$made"/* "$prof")";

TEST_CASE("msprof exports a raw capture once it is allowed to") {
  const RawJob job(exporting);
  const Finished refused = job.run_with({});
  CHECK(refused.status == 1);
  CHECK(refused.says("msprof --export=on '--output=" + job.path("in/a b;c/PROF_1") + "'"));
  CHECK(refused.says("--set export.allow=true"));
  CHECK(job.list("in").size() == 1);

  CHECK(job.run_with({"allow=true"}).status == 0);
  CHECK_CONTAINS(kernels_in(job, "out/a b;c/PROF_1"), "exported");
  CHECK_CONTAINS(job.log(), "called with --export=on\ncalled with --analyze=on\n");
}

TEST_CASE("a program that is not there is named") {
  const Finished finished = RawJob(exporting).run_with({"allow=true", "program=no-such-msprof"});
  CHECK(finished.status == 1);
  CHECK(finished.says("no-such-msprof is not on PATH"));
  CHECK(finished.says("--set export.program=PATH"));
}

TEST_CASE("an export that fails halfway is damage, and keeps its log") {
  const RawJob job(std::string(exporting) + "\necho out of memory >&2\nexit 7");
  const Finished finished = job.run_with({"allow=true"});
  CHECK(finished.status == 3);
  CHECK(finished.says("exited with status 7; its output is in a b;c/PROF_1/msprof.log"));
  CHECK(job.log().ends_with("called with --export=on\nout of memory\n"));
}

TEST_CASE("msprof is judged by its files, since it exits with 0 whatever happens") {
  const Finished nothing = RawJob("echo '[ERROR] no space'").run_with({"allow=true"});
  CHECK(nothing.status == 1);
  CHECK(nothing.says(
      "exited with status 0 but wrote no export; its output is in a b;c/PROF_1/msprof.log"));

  const RawJob tasks(exporting);
  tasks.write("in/a b;c/PROF_1/device_0/data/stars_soc.data.0.slice_0", "");
  const Finished half = tasks.run_with({"allow=true"});
  CHECK(half.status == 3);
  CHECK(half.says("but wrote no timeline"));

  const RawJob collectives(exporting);
  collectives.write("made/mindstudio_profiler_output/communication_statistic_1.csv", "");
  CHECK(collectives.run_with({"allow=true"}).says("but wrote no communication.json"));
}

TEST_CASE("an export that hangs is stopped") {
  const Finished finished = RawJob("exec sleep 600").run_with({"allow=true", "timeout=0.1"});
  CHECK(finished.status == 1);
  CHECK(finished.says("timed out"));
}

TEST_CASE("no more exports run at once than allowed") {
  const RawJob job(R"(mkdir "$made.busy" || exit 9; sleep 0.1; rmdir "$made.busy"; )" +
                   std::string(exporting));
  job.write("in/second/PROF_1/host/data/x", "");
  const Finished finished =
      job.run_with({"allow=true", "at_once=1", "program=" + job.path("bin/msprof")});
  CHECK(finished.status == 0);
  CHECK_CONTAINS(kernels_in(job, "out/second/PROF_1"), "exported");
}

}  // namespace
}  // namespace tracemill::test
