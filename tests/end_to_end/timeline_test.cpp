// The timeline's results depend neither on spans nor on the phase in which a stage runs.
#include "stages/formats/json_text.hpp"
#include "tests/stages/timeline/support.hpp"
#include "tests/support/command.hpp"

namespace tracemill::test {
namespace {

struct SmallTimeline {
  SmallTimeline() {
    REQUIRE(run_tracemill(
                {"synth", folder.path("job"), "--ranks", "2", "--layers", "1", "--steps", "2"})
                .status == 0);
  }

  Finished run(const std::string& out, const std::string& transforms,
               const std::string& events) const {
    const std::string pipeline =
        fmt::format(R"(
extends: base
{0}
sinks:
  trace: {{type: trace_writer, inputs: [{1}]}}
  pftrace: {{type: perfetto, inputs: [{1}]}}
  times: {{type: step_trace_time_writer, inputs: [step_times]}}
  dataset: {{type: dataset_writer, inputs: [ranges]}}
  launch_table: {{type: csv, inputs: [launches]}}
  step_table: {{type: csv, inputs: [steps]}}
  verdict: {{type: verdict, inputs: [diagnosis]}}
)",
                    transforms.empty() ? "" : "transforms:\n" + transforms, events);
    return run_tracemill({"run", folder.path("job"), "-o", folder.path(out), "-p",
                          folder.write("pipeline.yaml", pipeline), "--plugin",
                          built_file("fixture_plugins/respan.so")});
  }

  /// The first file whose path ends so.
  std::string find(const std::string& in, std::string_view ending) const {
    const std::vector<std::string> files = folder.list(in);
    const auto file =
        std::ranges::find_if(files, [&](const auto& path) { return path.ends_with(ending); });
    REQUIRE(file != files.end());
    return in + '/' + *file;
  }

  std::string find_export() const {
    const std::vector<std::string> files = folder.list("job");
    const auto file = std::ranges::find_if(files, [](const std::string& path) {
      return path.find("/msprof_") != std::string::npos && path.ends_with(".json");
    });
    REQUIRE(file != files.end());
    return "job/" + *file;
  }

  /// What a trace says, whatever its spelling.
  std::string values(const std::string& out, bool with_args) const {
    timeline::Chain chain;
    const StageResult trace = chain.read_file(folder.read(find(out, "trace_view.json")));
    CHECK(trace.problem_lines() == "");
    std::string text;
    SpanReader read;
    for (const Event& event : trace.records<Event>()) {
      text += fmt::format("\n{} {} {} {}/{} {}+{} {} ", event.phase, event.name.view(),
                          event.category.view(), event.pid, event.tid, event.start, event.duration,
                          event.flow_id);
      if (with_args || event.phase == phase::metadata)
        append_merged_objects(text, event.args(read), {});
    }
    return text;
  }

  std::vector<std::string> differences(const std::string& out,
                                       const std::vector<std::string>& except) const {
    std::vector<std::string> files = folder.differences("plain", out);
    std::erase_if(files, [&](const std::string& file) {
      return std::ranges::any_of(except, [&](const auto& name) { return file.ends_with(name); });
    });
    return files;
  }

