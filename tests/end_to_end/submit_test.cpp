// `submit` against a stand-in for sbatch. tests/full/slurm_test.py uses the real one.
#include <cstdlib>
#include <filesystem>

#include "tests/support/check.hpp"
#include "tests/support/command.hpp"
#include "tools/cli/arguments.hpp"
#include "tracemill/text.hpp"

namespace tracemill::test {
namespace {

/// Logs its arguments and runs the job at once, other than the task $LOST, or nothing if $IDLE.
constexpr std::string_view fake_sbatch = R"(#!/bin/sh
printf '%s\n' "$@" >> "$0.arguments"
for word; do
  case $word in
    --wrap=*) command=${word#*=} ;;
    --array=*) array=${word#*=} ;;
    --refuse) echo "sbatch: unrecognized option" >&2; exit 255 ;;
  esac
done
echo "Welcome to the cluster"
echo "7${array:+0};cluster"
[ -z "$IDLE" ] || exit 0
[ -n "$array" ] || exec sh -c "$command" >&2
tasks=$(seq "${array%-*}" "${array#*-}")
for task in $tasks; do
  [ "$task" = "$LOST" ] || SLURM_ARRAY_TASK_ID=$task SLURM_ARRAY_TASK_COUNT=$(echo "$tasks" | wc -l) \
    sh -c "$command" >&2
done
)";

struct FakeSlurm {
  Folder folder;
  std::string input = folder.path("it's $HOME; a \"job\"");

  FakeSlurm() {
    std::filesystem::permissions(folder.write("bin/sbatch", fake_sbatch),
                                 std::filesystem::perms::owner_all);
    REQUIRE(run_tracemill({"synth", input, "--layers", "1", "--steps", "2"}).status == 0);
  }

  Finished submit(const cli::Words& options, const std::string& setting = "LOST=") const {
    cli::Words words = {"submit", input, "-o", folder.path("`out`"), "--shards", "3"};
    words.insert(words.end(), options.begin(), options.end());
    return run_tracemill(words, {"PATH=" + folder.path("bin") + ":/usr/bin:/bin", setting});
  }
};

TEST_CASE_FIXTURE(FakeSlurm, "submit queues an array and a merge, and a lost shard can be redone") {
  const Finished lost = submit({"-p", "cluster", "--wait", "--", "--mem=1G"}, "LOST=1");
  CHECK(lost.status == 3);
  CHECK_CONTAINS(lost.out, "Queued 3 shards as job array 70.");
  CHECK_CONTAINS(lost.err, "shard 1");
  const std::string arguments = folder.read("bin/sbatch.arguments");
  CHECK_CONTAINS(arguments, " --shard auto\n--mem=1G\n--array=0-2\n");
  CHECK_CONTAINS(arguments, "\n--mem=1G\n--clusters=cluster\n--dependency=afterany:70\n--wait\n");

  CHECK(submit({"-p", "cluster", "--wait", "--only", "1"}).status == 0);
  REQUIRE(run_tracemill({"run", input, "-o", folder.path("single"), "-p", "cluster"}).status == 0);
  std::vector<std::string> differing = folder.differences("single", "`out`");
  std::erase(differing, "summary.json");
  CHECK(join(differing, " ") == "");
}

TEST_CASE_FIXTURE(FakeSlurm, "submit queues nothing for a wrong command line") {
  const std::vector<std::pair<cli::Words, std::string>> mistakes = {
      {{"--only", "3"}, "--only takes shards from 0 to 2, not '3'"},
      {{"--set", "nowhere.x=1"}, "there is no stage 'nowhere'"},
      {{"--ranks", "x"}, "--ranks takes a list"},
      {{"--memory", "x"}, "--memory takes a size"},
      {{"--", "--array=1-2"}, "submit sets sbatch's --array itself"},
      {{folder.path("absent")}, "absent does not exist"}};
  for (const auto& [options, message] : mistakes) {
    const Finished refused = submit(options);
    CHECK(refused.status == 2);
    CHECK_CONTAINS(refused.err, message);
  }
  CHECK_FALSE(folder.exists("bin/sbatch.arguments"));
}

TEST_CASE_FIXTURE(FakeSlurm, "submit fails if sbatch refuses, is missing, or drops the merge") {
  const Finished refused = submit({"--", "--refuse"});
  CHECK(refused.status == 1);
  CHECK_CONTAINS(refused.err, "sbatch queued no job, and exited with status 255");
  const Finished dropped = submit({"--wait"}, "IDLE=1");
  CHECK(dropped.status == 1);
  CHECK_CONTAINS(dropped.err, "the merge, job 7, did not run");
  CHECK(run_tracemill({"submit", input, "-o", folder.path("out"), "--shards", "2"},
                      {"PATH=" + folder.path()})
            .says("sbatch is not on the PATH"));
}

TEST_CASE_FIXTURE(FakeSlurm, "a log folder is taken literally") {
  for (const char* out : {"100%j", R"(a\b%)"}) {
    run_tracemill({"submit", input, "-o", folder.path(out), "--shards", "2"},
                  {"PATH=" + folder.path("bin") + ":/usr/bin:/bin", "IDLE=1"});
  }
  const std::string arguments = folder.read("bin/sbatch.arguments");
  CHECK_CONTAINS(arguments, "/100%%j/.tracemill/slurm/shard-%A_%a.log");
  CHECK_CONTAINS(arguments, R"(/a\\b%/.tracemill/slurm/)");
}

}  // namespace
}  // namespace tracemill::test
