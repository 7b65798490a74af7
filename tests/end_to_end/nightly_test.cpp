// `nightly` and `compare` on synthesized nights.
#include <chrono>
#include <csignal>
#include <filesystem>
#include <random>
#include <thread>

#include <SQLiteCpp/SQLiteCpp.h>
#include <simdjson.h>

#include "tests/support/check.hpp"
#include "tests/support/command.hpp"
#include "tracemill/text.hpp"

namespace tracemill::test {
namespace {

using Arguments = std::vector<std::string>;
using doctest::Approx;

Arguments with_words(Arguments arguments, std::string_view words) {
  for (const std::string_view word : split(words, ' ')) {
    if (!word.empty()) arguments.emplace_back(word);
  }
  return arguments;
}

struct Nights {
  Folder folder;
  simdjson::dom::parser parser;

  void synth(const std::string& name, const std::string& options) const {
    const Finished made = run_tracemill(with_words({"synth", folder.path(name)}, options));
    REQUIRE_MESSAGE(made.status == 0, made.err);
  }

  void remove_rank(const std::string& name, int rank) const {
    const std::string info = "profiler_info_" + std::to_string(rank) + ".json";
    for (const auto& capture : std::filesystem::directory_iterator(folder.path(name))) {
      if (exists(capture.path() / info)) remove_all(capture.path());
    }
  }

  Arguments command(const std::string& input, const std::string& options,
                    const std::string& store = "store") const {
    return with_words({"nightly", folder.path(input), "--store", folder.path(store)}, options);
  }

  /// Synthesizes a small job and records it under `label`.
  Finished night(const std::string& label, const std::string& synth_options,
                 const std::string& options = "") const {
    synth(label, "--layers 1 " + synth_options);
    return run_tracemill(command(label, "--job job --label " + label + " " + options));
  }

  /// Valid until the next call.
  simdjson::dom::element regression(const std::string& label) {
    return parser.parse(folder.read("store/job/" + label + "/summary.json"))["regression"];
  }