  Folder folder;
};

TEST_CASE_FIXTURE(SmallTimeline, "every sink of the timeline gives the same values without spans") {
  const Finished plain = run("plain", "", "timeline");
  INFO(plain.err);
  REQUIRE(plain.status == 0);
  CHECK_CONTAINS(values("plain", true), "f mindspore_to_npu");
  CHECK_CONTAINS(values("plain", true), R"("Task Id")");
  for (const std::string args : {"interned", "stored", "dropped"}) {
    CAPTURE(args);
    const std::string transforms = "  bare: {type: respan, inputs: [msprof], args: " + args +
                                   "}\n  device: {type: msprof_timeline, inputs: [bare]}";
    REQUIRE(run(args, transforms, "timeline").status == 0);
    const bool has_args = args != "dropped";
    CHECK((values(args, has_args) == values("plain", has_args)));
    std::vector<std::string> except{"summary.json", "trace_view.json"};
    if (!has_args) except.emplace_back("trace.pftrace");
    CHECK(differences(args, except) == std::vector<std::string>{});
  }
}

TEST_CASE_FIXTURE(SmallTimeline, "events that pass through the job make the same traces") {
  REQUIRE(run("plain", "", "timeline").status == 0);
  const Finished crossed =
      run("crossed", R"(  all: {type: filter, inputs: [timeline], scope: job, where: "rank >= 0"})",
          "all");
  INFO(crossed.err);
  REQUIRE(crossed.status == 0);
  CHECK(differences("crossed", {"summary.json"}) == std::vector<std::string>{});
}

TEST_CASE_FIXTURE(SmallTimeline,
                  "a user's layer makes way for the export, and a part of the export does not") {
  timeline::Chain chain;
  const StageResult exported = chain.read_file(folder.read(find_export()));
  const std::int64_t pid = exported.records<Event>().at(0).pid;
  const std::string transforms = fmt::format(R"(
  own: {{type: own_layer, pid: {}}}
  slices: {{type: filter, inputs: [device], where: "phase != 'M'"}}
  names: {{type: filter, inputs: [device], where: "phase == 'M'"}}
  with_own: {{type: timeline_assembler, inputs: {{layers: [device, own]}}}}
  in_parts: {{type: timeline_assembler, inputs: {{layers: [slices, names]}}}}
)",
                                             pid);
  REQUIRE(run("own", transforms, "with_own").status == 0);
  CHECK_CONTAINS(values("own", false), "X mine  4/0 ");
  REQUIRE(run("parts", transforms, "in_parts").status == 0);
  CHECK_CONTAINS(values("parts", false), fmt::format("M process_name  {}/", pid));
}

TEST_CASE("of several readers of recorded steps, the first that has rows is used") {
  const Folder folder;
  REQUIRE(run_tracemill({"synth", folder.path("job"), "--ranks", "1", "--layers", "1", "--steps",
                         "2", "--analysed"})
              .status == 0);
  const std::string pipeline = folder.write("pipeline.yaml", R"(
extends: base
transforms:
  none: {type: filter, inputs: [recorded_steps], where: "step < 0"}
  again: {type: step_trace_time_reader}
  merged: {type: step_breakdown, inputs: {recorded: [none, again, recorded_steps], steps: steps}}
sinks:
  one: {type: csv, inputs: [step_times], scope: job}
  several: {type: csv, inputs: [merged], scope: job}
)");
  REQUIRE(
      run_tracemill({"run", folder.path("job"), "-o", folder.path("out"), "-p", pipeline}).status ==
      0);
  CHECK(std::ranges::count(folder.read("out/one.csv"), '\n') == 3);
  CHECK(folder.read("out/several.csv") == folder.read("out/one.csv"));
}

TEST_CASE_FIXTURE(SmallTimeline, "a rank without its host events has lost timing data") {
  const auto notes = [this] {
    const Finished finished =
        run_tracemill({"run", folder.path("job"), "-o", folder.path("out"), "-p", "cluster"});
    CHECK(finished.status == 3);
    return folder.read("out/summary.json");
  };
  SUBCASE("an empty op_range") {
    folder.write(find("job", "mindspore.op_range"), "");
  }
  SUBCASE("a missing op_range") {
    folder.remove(find("job", "mindspore.op_range"));
  }
  SUBCASE("a missing clock file") {
    folder.remove(find("job", "host/host_start.log"));
  }
  SUBCASE("a damaged clock file") {
    folder.write(find("job", "host/start_info"), "{}");
  }
  CHECK_CONTAINS(notes(), "Timing data was lost for rank 0");
}

}  // namespace
}  // namespace tracemill::test
