// What users built on the first release: its plugins and its pipelines.
#include <filesystem>

#include <fmt/core.h>

#include "engine/files/file.hpp"
#include "tests/support/check.hpp"
#include "tests/support/command.hpp"
#include "tracemill/text.hpp"

namespace tracemill::test {
namespace {

std::string released_file(const std::string& name) {
  return engine::read_file(built_file("stored_fixtures/version_1/" + name));
}

struct ReleasedWork {
  ReleasedWork() {
    std::filesystem::create_symlink(built_file("released_plugins/build"), folder.path("build"));
  }

  void write_small_capture() const {
    const std::string capture = "job/host_1_20250101000000_ascend_ms/";
    folder.write(capture + "profiler_info_0.json", R"({"rank_id": 0})");
    folder.write(capture + "ASCEND_PROFILER_OUTPUT/kernel_details.csv",
                 "Name,Type,Accelerator Core,Start Time(us),Duration(us),Wait Time(us)\n"
                 "a,MatMul,AI_CORE,100,10,0\nb,Cast,AI_CPU,130,5,20\nc,MatMul,AI_CORE,137,2.5,2\n");
    folder.write(capture + "ASCEND_PROFILER_OUTPUT/step_trace_time.csv",
                 "Step,Computing,Communication(Not Overlapped),Overlapped,Communication,Free,Stage,"
                 "Bubble,Communication(Not Overlapped and Exclude Receive),Preparing\n"
                 "1,17.5,1,0,1,21,39.5,0,1,0\n");
    folder.write(capture + "loss.log", "starting\nepoch: 1 step: 1, loss is 2.25\n");
  }

  void synthesize() const {
    REQUIRE(run_tracemill(
                {"synth", folder.path("job"), "--ranks", "2", "--layers", "1", "--steps", "2"})
                .status == 0);
  }

  Finished run(const std::string& pipeline, const std::string& out = "out") const {
    return run_tracemill({"run", folder.path("job"), "-o", folder.path(out), "-p", pipeline});
  }

  /// Its `extends` then names the copies beside it.
  void copy_pipelines() const {
    for (const std::string& name : pipelines) {
      std::string text = released_file("configs/" + name + ".yaml");
      const std::size_t from = text.find("\nextends: ");
      for (const std::string& parent : pipelines) {
        if (from == std::string::npos) break;
        const std::size_t at = text.find(parent, from);
        if (at < text.find('\n', from + 1)) text.insert(at + parent.size(), ".yaml");
      }
      folder.write(name + ".yaml", text);
    }
  }

  Folder folder;
  std::vector<std::string> pipelines{"base", "mindspore", "cluster", "full", "perfetto", "nightly"};
};

TEST_CASE_FIXTURE(ReleasedWork, "plugins built against the first release give its results") {
  write_small_capture();
  const auto result_of = [&](const std::string& name, const std::string& file) {
    const Finished finished =
        run(folder.write("p.yaml", released_file("plugins/" + name + ".yaml")), name);
    INFO(finished.out, finished.err);
    CHECK(finished.status == 0);
    return folder.read(name + '/' + file);
  };
  CHECK(result_of("my_plugin", "my_plugin.csv") ==
        "rank,core,kernels,total_us\n0,AI_CORE,2,12.500\n0,AI_CPU,1,5.000\n");
  CHECK(result_of("idle_gaps", "idle_gaps.csv") ==
        "rank,start_us,duration_us,kernel_before,kernel_after,host_activity,host_overlap_us\n"
        "0,110.000,20.000,a,b,,0.000\n0,135.000,2.000,b,c,,0.000\n");
  CHECK(result_of("loss_log", "loss_by_step.csv") ==
        "rank,step,loss,step_time_us\n0,1,2.25,39.500\n");
}

TEST_CASE_FIXTURE(ReleasedWork, "a plugin keeps the names that tracemill uses too") {
  synthesize();
  const std::string pipeline = R"(extends: mindspore
plugins: [build/namesakes.so]
readers: {remarks: {type: remarks}}
sinks:
  mine: {type: trace_writer, inputs: [remarks]}
)";
  const std::string file = folder.write("p.yaml", pipeline);
  REQUIRE(run("mindspore", "plain").status == 0);
  const Finished finished = run(file);
  CHECK(finished.status == 0);
  CHECK_CONTAINS(finished.err, "tracemill's own is 'builtin-trace_writer'");
  CHECK_CONTAINS(finished.err, "p.yaml:5: stage 'mine': the kernel records from 'remarks' keep");
  CHECK(folder.read("out/remarks.txt") == "0\n1\n");
  CHECK(join(folder.differences("plain", "out"), " ") == "remarks.txt summary.json");

