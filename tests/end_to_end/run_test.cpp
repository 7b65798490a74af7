// The promises of `tracemill run` as a whole, on simulated jobs.

#include <algorithm>
#include <chrono>
#include <csignal>
#include <random>
#include <thread>

#include <sys/resource.h>

#include "tests/support/check.hpp"
#include "tests/support/command.hpp"

namespace tracemill::test {
namespace {

using Words = std::vector<std::string>;

/// Eight ranks, one of them slow, so that every phase has work.
class SimulatedJob {
 public:
  SimulatedJob() {
    const Finished synth =
        run_tracemill({"synth", folder.path("in"), "--ranks", "8", "--layers", "1", "--steps", "3",
                       "--fault", "slow_compute:ranks=5,factor=1.5"});
    REQUIRE(synth.status == 0);
    REQUIRE(run_tracemill(command("whole")).status == 0);
    whole_files = folder.list("whole");
  }

  Words command(const std::string& out, const Words& more = {}) const {
    Words words = {"run", folder.path("in"), "-o", folder.path(out)};
    words.insert(words.end(), more.begin(), more.end());
    return words;
  }

  /// Returns once `out` has this many of the files of a whole run.
  void await_files(const std::string& out, std::size_t count) const {
    const auto is_there = [&](const std::string& file) { return folder.exists(out + '/' + file); };
    for (int tries = 0; tries < 60'000; ++tries) {
      if (static_cast<std::size_t>(std::ranges::count_if(whole_files, is_there)) >= count) return;
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    FAIL("the run wrote too few files");
  }

  /// Job-wide files are left out, since they may rightly differ when ranks are lacking.
  void check_no_partial_files(const std::string& out) const {
    const std::string prefix = out + '/';
    for (const std::string& file : folder.differences("whole", out)) {
      if (file.starts_with("node")) CHECK_MESSAGE(!folder.exists(prefix + file), file);
    }
  }

  Folder folder;
  Words whole_files;
};

const SimulatedJob& simulated_job() {
  static const SimulatedJob job;
  return job;
}

TEST_CASE("the same bytes with 1, 2 and 8 threads, and with a tiny budget") {
  const SimulatedJob& job = simulated_job();
  CHECK(job.whole_files.size() > 100);
  for (const Words& flags :
       {Words{"--threads", "1"}, {"--threads", "2"}, {"--threads", "8"}, {"--memory", "1k"}}) {
    const std::string out = "out" + flags[1];
    CHECK(run_tracemill(job.command(out, flags)).status == 0);
    CHECK(job.folder.differences("whole", out).empty());
  }
}

TEST_CASE("after SIGKILL at any point no file is half written, and a rerun completes the work") {
  const SimulatedJob& job = simulated_job();
  std::mt19937 random(9);
  for (int trial = 0; trial < 5; ++trial) {
    const std::string out = "killed" + std::to_string(trial);
    Running running(job.command(out));
    job.await_files(out, random() % job.whole_files.size());
    running.signal(SIGKILL);
    running.wait();
    job.check_no_partial_files(out);

    CHECK(run_tracemill(job.command(out)).status == 0);
    CHECK(job.folder.differences("whole", out).empty());
  }
}

TEST_CASE("an unchanged rerun skips every capture and leaves the same files") {
  const SimulatedJob& job = simulated_job();
  run_tracemill(job.command("twice"));
  CHECK(run_tracemill(job.command("twice")).says("skipped 8 unchanged captures"));
  CHECK(job.folder.differences("whole", "twice").empty());
}

TEST_CASE("when writes fail, as on a full disk, the run says so and a later one recovers") {
  const SimulatedJob& job = simulated_job();
  rlimit normal{};
  getrlimit(RLIMIT_FSIZE, &normal);
  const rlimit small{40'000, normal.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  Running running(job.command("full"));
  setrlimit(RLIMIT_FSIZE, &normal);

  const Finished finished = running.wait();
  CHECK(finished.status == 3);
  CHECK_CONTAINS(finished.err, "trace_view.json: File too large");
  job.check_no_partial_files("full");
  CHECK(run_tracemill(job.command("full")).status == 0);
  CHECK(job.folder.differences("whole", "full").empty());
}

TEST_CASE("concurrent shards and a merge give the files of a single run") {
  const SimulatedJob& job = simulated_job();
  Running first(job.command("sharded", {"--shard", "0/3"}));
  Running second(job.command("sharded", {"--shard", "auto"}),
                 {"SLURM_ARRAY_TASK_ID=2", "SLURM_ARRAY_TASK_MIN=1", "SLURM_ARRAY_TASK_COUNT=3"});
  CHECK(first.wait().status == 0);
  CHECK(second.wait().says("Shard 1 of 3: complete"));
  CHECK_FALSE(job.folder.exists("sharded/summary.json"));

  const Finished early = run_tracemill({"merge", job.folder.path("sharded")});
  CHECK(early.status == 3);
  CHECK_CONTAINS(early.err, "shard 2 of 3 did not finish");

  CHECK(run_tracemill(job.command("sharded", {"--shard", "2/3"})).status == 0);
  CHECK(run_tracemill({"merge", job.folder.path("sharded")}).status == 0);
  CHECK(job.folder.differences("whole", "sharded").empty());
}

TEST_CASE("choosing ranks leaves no gap to complain of, and --stats lists the stages") {
  const SimulatedJob& job = simulated_job();
  const Finished finished =
      run_tracemill(job.command("some", {"--ranks", "0,2", "-p", "mindspore", "--stats"}));
  CHECK(finished.status == 0);
  CHECK_CONTAINS(finished.out, "for 2 captures");
  CHECK_CONTAINS(finished.out, "\nmsprof ");
  CHECK_FALSE(job.folder.exists("some/profiler"));
}

TEST_CASE("a rerun on a run's own results removes none of them") {
  const SimulatedJob& job = simulated_job();
  run_tracemill(job.command("own"));
  CHECK(run_tracemill({"run", job.folder.path("own"), "-o", job.folder.path("own")}).status == 0);
  CHECK(job.folder.list("own") == job.whole_files);
}

TEST_CASE("a wrong command line exits with 2, and says what would be right") {
  const SimulatedJob& job = simulated_job();
  const auto check_refused = [](const Words& words, const std::string& message) {
    const Finished finished = run_tracemill(words);
    CHECK(finished.status == 2);
    CHECK_CONTAINS(finished.err, message);
  };
  check_refused({"rn"}, "unknown command 'rn'; did you mean 'run'?");
  check_refused({"run", "x"}, "--output is required");
  check_refused(job.command("no", {"--thread", "2"}), "did you mean '--threads'?");
  check_refused(job.command("no", {"--threads", "0"}),
                "--threads takes a whole number from 1, not '0'");
  check_refused(job.command("no", {"--memory", "lots"}), "--memory takes a size like 4G");
  check_refused(job.command("no", {"--shard", "2/2"}), "with I from 0 to N - 1");
  check_refused(job.command("no", {"--ranks", "9"}), "selects no capture; the input has ranks 0-7");
  check_refused(job.command("no", {"-p", "ful"}), "did you mean 'full'?");
  check_refused(job.command("no", {"--set", "trace.gzp=1"}), "did you mean 'gzip'?");
  CHECK_FALSE(job.folder.exists("no"));
}

TEST_CASE("an OUT that cannot be written is refused at once") {
  const SimulatedJob& job = simulated_job();
  const Finished finished = run_tracemill(job.command("whole/summary.json/out"));
  CHECK(finished.status == 1);
  CHECK_CONTAINS(finished.err, "summary.json/out: Not a directory");
}

TEST_CASE("control characters in names never reach the terminal") {
  const Folder folder;
  folder.write("in/op_summary.csv",
               "Op Name,Task Start Time(us),Task Duration(us)\na,1,1\nb,\x1B[2J,1\n");
  const Finished finished =
      run_tracemill({"run", folder.path("in"), "-o", folder.path("out\x1B[2J")});
  CHECK(finished.status == 3);
  CHECK(finished.says("\\x1b[2J"));
  CHECK_FALSE(finished.says("\x1B"));
}

}  // namespace
}  // namespace tracemill::test
