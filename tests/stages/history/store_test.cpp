#include "stages/history/store.hpp"

#include <array>
#include <filesystem>
#include <thread>

#include "engine/files/staged_file.hpp"
#include "stages/history/names.hpp"
#include "stages/history/pages.hpp"
#include "stages/history/publish.hpp"
#include "stages/history/series.hpp"
#include "tests/stages/history/nights.hpp"
#include "tests/support/check.hpp"
#include "tests/support/folder.hpp"
#include "tracemill/text.hpp"

namespace tracemill::history::test {
namespace {

struct TestStore {
  tracemill::test::Folder folder;
  Store store{folder.path()};

  void write_output(const std::string& output) const {
    engine::OutputFolder out(folder.path(output), std::nullopt, false);
    for (const char* path : {"report.html", "rank_0/trace.json"}) {
      engine::StagedFile(out, {.path = path, .stage = "test"}).publish();
    }
  }

  Regression record(const Night& night, const std::string& job = "job") {
    const std::string output = job + "/" + night.label;
    write_output(output);
    const Judgement judgement = store.record(job, night, folder.path(output), 2);
    publish(store, job, judgement, false);
    return judgement.regression;
  }

  std::string listing(const std::string& job = "job") {
    std::vector<std::string> lines;
    for (const RecordedNight& night : store.nights(job)) {
      lines.push_back(night.label + " " + (night.failed() ? night.status : night.verdict));
    }
    return join(lines, ", ");
  }