  // A merge gets the pipeline as text, which must still tell the two apart.
  const std::string out = folder.path("sharded");
  run_tracemill({"run", folder.path("job"), "-o", out, "-p", file, "--shard", "0/1"});
  CHECK(run_tracemill({"merge", out}).status == 0);
  CHECK(folder.differences("out", "sharded").empty());

  const Finished mixed = run_tracemill({"validate", file, "--set", "mine.inputs=kernels"});
  CHECK(mixed.status == 2);
  CHECK_CONTAINS(mixed.err, "two different record types are named 'kernel'");
}

TEST_CASE_FIXTURE(ReleasedWork, "a copy of the first release's pipelines still runs") {
  synthesize();
  copy_pipelines();
  CHECK(run_tracemill({"validate", folder.path("nightly.yaml"), "--set", "history.store=store",
                       "--set", "history.label=night"})
            .status == 0);
  CHECK(run(folder.path("perfetto.yaml"), "perfetto").status == 0);
  CHECK(folder.list("perfetto").size() == 2);

  const Finished finished = run(folder.path("full.yaml"), "copy");
  INFO(finished.err);
  REQUIRE(finished.status == 0);
  REQUIRE(run("full", "today").status == 0);
  for (const std::string& file : folder.differences("copy", "today")) {
    // Today's may write more files, and say more in these two.
    if (file != "summary.json" && file != "report.html")
      CHECK_MESSAGE(!folder.exists("copy/" + file), file);
  }
  const std::string written = join(folder.list("copy"), "\n");
  for (const char* file : {"report.html", "/trace_view.json", "/kernel_details.csv",
                           "/step_trace_time.csv", "/communication.json", "/operator_memory.csv",
                           "/cluster_communication.json", "/cluster_communication_matrix.json"}) {
    CHECK_CONTAINS(written, file);
  }
}

TEST_CASE_FIXTURE(ReleasedWork, "plain lists of inputs fit stages that have gained ports") {
  synthesize();
  REQUIRE(run("cluster", "named").status == 0);
  const std::string listed = folder.write("p.yaml", R"(extends: cluster
transforms:
  every_kernel: {type: filter, inputs: [kernels], where: "duration_us >= 0"}
  comm_links: {inputs: [steps, comm_ops]}
  digest:
    inputs: [every_kernel, host, device, allocations, memory_samples, launches, steps, step_times,
             comm_ops, comm_links, minddata_summary]
)");
  REQUIRE(run(listed, "listed").status == 0);
  const std::string matrix = "/cluster_analysis_output/cluster_communication_matrix.json";
  CHECK(folder.read("listed" + matrix) == folder.read("named" + matrix));
  CHECK_CONTAINS(folder.read("listed/summary.json"), R"("kind":"matrix")");
}

TEST_CASE_FIXTURE(ReleasedWork, "every stage of the first release's pipelines can be replaced") {
  for (const std::string& name : pipelines) {
    // Restating a pipeline on top of today's replaces each of its stages, or else warns.
    std::string text = released_file("configs/" + name + ".yaml");
    const std::size_t at = text.find("\nextends: ");
    if (at != std::string::npos) text.erase(at, text.find('\n', at + 1) - at);
    if (name == "base") text += "sinks: {own: {type: csv, inputs: [findings]}}\n";
    std::vector<std::string> command{
        "validate", folder.write("p.yaml", fmt::format("extends: {}\n{}", name, text))};
    if (name == "nightly")
      command.insert(command.end(),
                     {"--set", "history.store=store", "--set", "history.label=night"});
    const Finished finished = run_tracemill(command);
    INFO(name, finished.err);
    CHECK(finished.status == 0);
    CHECK(finished.err.empty());
  }
}

}  // namespace
}  // namespace tracemill::test
