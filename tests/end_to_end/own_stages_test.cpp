// A user's own pipeline, with generic stages and a plugin's, through the program.
#include "tests/support/check.hpp"
#include "tests/support/command.hpp"

namespace tracemill::test {
namespace {

const std::string sound_plugin = "fixture_plugins/file_sizes.so";

/// Two ranks, each with a file note.csv of 4 bytes plus its rank.
struct TwoNotedRanks {
  TwoNotedRanks() {
    REQUIRE(run_tracemill({"synth", folder.path("job"), "--ranks", "2", "--layers", "1", "--steps",
                           "2", "--analysed"})
                .status == 0);
    for (const std::string& file : folder.list("job")) {
      if (file.ends_with("/profiler_info_0.json") || file.ends_with("/profiler_info_1.json")) {
        captures.push_back(file.substr(0, file.find('/')));
      }
    }
    folder.write("job/" + captures.at(0) + "/note.csv", "n\n7\n");
    folder.write("job/" + captures.at(1) + "/note.csv", "m\n42\n");
  }

  Finished run(std::string_view pipeline, const std::vector<std::string>& more = {},
               const std::vector<std::string>& environment = {}) const {
    std::vector<std::string> arguments{"run", folder.path("job"), "-o", folder.path("out")};
    arguments.insert(arguments.end(), {"-p", folder.write("pipeline.yaml", pipeline)});
    arguments.insert(arguments.end(), more.begin(), more.end());
    return run_tracemill(arguments, environment);
  }

  Folder folder;
  std::vector<std::string> captures;
};

const std::string sizes_pipeline = R"(
readers:
  sizes: {type: file_sizes}
  notes: {type: csv_reader, files: note.csv}
transforms:
  note: {type: filter, inputs: [sizes], where: "name == 'note.csv'"}
  doubled: {type: double_sizes, inputs: [note]}
  total: {type: aggregate, inputs: [doubled], scope: job, compute: {bytes: sum(bytes)}}
sinks:
  list: {type: list_sizes, inputs: [doubled]}
  totals: {type: csv, inputs: [total]}
  copy: {type: jsonl, inputs: [notes]}
  both: {type: sqlite, inputs: [note, total]}
)";

TEST_CASE_FIXTURE(TwoNotedRanks,
                  "a plugin's records pass through generic stages and on to the job") {
  const std::string plugin = built_file(sound_plugin);
  Finished finished;
  SUBCASE("--plugin") {
    finished = run(sizes_pipeline, {"--plugin", plugin});
  }
  SUBCASE("plugins:") {
    finished = run("plugins: ['" + plugin + "']" + sizes_pipeline);
  }
  SUBCASE("the path") {
    finished = run(sizes_pipeline, {}, {"TRACEMILL_PLUGIN_PATH=" + plugin});
  }
  INFO(finished.err);
  REQUIRE(finished.status == 0);
  CHECK(folder.read("out/list.txt") == "0 note.csv 8\n1 note.csv 10\n");
  CHECK(folder.read("out/totals.csv") == "bytes\n18\n");
  const std::string database = folder.read("out/both.sqlite");
  CHECK_CONTAINS(database, R"(CREATE TABLE "note" ("rank" INTEGER, "name" TEXT, "bytes" INTEGER))");
  CHECK_CONTAINS(database, R"(CREATE TABLE "total" ("bytes" INTEGER))");
}

TEST_CASE_FIXTURE(TwoNotedRanks,
                  "a plugin's exception costs only what depends on it in that capture") {
  const Finished finished =
      run(sizes_pipeline, {"--plugin", built_file(sound_plugin), "--set", "sizes.failing_rank=0"});
  CHECK(finished.status == 3);
  CHECK(finished.says("this rank displeases me"));
  CHECK(folder.read("out/list.txt") == "1 note.csv 10\n");
  CHECK(folder.read("out/" + captures[0] + "/copy.jsonl") == "{\"n\":7}\n");
}

TEST_CASE_FIXTURE(TwoNotedRanks, "a refused plugin is a usage error") {
  const Finished finished =
      run(sizes_pipeline, {"--plugin", built_file("fixture_plugins/wrong_abi.so")});
  CHECK(finished.status == 2);
  CHECK_CONTAINS(finished.err, "wrong_abi.so: it was built for plugin ABI 999");
}

TEST_CASE_FIXTURE(TwoNotedRanks, "columns that depend on the file are checked in each capture") {
  const Finished finished = run(R"(
readers:
  notes: {type: csv_reader, files: note.csv}
transforms:
  large: {type: filter, inputs: [notes], where: n > 1}
sinks:
  kept: {type: csv, inputs: [large], scope: job}
)");
  CHECK(finished.status == 3);
  CHECK(finished.says("where: there is no column 'n'"));
  CHECK(folder.read("out/kept.csv") == "rank,n\n0,7\n");
}

TEST_CASE_FIXTURE(TwoNotedRanks,
                  "a join keeps its declared columns where the right side is empty") {
  const Finished finished = run(R"(
readers:
  notes: {type: csv_reader, files: note.csv}
  absent: {type: csv_reader, files: absent.csv, columns: {n: integer, loss: real}}
transforms:
  joined: {type: join, inputs: {left: notes, right: absent}, on: n, keep_unmatched: true}
sinks:
  kept: {type: csv, inputs: [joined], scope: job}
)",
                                {"--ranks", "0"});
  CHECK(finished.status == 0);
  CHECK(folder.read("out/kept.csv") == "rank,n,loss\n0,7,\n");
}

TEST_CASE("validation follows columns through generic stages, and lists every mistake") {
  const Folder folder;
  const Finished finished = run_tracemill({"validate", folder.write("p.yaml", R"(readers:
  log: {type: csv_reader, files: a.csv, columns: {step: integer, loss: real, tag: text}}
transforms:
  late: {type: filter, inputs: [log], where: stepp > 1}
  ranked: {type: filter, inputs: [log], where: rank > 1}
  sums: {type: aggregate, inputs: [late], by: tag, compute: {total: sum(loss), bad: sum(tag)}}
  best: {type: top, inputs: [sums], by: totl}
  both: {type: join, inputs: {left: ranked, right: best}, on: step}
  wrong: {type: aggregate, inputs: [both], compute: {a: 'percentile(loss, 101)', b: loss}}
sinks:
  out: {type: csv, inputs: [wrong]}
)")});
  CHECK(finished.status == 2);
  for (const char* message : {
           "p.yaml:4",
           "where: there is no column 'stepp'; did you mean 'step'?",
           "where: there is no column 'rank'; the columns are step, loss, tag",
           "compute: tag is text, where a number is needed",
           "by: there is no column 'totl'; did you mean 'total'?",
           "on: on the right, there is no column 'step'",
           "percentile(loss, 101) must be like percentile(duration_us, 99)",
           "loss is not a call of one of count, sum, min",
       }) {
    CHECK_CONTAINS(finished.err, message);
  }
}

}  // namespace
}  // namespace tracemill::test
