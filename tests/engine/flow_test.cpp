// Ordering, back-pressure, the budget, failures and interrupts.

#include <atomic>
#include <csignal>
#include <thread>

#include "tests/engine/toy_job.hpp"

namespace tracemill::test {
namespace {

std::string numbers(int count, int factor = 1, int rank = 0) {
  std::string text;
  for (int index = 0; index < count; ++index) {
    text +=
        std::to_string(factor * (1000 * rank + index)) + (index % 2 == 0 ? " even\n" : " odd\n");
  }
  return text;
}

/// The most there ever were of something.
struct Gauge {
  std::atomic<int> now = 0;
  std::atomic<int> most = 0;

  void up() {
    const int level = ++now;
    for (int seen = most; level > seen && !most.compare_exchange_weak(seen, level);) {
    }
  }
};

Gauge unconsumed;
Gauge captures_running;

struct Flood {
  explicit Flood(Context& context) : context(context) { captures_running.up(); }
  ~Flood() { --captures_running.now; }

  Routine finish() {
    for (int index = 0; index < 300; ++index) {
      unconsumed.up();
      context.emit(std::vector<Number>(1));
      co_yield Pause::until_room;
    }
  }
  Context& context;
};

struct Sip {
  explicit Sip(Context& /*context*/) {}
  void take(const Batch<Number>& /*numbers*/) {
    std::this_thread::sleep_for(std::chrono::microseconds(50));
    --unconsumed.now;
  }
};

void add_flood_and_sip(ToyJob& job) {
  unconsumed.most = captures_running.most = 0;
  job.registry.add<Flood>("flood", Scope::capture, "").output<Number>("");
  job.registry.add<Sip>("sip", Scope::capture, "").input("numbers", &Sip::take, "");
}

const std::string flood_pipeline = R"(
readers: {flood: {type: flood}}
transforms: {twice: {type: double, inputs: [flood]}}
sinks: {sip: {type: sip, inputs: [twice]}}
)";

TEST_CASE("a diamond gives each input in order, whatever the threads and the budget") {
  for (const std::size_t threads : {1, 2, 8}) {
    for (const std::uint64_t memory : {std::uint64_t{1}, std::uint64_t{1} << 30}) {
      ToyJob job(3);
      job.settings.threads = threads;
      job.settings.memory = memory;  // with one byte, every waiting batch goes to disk
      const auto report = job.run(R"(
readers: {count: {type: count, to: 200}}
transforms: {twice: {type: double, inputs: [count]}}
sinks: {print: {type: print, inputs: {first: twice, second: count}}}
)");
      CHECK(report.exit_status() == 0);
      CHECK(job.folder.read("out/rank_2/numbers.txt") == numbers(200, 2, 2) + numbers(200, 1, 2));
    }
  }
}

TEST_CASE("one producer can feed two ports of a stage") {
  ToyJob job;
  job.run("readers: {a: {type: count, to: 50}}\nsinks: {p: {type: print, inputs: [a, a]}}");
  CHECK(job.folder.read("out/rank_0/numbers.txt") == numbers(50) + numbers(50));
}

TEST_CASE("a slow sink holds back a fast reader, through the stages between") {
  ToyJob job;
  add_flood_and_sip(job);
  CHECK(job.run(flood_pipeline).exit_status() == 0);
  CHECK(unconsumed.now == 0);
  const int window = 2 + 2 * static_cast<int>(job.settings.threads);
  CHECK(unconsumed.most <= 2 * window);
}

TEST_CASE("captures that do not fit the budget together run one at a time") {
  ToyJob job(4);
  add_flood_and_sip(job);
  job.settings.memory = 1;
  CHECK(job.run(flood_pipeline).captures_finished == 4);
  CHECK(captures_running.most == 1);
}

TEST_CASE("a capture's scratch files, and so its memory, are gone before the next one starts") {
  static std::size_t most_files = 0;
  static std::string staging;
  struct Scribbler {
    explicit Scribbler(Context& context) {
      context.create_scratch_file("notes").append("x");
      most_files = std::max(most_files, engine::list_folder(staging).size());
      context.emit(std::vector<Number>(1));
    }
  };
  ToyJob job(20);
  job.settings.threads = 1;
  staging = job.folder.path("out/.tracemill/staging/run");
  job.registry.add<Scribbler>("scribbler", Scope::capture, "").output<Number>("");
  job.registry.add<Sip>("sip", Scope::capture, "").input("numbers", &Sip::take, "");
  job.run(
      "readers: {a: {type: scribbler}}\nsinks: {s: {type: sip, inputs: a}, t: {type: sip, inputs: "
      "a}}");
  CHECK(most_files == 1);
}

TEST_CASE("a failure costs what requires that stage on that capture, and nothing else") {
  ToyJob job(2);
  const auto report = job.run(R"(
readers:
  bad: {type: count, to: 100, fail_at: 40, fail_rank: 1}
  good: {type: count}
transforms: {twice: {type: double, inputs: [bad]}}
sinks:
  needs: {type: print, inputs: [twice], file: needs.txt}
  likes: {type: print, inputs: {first: bad, second: good}, file: likes.txt}
)");
  CHECK(report.exit_status() == 3);
  CHECK(report.outcomes[0].status == CaptureStatus::ok);
  CHECK(report.outcomes[1].status == CaptureStatus::degraded);
  CHECK(problems_of(report) ==
        "rank 1: stage 'needs' wrote nothing, since its input failed\n"
        "rank 1: data, line 7: is on fire\n");
  CHECK(job.folder.read("out/rank_0/needs.txt") == numbers(100, 2));
  CHECK_FALSE(job.folder.exists("out/rank_1/needs.txt"));
  CHECK(job.folder.read("out/rank_1/likes.txt") == numbers(40, 1, 1) + numbers(3, 1, 1));
  CHECK_CONTAINS(job.folder.read("out/summary.json"),
                 R"("stage":"bad","file":"data","line":7,"message":"is on fire")");
}

TEST_CASE("a run from which nothing could be read has failed") {
  const ToyJob job;
  const auto report =
      job.run("readers: {a: {type: count, fail_at: 0}}\nsinks: {p: {type: print, inputs: a}}");
  CHECK(report.exit_status() == 1);
  CHECK_CONTAINS(job.folder.read("out/summary.json"), R"("status":"failed")");
}

struct Liar {
  explicit Liar(Context& context) {
    Table table({{"x", ValueKind::integer}});
    table.add(Value::of_integer(1));
    context.emit(table.take());
  }
};

TEST_CASE("a stage cannot emit what it does not declare") {
  ToyJob job;
  job.registry.add<Liar>("liar", Scope::capture, "").output<Number>("");
  CHECK_CONTAINS(
      problems_of(job.run("readers: {a: {type: liar}}\nsinks: {p: {type: print, inputs: a}}")),
      "stage 'a' failed: it emitted table rows, which it does not declare");
}

TEST_CASE("only_if skips a stage with all that feeds it, and costs no more if it throws") {
  ToyJob job(3);
  job.registry.add<Sip>("picky", Scope::capture, "")
      .input("numbers", &Sip::take, "")
      .only_if([](const Capture& capture) {
        if (capture.rank == 2) throw std::runtime_error("cannot tell");
        return capture.rank == 0;
      });
  const auto report = job.run(R"(
readers: {a: {type: count, fail_at: 0, fail_rank: 1}}
sinks: {s: {type: picky, inputs: a}}
)");
  CHECK(problems_of(report) == "rank 2: stage 's' failed: cannot tell\n");
}

struct Sorter {
  explicit Sorter(Context& context) {
    std::vector<std::pair<int, int>> items;
    items.reserve(50'000);
    for (int index = 0; index < 50'000; ++index) items.emplace_back(index * 7919 % 101, index);
    context.sort(items, [](const auto& a, const auto& b) { return a.first < b.first; });
    context.create_file("stable").write(std::is_sorted(items.begin(), items.end()) ? "yes" : "no");
  }
};

TEST_CASE("the parallel sort keeps ties in order") {
  ToyJob job;
  job.settings.threads = 3;
  job.registry.add<Sorter>("sorter", Scope::capture, "");
  job.run("sinks: {s: {type: sorter}}");
  CHECK(job.folder.read("out/rank_0/stable") == "yes");
}

/// On rank 1 it raises SIGTERM, and then never ends by itself.
struct Interrupter {
  explicit Interrupter(Context& context) : context(context) {}

  Routine finish() {
    context.emit(std::vector<Number>(1));
    if (context.capture().rank != 1) co_return;
    std::raise(SIGTERM);
    for (;;) co_yield Pause::until_room;
  }
  Context& context;
};

TEST_CASE("an interrupt keeps finished captures, and leaves no part of the others") {
  ToyJob job(3);
  job.settings.threads = 1;
  job.settings.catch_signals = true;
  job.registry.add<Interrupter>("interrupter", Scope::capture, "").output<Number>("");
  const auto report = job.run(R"(
readers: {a: {type: interrupter}, b: {type: count}}
sinks: {p: {type: print, inputs: {first: a, second: b}}}
)");
  CHECK(report.exit_status() == 143);
  CHECK(report.captures_finished == 1);
  CHECK(job.folder.list("out") == std::vector<std::string>{"rank_0/numbers.txt"});
}

struct Launcher {
  explicit Launcher(Context& context) {
    OutputFile& log = context.create_file("log");
    OutputFile& exits = context.create_file("exits");
    const auto launch = [&](std::vector<std::string> words, double timeout) {
      context.launch({std::move(words), log.staging_path(), timeout},
                     [&exits](const ProgramExit& exit) { exits.write(exit.description + '\n'); });
    };
    launch({"/bin/echo", "a b; $c"}, 0);
    launch({"/bin/false"}, 0);
    launch({"/bin/sleep", "100"}, 0.05);
    launch({"/no/such/program"}, 0);
  }
};

TEST_CASE("child processes run without a shell, and their ends are told apart") {
  ToyJob job;
  job.registry.add<Launcher>("launcher", Scope::capture, "");
  job.run("sinks: {s: {type: launcher}}");
  CHECK(job.folder.read("out/rank_0/log") == "a b; $c\n");
  CHECK_CONTAINS(
      job.folder.read("out/rank_0/exits"),
      "exited with status 0\nexited with status 1\ntimed out after 0.05 s\ncould not start");
}

}  // namespace
}  // namespace tracemill::test