  /// The first column, a row a line.
  std::string query(const std::string& sql, const std::string& store = "store") const {
    SQLite::Database database(folder.path(store + "/history.db"), SQLite::OPEN_READWRITE);
    SQLite::Statement rows(database, sql);
    std::string lines;
    while (rows.executeStep()) lines += rows.getColumn(0).getString() + "\n";
    return lines;
  }
};

std::string text(simdjson::dom::element element) {
  return std::string(std::string_view(element));
}

TEST_CASE_FIXTURE(Nights, "healthy nights are unchanged, and an operator that costs 4% is named") {
  const std::string job = "--ranks 4 --tensor-parallel 2 ";
  for (int seed = 1; seed <= 5; ++seed) {
    const std::string label = "n" + std::to_string(seed);
    const Finished run =
        night(label, job + "--seed " + std::to_string(seed) + " --first-step " +
                         std::to_string(seed * 100) + " --steps " + std::to_string(3 + seed % 3));
    REQUIRE_MESSAGE(run.status == 0, run.err);
    CHECK(text(regression(label)["verdict"]) == (seed == 1 ? "baseline" : "unchanged"));
    folder.remove(label);
    folder.remove("store/job/" + label);
  }

  const Finished slow =
      night("slow", job + "--seed 6 --truth " + folder.path("truth.json") +
                        " --fault slow_compute:ranks=all,op=MatMulV2,factor=1.11");
  const simdjson::dom::element truth = parser.parse(folder.read("truth.json"));
  const double cost_ms = truth["faults"].at(0)["cost_ms"];
  REQUIRE(100 * cost_ms / double(truth["healthy_step_time_ms"]) == Approx(4).epsilon(0.05));

  CHECK(slow.status == 4);
  CHECK(slow.says("Slower by"));
  const simdjson::dom::element found = regression("slow");
  CHECK(text(found["verdict"]) == "slower");
  CHECK(text(found["since"]) == "slow");
  CHECK(text(found["causes"].at(0)["name"]) == "MatMulV2");
  CHECK(double(found["causes"].at(0)["slower_calls_ms"]) / cost_ms == Approx(1).epsilon(0.1));
  double parts_ms = 0;
  for (const auto part : simdjson::dom::object(found["parts"])) parts_ms += double(part.value);
  CHECK(parts_ms == Approx(double(found["change_ms"])));
  double causes_ms = found["other_compute_ms"];
  for (const auto cause : simdjson::dom::array(found["causes"])) {
    causes_ms += double(cause["change_ms"]);
  }
  CHECK(causes_ms == Approx(double(found["parts"]["compute_ms"])));
  CHECK_CONTAINS(folder.read("store/job/slow/summary.md"), "- MatMulV2 +");
  CHECK(query("SELECT regression ->> '$.causes[0].name' FROM nights WHERE label = 'slow'") ==
        "MatMulV2\n");
}

TEST_CASE_FIXTURE(Nights, "a slow host is recognised when its ranks move") {
  std::string job = "--ranks 6 --ranks-per-host 2 --steps 3 --fault slow_compute:host=node1 ";
  SUBCASE("exported") {}
  SUBCASE("analysed") {
    job += "--analysed ";
  }
  night("a", job);
  const Finished run = night("b", job + "--rotate-hosts 1 --seed 2 --memory-scale 1.2");
  CHECK(run.says("Host node1 is in the findings of 2 nights, for slow computation: a, b."));
  CHECK(regression("b")["recurring"].get_array().size() == 1);
  if (contains(job, "analysed")) return;  // those have no memory tables
  CHECK(double(regression("b")["memory"]["change_pct"]) == Approx(20).epsilon(0.05));
}

TEST_CASE_FIXTURE(Nights, "a new layout is not comparable, and a missing rank is") {
  night("a", "--ranks 4 --steps 3");
  CHECK(night("b", "--ranks 4 --steps 3 --tensor-parallel 2").status == 0);
  CHECK_CONTAINS(text(regression("b")["reason"]), "the layout changed");

  synth("c", "--ranks 4 --steps 3 --layers 1 --seed 2");
  remove_rank("c", 1);
  CHECK(run_tracemill(command("c", "--job job --label c")).status == 3);
  CHECK(text(regression("c")["verdict"]) == "unchanged");
}

TEST_CASE_FIXTURE(Nights, "a night that has lost ranks at either end is partial and is judged") {
  std::string job = "--ranks 4 --ranks-per-host 2 --steps 3 --analysed ";
  std::vector<int> lost;
  SUBCASE("the first") {
    lost = {0};
  }
  SUBCASE("the last") {
    lost = {3};
  }
  SUBCASE("the last host") {
    lost = {2, 3};
  }
  SUBCASE("the last pipeline stage") {
    job += "--pipeline-stages 2 ";
    lost = {2, 3};
  }
  night("a", job);
  synth("b",
        job + "--layers 1 --seed 2 --fault slow_compute:factor=2,ranks=" + std::to_string(lost[0]));
  for (const int rank : lost) remove_rank("b", rank);
  CHECK(run_tracemill(command("b", "--job job --label b")).status == 4);
  const simdjson::dom::element summary = parser.parse(folder.read("store/job/b/summary.json"));
  CHECK(text(summary["status"]) == "partial");
  for (const int rank : lost) CHECK(text(summary["ranks"].at(rank)["status"]) == "missing");
  CHECK(query("SELECT status || ranks FROM nights WHERE label = 'b'") == "partial4\n");
}

TEST_CASE_FIXTURE(Nights, "a job that has shrunk is not comparable, but has figures") {
  night("a", "--ranks 4 --steps 3 --analysed");
  const Finished run = night("b", "--ranks 2 --steps 3 --analysed");
  CHECK(run.status == 0);
  CHECK(run.says("Not comparable: the rank count changed from 4 to 2."));
  CHECK(regression("b")["collectives"].get_array().size() > 0);
}

TEST_CASE_FIXTURE(Nights, "captures that were recorded before are called nothing new") {
  synth("in", "--ranks 1 --layers 1 --steps 2 --start-time 2025-03-01");
  CHECK_FALSE(run_tracemill(command("in", "")).says("Nothing new"));
  for (const char* options : {"", "--label 2025-03-24"}) {
    CHECK(run_tracemill(command("in", options))
              .says("Nothing new arrived: these captures were already recorded as 2025-03-01"));
    CHECK_CONTAINS(folder.read("store/default.prom"), "\ntracemill_capture_age_seconds{");
  }
  CHECK(query("SELECT verdict FROM nights ORDER BY position") == "baseline\nnot_comparable\n");
}

TEST_CASE_FIXTURE(Nights, "a regression reaches the night's report, and stands until accepted") {
  const std::string slow =
      "--ranks 1 --steps 3 --fault slow_compute:ranks=all,op=MatMulV2,factor=2 ";
  night("a", "--ranks 1 --steps 3");
  CHECK(night("b", slow + "--seed 2").status == 4);
  const std::string report = folder.read("store/job/b/report.html");
  CHECK_CONTAINS(report, R"("night":{"job":"job","label":"b","index":"../../index.html#job",)"
                         R"("sentences":["Slower by)");
  CHECK_CONTAINS(report, R"("causes":[{"name":"MatMulV2")");

  folder.write("empty/notes.txt", "");
  CHECK(run_tracemill(command("empty", "--job job --label c")).says("Standing regression"));
  CHECK_CONTAINS(folder.read("store/job.md"), "slower since b, mostly MatMulV2 +");
  const Arguments accept = {"accept", "--store", folder.path("store"), "--job"};
  CHECK(run_tracemill(with_words(accept, "jbo"))
            .says("has no night with results; the store has: job"));
  CHECK(run_tracemill(with_words(accept, "job")).status == 0);
  CHECK_CONTAINS(folder.read("store/job.prom"), "standing_ratio{training_job=\"job\"} 0\n");
  CHECK_FALSE(contains(folder.read("store/index.html"), "Standing"));
  CHECK(night("d", slow + "--seed 3").status == 0);
  CHECK_FALSE(regression("d")["standing"].is_object());
}

TEST_CASE_FIXTURE(Nights,
                  "each role under INPUT has a series, and one that stays away has failed") {
  int seed = 0;
  const auto role = [&](const std::string& label, const std::string& name,
                        const std::string& more) {
    synth(label + "/" + name, "--ranks 2 --steps 3 --analysed --seed " + std::to_string(++seed) +
                                  " --start-time " + label + more);
  };
  const auto record = [&](const std::string& label) {
    return run_tracemill(command(label, "--job rl --keep 2 --label " + label));
  };
  role("2025-03-01", "rollout", "T02:00:00 --layers 1");
  role("2025-03-01", "actor_update", "T02:05:00 --layers 2");
  CHECK(record("2025-03-01").status == 0);
  role("2025-03-02", "rollout", "T02:00:00 --layers 1 --fault slow_compute:ranks=all,factor=1.5");
  role("2025-03-02", "actor_update", "T02:05:00 --layers 2");
  const Finished slower = record("2025-03-02");
  CHECK(slower.status == 4);
  CHECK(slower.says("Slower by"));
  CHECK_CONTAINS(folder.read("store/index.html"), "rl/2025-03-02/jobs/rollout/report.html");
  CHECK(folder.exists("store/rl/2025-03-02/jobs/rollout/report.html"));

  const auto compare = [&](const std::string& before, const std::string& after) {
    return run_tracemill({"compare", folder.path(before), folder.path(after)});
  };
  CHECK(compare("2025-03-01", "store/rl/2025-03-02").says("2025-03-02 holds 2 jobs"));
  CHECK(compare("2025-03-01", "store/rl/2025-03-02").status == 0);
  CHECK(compare("2025-03-01/rollout", "store/rl/2025-03-02/jobs/rollout").status == 4);

  role("2025-03-03", "actor_update", "T02:05:00 --layers 2");
  const Finished alone = record("2025-03-03");
  CHECK(alone.status == 3);
  CHECK(alone.says("rl@rollout: no results of this role, which the night before had"));
  CHECK(
      query("SELECT job || ' ' || group_concat(verdict) FROM "
            "(SELECT * FROM nights ORDER BY position) GROUP BY job") ==
      "rl@actor_update baseline,unchanged,unchanged\nrl@rollout baseline,slower,not_comparable\n");
  CHECK_CONTAINS(folder.read("store/rl@rollout.prom"), R"(status="failed"} 1)");
  CHECK_FALSE(folder.exists("store/rl/2025-03-01"));
  CHECK(folder.exists("store/rl/2025-03-02/summary.json"));
}

TEST_CASE_FIXTURE(Nights, "compare takes folders of captures, and writes a table and a page") {
  synth("a", "--ranks 2 --layers 1 --steps 3");
  synth("b", "--ranks 2 --layers 1 --steps 3 --fault slow_compute:ranks=all,op=MatMulV2,factor=2");
  std::filesystem::create_directory(folder.path("temporary"));
  const Arguments both = {"compare", folder.path("a"), folder.path("b")};
  const Finished run = run_tracemill(with_words(both, "--csv " + folder.path("changes.csv") +
                                                          " --html " + folder.path("changes.html")),
                                     {"TMPDIR=" + folder.path("temporary")});
  CHECK(run.status == 4);
  CHECK(std::filesystem::is_empty(folder.path("temporary")));
  CHECK_CONTAINS(folder.read("changes.csv"), "\nshape,MatMulV2,");
  CHECK_CONTAINS(folder.read("changes.csv"), "BF16");
  CHECK_CONTAINS(folder.read("changes.html"), "<h2>By operator type</h2>");
  const Finished unwritable =
      run_tracemill(with_words(both, "--csv " + folder.path("no/such.csv")));
  CHECK(unwritable.status == 1);
  CHECK(unwritable.says("no/such.csv"));
  CHECK(run_tracemill({"compare", folder.path("temporary"), folder.path("b")})
            .says("no captures found"));
}

TEST_CASE_FIXTURE(Nights, "names default, run's options pass through, and --keep prunes") {
  for (const std::string date : {"2025-03-01", "2025-03-02", "2025-03-03"}) {
    synth("latest", "--ranks 2 --layers 1 --steps 2 --start-time " + date);
    const Finished run =
        run_tracemill(command("latest", "--keep 2 --ranks 0 --threshold 7 --quiet"));
    CHECK(run.status == 0);
    CHECK(run.out.empty());
  }
  CHECK(query("SELECT folder || ' ' || ranks || ' ' || (regression ->> 'threshold_pct') "
              "FROM nights ORDER BY position") ==
        "default/2025-03-01 1 7.0\ndefault/2025-03-02 1 7.0\ndefault/2025-03-03 1 7.0\n");
  CHECK_FALSE(folder.exists("store/default/2025-03-01"));
  CHECK(folder.exists("store/default/2025-03-02/summary.json"));
  CHECK_FALSE(contains(folder.read("store/index.html"), "2025-03-01/report.html"));
}

TEST_CASE_FIXTURE(Nights, "a renamed capture is dated by its data") {
  synth("in", "--ranks 1 --layers 1 --steps 1 --analysed --start-time 2024-02-29T12:00:00");
  std::filesystem::rename(*std::filesystem::directory_iterator(folder.path("in")),
                          folder.path("in/rank_0"));
  CHECK(run_tracemill(command("in", "")).status == 0);
  CHECK(query("SELECT label FROM nights") == "2024-02-29\n");
}

TEST_CASE_FIXTURE(Nights, "a night without captures fails and is no baseline") {
  folder.write("empty/notes.txt", "");
  CHECK(run_tracemill(command("empty", "--job job --label a")).status == 1);
  night("b", "--ranks 2 --steps 2");
  CHECK(query("SELECT status || ' ' || verdict FROM nights ORDER BY position") ==
        "failed not_comparable\ncomplete baseline\n");
  CHECK_CONTAINS(query("SELECT remark FROM nights WHERE label = 'a'"), "no captures found in");
}

TEST_CASE_FIXTURE(Nights, "--keep spares other people's files in a night's folder") {
  folder.write("store/job/a/checkpoint/weights.bin", "theirs");
  folder.write("store/job/a/summary.json", "theirs");
  CHECK(night("a", "--ranks 1 --steps 2").status == 1);
  synth("store/job/b/raw", "--ranks 1 --layers 1 --steps 2");
  const std::vector<std::string> raw = folder.list("store/job/b");
  CHECK(run_tracemill(command("store/job/b/raw", "--job job --label b")).status == 0);
  CHECK(night("c", "--ranks 1 --steps 2 --seed 2", "--keep 1").status == 0);
  CHECK(join(folder.list("store/job/a"), " ") == "checkpoint/weights.bin summary.json");
  CHECK(folder.list("store/job/b") == raw);
}

TEST_CASE_FIXTURE(Nights, "someone else's pages in the store are replaced only by force") {
  const std::vector<std::string> pages = {"store/index.html", "store/job.md", "store/job.prom"};
  for (const std::string& page : pages) folder.write(page, "## Our job, notes\n");
  const Finished refused = night("a", "--ranks 1 --steps 2");
  CHECK(refused.status == 3);
  for (const std::string& page : pages) {
    CHECK(refused.says(page + ": tracemill did not write this file; pass --force"));
    CHECK(folder.read(page) == "## Our job, notes\n");
  }
  CHECK(run_tracemill(command("a", "--job job --label a --force")).status == 0);
  CHECK(night("b", "--ranks 1 --steps 2 --seed 2").status == 0);
  CHECK(folder.read("store/job.md").starts_with("## job, b\n"));
}

TEST_CASE_FIXTURE(Nights, "a job's folder may be a link to another disk") {
  std::filesystem::create_directories(folder.path("store"));
  std::filesystem::create_directories(folder.path("disk"));
  std::filesystem::create_directory_symlink(folder.path("disk"), folder.path("store/job"));
  night("a", "--ranks 1 --steps 2");
  night("b", "--ranks 1 --steps 2 --seed 2", "--keep 1");
  CHECK(query("SELECT folder FROM nights ORDER BY position") == "job/a\njob/b\n");
  CHECK_FALSE(folder.exists("disk/a"));
}

TEST_CASE_FIXTURE(Nights, "a failed rerun leaves the good night whole") {
  night("a", "--ranks 2 --steps 2 --analysed");
  std::filesystem::copy(folder.path("store"), folder.path("before"),
                        std::filesystem::copy_options::recursive);
  std::filesystem::copy(folder.path("a"), folder.path("broken"),
                        std::filesystem::copy_options::recursive);
  for (const std::string& file : folder.list("broken")) {
    if (contains(file, "ASCEND_PROFILER_OUTPUT")) folder.write("broken/" + file, "\xff,");
  }
  const Finished rerun = run_tracemill(command("broken", "--job job --label a"));
  CHECK(rerun.status == 1);
  CHECK(rerun.says("this run gave no results, so a keeps those that it had"));
  CHECK(join(folder.differences("before/job", "store/job"), " ") == "");
  CHECK(folder.read("before/job.md") == folder.read("store/job.md"));
  CHECK(query("SELECT status FROM nights") == "complete\n");
  CHECK(run_tracemill(command("a", "--job job --label a")).says("skipped 2 unchanged captures"));
  CHECK_FALSE(folder.exists("store/job/a/.tracemill/backup"));
}

TEST_CASE_FIXTURE(Nights, "a night whose report could not be written is partial") {
  folder.write("store/job/a/report.html", "theirs");
  CHECK(night("a", "--ranks 1 --steps 2").status == 3);
  CHECK(query("SELECT status || ' ' || verdict FROM nights") == "partial baseline\n");
  for (const char* file : {"store/job.prom", "store/job/a/metrics.prom"}) {
    CHECK_CONTAINS(folder.read(file), R"(status="partial"} 1)");
  }
  CHECK_CONTAINS(folder.read("store/job/a/summary.md"), "report.html exists and tracemill did not");
}

TEST_CASE_FIXTURE(Nights, "a wrong command line records nothing") {
  synth("in", "--ranks 1 --layers 1 --steps 1");
  const auto refuses = [](const Arguments& arguments, const std::string& message) {
    const Finished run = run_tracemill(arguments);
    CHECK(run.status == 2);
    CHECK_CONTAINS(run.err, message);
  };
  refuses({"nightly", folder.path("in")}, "--store");
  refuses(command("in", "--label ../up"), "the label '../up' cannot name a folder");
  refuses(command("in", "--job index.html"), "could clash");
  refuses(command("in", "--keep 0"), "--keep takes a whole number from 1");
  refuses(command("in", "--threshold=-1"), "--threshold");
  refuses(command("in", "-p cluster"), "history");
  refuses({"run", folder.path("in"), "-o", folder.path("out"), "-p", "nightly"},
          "there is no history store; use `tracemill nightly INPUT --store DIR`");
  CHECK_FALSE(folder.exists("store"));
}

TEST_CASE_FIXTURE(Nights, "compare judges any two runs that kept a profile") {
  synth("a", "--ranks 2 --layers 1 --steps 3");
  synth("b", "--ranks 2 --layers 1 --steps 3 --fault slow_compute:ranks=all,op=MatMulV2,factor=2");
  const auto run = [&](const std::string& input, const std::string& pipeline) {
    std::string out = folder.path(pipeline);
    REQUIRE(run_tracemill({"run", folder.path(input), "-o", out, "-p", pipeline}).status == 0);
    return out;
  };
  const std::string before = run("a", "full");
  const std::string after = run("b", "cluster");

  const Finished slower = run_tracemill({"compare", before, after});
  CHECK(slower.status == 4);
  CHECK_CONTAINS(slower.out, "\n  MatMulV2 +");
  const Finished faster = run_tracemill({"compare", after, before, "--json"});
  CHECK(faster.status == 0);
  CHECK(text(parser.parse(faster.out)["verdict"]) == "faster");
  CHECK(run_tracemill({"compare", before, after, "--threshold", "90"}).status == 0);

  const Finished without = run_tracemill({"compare", before, run("a", "mindspore")});
  CHECK(without.status == 2);
  CHECK_CONTAINS(without.err, "has no run profile; run again into it with -p full or -p cluster");
  folder.write("full/.tracemill/run_profile.pb", "\xff");
  const Finished damaged = run_tracemill({"compare", before, after});
  CHECK(damaged.status == 1);
  CHECK_CONTAINS(damaged.err, "run_profile.pb: the run profile is damaged");
}

TEST_CASE_FIXTURE(Nights, "after SIGKILL at any moment, a rerun gives the undisturbed store") {
  night("a", "--ranks 2 --steps 3");
  synth("b", "--ranks 2 --layers 1 --steps 3 --fault slow_compute:ranks=all");
  const auto copy_store = [&](const std::string& name) {
    std::filesystem::copy(folder.path("store"), folder.path(name),
                          std::filesystem::copy_options::recursive);
    return command("b", "--job job --label b", name);
  };
  const std::string everything =
      "SELECT job || label || position || folder || regression || hex(profile) FROM nights";
  const Arguments undisturbed = copy_store("undisturbed");
  const auto start = std::chrono::steady_clock::now();
  REQUIRE(run_tracemill(undisturbed).status == 4);
  const auto duration = std::chrono::steady_clock::now() - start;

  const auto ageless = [&](const std::string& file) {
    std::string metrics = folder.read(file);
    const std::size_t age = metrics.find("capture_age_seconds{");
    return metrics.erase(age, metrics.find('\n', age) - age);
  };
  std::mt19937 random(9);
  for (int attempt = 0; attempt < 16; ++attempt) {
    const Arguments arguments = copy_store("killed");
    Running running(arguments);
    // Half of the points lie late in the run, where the store is written.
    const unsigned percent = attempt % 2 == 0 ? random() % 100 : 70 + random() % 30;
    CAPTURE(percent);
    std::this_thread::sleep_for(duration * percent / 100);
    running.signal(SIGKILL);
    running.wait();

    const std::string left = query(everything, "killed");
    CHECK((left == query(everything) || left == query(everything, "undisturbed")));
    CHECK(run_tracemill(arguments).status == 4);
    CHECK(query("PRAGMA integrity_check", "killed") == "ok\n");
    CHECK(query(everything, "killed") == query(everything, "undisturbed"));
    std::vector<std::string> differing = folder.differences("undisturbed", "killed");
    std::erase(differing, "history.db");
    // Metrics hold the captures' age, to the second.
    std::erase_if(differing, [&](const std::string& file) {
      return file.ends_with(".prom") && ageless("undisturbed/" + file) == ageless("killed/" + file);
    });
    CHECK(join(differing, " ") == "");
    folder.remove("killed");
  }
}

}  // namespace
}  // namespace tracemill::test