  void execute(const std::string& sql) const {
    SQLite::Database(folder.path("history.db"), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE)
        .exec(sql);
  }
};

TEST_CASE_FIXTURE(TestStore, "a label recorded again keeps its place and sees only its past") {
  record(steady_night("zebra", 100));
  record(steady_night("apple", 100));
  record(steady_night("mango", 110));
  record(steady_night("mango", 110));
  CHECK(listing() == "zebra baseline, apple unchanged, mango slower");
  CHECK(record(steady_night("apple", 90)).change->baseline_labels ==
        std::vector<std::string>{"zebra"});
  CHECK(listing() == "zebra baseline, apple faster, mango slower");
  CHECK(folder.read("job.md").starts_with("## job, mango\n"));
}

TEST_CASE_FIXTURE(TestStore, "a missed date is filled in where it belongs") {
  record(steady_night("2025-10-01", 100));
  record(steady_night("2025-10-03", 110));
  record(steady_night("2025-10-02", 100));
  CHECK(listing() == "2025-10-01 baseline, 2025-10-02 unchanged, 2025-10-03 slower");
}

TEST_CASE_FIXTURE(TestStore, "a failed night is listed, is no baseline and replaces no results") {
  record({"a", failed_profile()});
  CHECK_CONTAINS(folder.read("job.prom"), R"(status{training_job="job",status="failed"} 1)");
  record(steady_night("b", 100));
  record({"b", failed_profile()});
  CHECK(listing() == "a failed, b baseline");
  CHECK_CONTAINS(folder.read("job.prom"), R"(step_time_seconds{training_job="job"} 0.1)");
  record(steady_night("a", 100));
  CHECK(listing() == "a baseline, b baseline");
}

TEST_CASE_FIXTURE(TestStore,
                  "a late night ends the failure that its absence caused, and no other") {
  record(steady_night("2025-10-02", 100));
  record({"2025-10-04", failed_profile()});
  record(steady_night("2025-10-01", 100));
  record(steady_night("2025-10-02", 100));
  CHECK_CONTAINS(folder.read("job.prom"), R"(status="failed"} 1)");
  record(steady_night("2025-10-03", 100));
  CHECK_CONTAINS(folder.read("job.prom"), R"(status="complete"} 1)");
  CHECK(folder.read("job.md").starts_with("## job, 2025-10-03\n"));
  CHECK_CONTAINS(folder.read("index.html"), R"(<h2>job</h2> <span class="badge unchanged">)");
  record({"2025-10-04", failed_profile()});
  CHECK_CONTAINS(folder.read("job.prom"), R"(status="failed"} 1)");
}

TEST_CASE_FIXTURE(TestStore, "captures recorded before are no new night, and displace none") {
  const Night first = steady_night("a", 100);
  record(first);
  for (const char* label : {"b", "c"}) {
    CHECK(headline(record({label, first.profile})) ==
          "Nothing new arrived: these captures were already recorded as a.");
  }
  CHECK(prune(store, "job", 1, {}) == std::vector<std::string>{"b"});
  CHECK(record(steady_night("d", 100)).change->baseline_labels == std::vector<std::string>{"a"});
}

TEST_CASE_FIXTURE(TestStore, "the index says in visible text what happened on each night") {
  std::vector<Night> nights = series({100, 110, 110});
  for (Night& night : nights) {
    add_operator(night, "MatMul", 1, time_ms(night.profile.steps(0)) - 20);
    night.profile.set_peak_memory_bytes(std::int64_t{3} << 30);
  }
  nights[2].profile.set_rank_count(3);
  nights.push_back({"n4", failed_profile()});
  nights.back().profile.add_problems("the disk is full");
  for (const Night& night : nights) record(night);
  prune(store, "job", 2, {});
  const std::string page = index_page(store, nights[2].profile.captured_ns() + 200'000'000'000'000);
  for (const char* text :
       {">MatMul +10.00 ms.</td>", ">MatMul +10.00 ms. Rank 3 is missing or damaged.</td>",
        ">the disk is full.</td>", "<p>Standing regression: 10.0% slower since n2",
        ">standing +10.0%<", "from 2025-10-09, 2 days old when this page was written on 2025-10-11",
        "n1 <small>pruned</small>", R"(<a href="job/n4/report.html"><text class="failed")",
        R"(<ul class="legend">)", ">3.00 GiB<"}) {
    CHECK_CONTAINS(page, text);
  }
}

TEST_CASE_FIXTURE(TestStore, "a damaged night is skipped and named") {
  record(steady_night("a", 100));
  record(steady_night("b", 100));
  execute("UPDATE nights SET profile = x'ff' WHERE label = 'b'");
  const Regression regression = record(steady_night("c", 110));
  CHECK(regression.verdict == Verdict::slower);
  CHECK_CONTAINS(regression.notes.back(), "The history skips b: the run profile is damaged");
}

TEST_CASE("jobs create and fill one store at once") {
  const tracemill::test::Folder folder;
  constexpr std::array jobs = {"a", "b", "c", "d"};
  std::vector<std::thread> threads;
  threads.reserve(jobs.size());
  for (const char* job : jobs) {
    threads.emplace_back([&folder, job] {
      for (const char* label : {"n1", "n2", "n3"}) {
        Store store(folder.path("store"));
        store.record(job, steady_night(label, job[0]), folder.path("out"), 2);
        publish_index(store);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  Store store(folder.path("store"));
  for (const char* job : jobs) {
    REQUIRE(store.nights(job).size() == 3);
    CHECK(store.nights(job).back().change_pct == doctest::Approx(0));
    CHECK_CONTAINS(folder.read("store/index.html"), std::string("<h2>") + job + "</h2>");
  }
}

TEST_CASE_FIXTURE(TestStore, "migrations apply in order, all or none, and keep the nights") {
  record(steady_night("a", 100));
  std::vector<const char*> migrations(store_migrations().begin(), store_migrations().end());
  migrations.push_back("ALTER TABLE nights ADD COLUMN extra TEXT");
  migrations.push_back("UPDATE no_such_table SET extra = label");
  const auto migrate = [&] { Database(folder.path("history.db"), notify_on_console, migrations); };
  CHECK_THROWS_WITH(migrate(), doctest::Contains("no such table"));
  CHECK_NOTHROW(Store(folder.path()));

  migrations.back() = "UPDATE nights SET extra = label";
  migrate();
  migrate();
  CHECK_THROWS_WITH(Store(folder.path()),
                    doctest::Contains("the store has version 4, and this tracemill knows up to 2"));
  SQLite::Database database(folder.path("history.db"));
  CHECK(database.execAndGet("SELECT extra FROM nights").getString() == "a");
}

TEST_CASE("an empty history.db is pointed out, and a new one is not") {
  const tracemill::test::Folder folder;
  std::string told;
  const Notify listen = [&](const std::string& sentence) { told += sentence; };
  CHECK(Store(folder.path("new"), listen).jobs().empty());
  CHECK(told.empty());
  folder.write("cut/history.db", "");
  CHECK(Store(folder.path("cut"), listen).jobs().empty());
  CHECK_CONTAINS(told, "cut/history.db is empty, so the history starts afresh");
}

TEST_CASE_FIXTURE(TestStore, "waiting for the store's lock is announced") {
  SQLite::Database other(folder.path("history.db"), SQLite::OPEN_READWRITE);
  other.exec("BEGIN EXCLUSIVE");
  std::string told;
  const Store waiting(folder.path(), [&](const std::string& sentence) {
    told = sentence;
    other.exec("ROLLBACK");
  });
  CHECK_CONTAINS(told, "history.db is locked by another program; waiting for up to 120 s");
}

TEST_CASE_FIXTURE(TestStore, "pruning leaves what tracemill did not write, or that has changed") {
  record(steady_night("old", 100));
  record(steady_night("new", 100));
  folder.write("job/old/checkpoint/weights.bin", "theirs");
  folder.write("job/old/report.html", "annotated");
  CHECK(prune(store, "job", 1, {}) == std::vector<std::string>{"old"});
  CHECK(join(folder.list("job/old"), " ") == "checkpoint/weights.bin report.html");
  CHECK_FALSE(folder.exists("job/old/rank_0"));
  CHECK_FALSE(folder.exists("job/old/.tracemill"));
}

TEST_CASE("a file that is not a store is refused and left alone") {
  const tracemill::test::Folder folder;
  folder.write("text/history.db", "notes that are not a database");
  CHECK_THROWS_WITH(Store(folder.path("text")),
                    doctest::Contains("text/history.db: file is not a database"));
  CHECK(folder.read("text/history.db") == "notes that are not a database");
  SQLite::Database(folder.path("history.db"), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE)
      .exec("CREATE TABLE theirs (x)");
  CHECK_THROWS_WITH(Store(folder.path()), doctest::Contains("not a tracemill history store"));
}

TEST_CASE_FIXTURE(TestStore, "pruning removes old output folders and nothing else") {
  for (const char* label : {"old", "linked", "unmarked", "input", "busy"}) {
    record(steady_night(label, 100));
  }
  store.record("job", steady_night("elsewhere", 100), folder.path("out"), 2);
  record(steady_night("new", 100));
  record({"broken", failed_profile()});
  record(steady_night("old", 100), "other");

  std::filesystem::rename(folder.path("job/linked"), folder.path("moved"));
  std::filesystem::create_directory_symlink(folder.path("moved"), folder.path("job/linked"));
  folder.remove("job/unmarked/.tracemill");
  for (const char* other : {"job/unrecorded", "job/elsewhere", "out"}) {
    write_output(other);
  }
  engine::File lock(folder.path("job/busy/.tracemill/lock"), engine::File::Mode::append);
  REQUIRE(lock.try_lock(false));

  std::vector<std::string> expected = folder.list();
  std::erase_if(expected, [](const std::string& path) { return path.starts_with("job/old/"); });
  const std::array spared = {folder.path("job/input/captures")};
  CHECK(prune(store, "job", 1, spared) == std::vector<std::string>{"old"});
  CHECK(folder.list() == expected);
  CHECK_FALSE(folder.exists("job/old"));
  CHECK(store.nights("job").size() == 8);

  publish_index(store);
  CHECK_CONTAINS(folder.read("index.html"), R"(href="job/new/report.html")");
  CHECK_FALSE(contains(folder.read("index.html"), R"(href="job/old/)"));
}

TEST_CASE_FIXTURE(TestStore, "the index escapes names and needs no other file") {
  for (const char* label : {"a", "2025-10-09T02:00"}) {
    Night made = steady_night(label, 100);
    made.profile.add_suspects()->add_hosts("<script>\"{{body}}");
    record(made);
  }
  const std::string page = folder.read("index.html");
  CHECK_CONTAINS(page, "Host &#60;script&#62;&#34;{{body}} is in the findings");
  CHECK_CONTAINS(page, R"(href="job/2025-10-09T02%3A00/report.html")");
  for (const char* outside : {"<script", "<link", "src=", "://"})
    CHECK_FALSE(contains(page, outside));
}

TEST_CASE("names must be safe as folders") {
  for (const char* name : {"2025-10-09", "qwen3_32b.v2", "千问"}) CHECK_FALSE(job_name_fault(name));
  for (const char* name : {"", ".", "..", "a/b", "-x", "a b", "a\"", "a\n", "\xff"}) {
    CHECK(label_fault(name));
  }
  CHECK(label_fault(std::string(201, 'a')));
  for (const char* name : {"history.db", "history.db-journal", "index.html", "a.md", "a.prom"}) {
    CHECK_CONTAINS(job_name_fault(name).value(), "could clash with one of the store's own files");
  }
}

}  // namespace
}  // namespace tracemill::history::test
