#include "tests/stages/timeline/support.hpp"
#include "tracemill/ascend/step_index.hpp"

namespace tracemill::test::timeline {
namespace {

Launch launch(int launched, int start, int end, Layer layer = Layer::hardware) {
  return {.start = start * microsecond,
          .duration = (end - start) * microsecond,
          .layer = layer,
          .launch_start = launched * microsecond};
}

StageTest& windows(Chain& chain, const std::vector<Range>& ranges) {
  return chain.stage("step_windows", {{"host", chain.host(ranges)}});
}

const std::vector<Range> two_steps{{"Python::ProfilerStep#10", 1, 200, 300},
                                   {"Python::ProfilerStep#9", 1, 100, 200}};

TEST_CASE("steps come in numeric order, and markers of one number are joined") {
  Chain chain;
  std::vector<Range> ranges = two_steps;
  ranges.push_back({"ProfilerStep#10", 2, 310, 320});
  ranges.push_back({"ProfilerStep#x", 2, 1, 2});
  CHECK(rows_of(windows(chain, ranges).run()) ==
        "9,100.000,200.000,100.000,200.000,1,1,1\n10,200.000,320.000,200.000,320.000,1,1,1\n");
}

TEST_CASE("a window follows the device when the host runs ahead") {
  Chain chain;
  const std::vector<Launch> launches{launch(150, 160, 250), launch(200, 250, 420),
                                     launch(300, 420, 900), launch(150, 1, 999, Layer::mstx)};
  CHECK(rows_of(windows(chain, two_steps).feed("launches", launches).run()) ==
        "9,100.000,250.000,100.000,200.000,1,1,1\n10,250.000,420.000,200.000,300.000,1,1,1\n");
}

TEST_CASE("tables are not split without markers, without a schedule or at O2") {
  const auto splits = [](const CaptureInfo& info, const std::vector<Range>& ranges) {
    Chain chain;
    chain.info = info;
    StepIndex index;
    index.add(windows(chain, ranges).run().records<StepWindow>());
    return index.is_split();
  };
  CHECK(splits({}, two_steps));
  CHECK(splits({.jit_level = "O1", .is_set_schedule = true}, two_steps));
  CHECK_FALSE(splits({.is_set_schedule = false}, two_steps));
  CHECK_FALSE(splits({.jit_level = "O2"}, two_steps));
  CHECK_FALSE(splits({}, {{"RunGraph", 1, 1, 2}}));
}

TEST_CASE("the option steps selects, and says when it cannot") {
  Chain chain;
  const auto chosen =
      windows(chain, two_steps).option("steps", "10-12").run().records<StepWindow>();
  CHECK_FALSE(chosen.at(0).selected);
  CHECK(chosen.at(1).selected);
  CHECK_CONTAINS(windows(chain, two_steps).option("steps", "3").run().problem_lines(),
                 "none of the chosen steps is here: the capture has steps 9 to 10");

  const StageResult unmarked = windows(chain, {{"a", 1, 5, 8}}).option("steps", "3").run();
  CHECK(rows_of(unmarked) == "0,5.000,8.000,5.000,8.000,0,0,1\n");
  CHECK_CONTAINS(unmarked.problem_lines(), "no ProfilerStep markers to choose steps by");
  CHECK_THROWS_WITH(windows(chain, two_steps).option("steps", "soon").run(),
                    doctest::Contains("'soon' is not a list of steps such as 3-5,8"));
}

TEST_CASE("a step is found by marker, by window or as the nearest") {
  StepIndex index;
  CHECK(index.nearest(5) == nullptr);
  index.add(std::vector<StepWindow>{
      {.step = 1, .start = 10, .end = 30, .marker_start = 10, .marker_end = 20},
      {.step = 2,
       .start = 40,
       .end = 50,
       .marker_start = 15,
       .marker_end = 25,
       .selected = false}});
  const auto number = [](const StepWindow* step) { return step == nullptr ? -1 : step->step; };
  CHECK(number(index.by_marker(19)) == 1);
  CHECK(number(index.by_marker(20)) == 2);
  CHECK(number(index.by_marker(25)) == -1);
  CHECK(number(index.by_window(10)) == 1);
  CHECK(number(index.by_window(30)) == -1);
  CHECK(number(index.nearest(0)) == 1);
  CHECK(number(index.nearest(35)) == 1);
  CHECK(number(index.nearest(36)) == 2);
  CHECK(number(index.nearest(99)) == 2);
  CHECK(index.is_selected(index.by_number(1)));
  CHECK_FALSE(index.is_selected(index.by_number(2)));
  CHECK_FALSE(index.is_selected(nullptr));

  StepIndex unmarked;
  unmarked.add(std::vector<StepWindow>{{.marked = false}});
  CHECK(number(unmarked.by_window(123)) == 0);
}

enum Thread { computing, communication, not_overlapped, idle };

std::string activity(Thread thread, int start, int end) {
  return slice("any name", overlap, thread, start, end - start);
}

StageResult breakdown(Chain& chain, const std::vector<Range>& host, const std::string& events,
                      std::string_view layer_name = "HCCL") {
  const std::string names =
      metadata("thread_name", overlap, computing, "Computing") +
      metadata("thread_name", overlap, communication, "Communication") +
      metadata("thread_name", overlap, not_overlapped, "Communication(Not Overlapped)") +
      metadata("thread_name", overlap, idle, "Free") + layer_names(layer_name);
  const StageResult steps =
      host.empty() ? chain.run("step_windows", {}) : windows(chain, host).run();
  return chain.run("step_breakdown", {{"device", chain.read(events + names)}, {"steps", steps}});
}

TEST_CASE("slices count in the window where they start, but free time is clipped") {
  Chain chain;
  const StageResult times = breakdown(
      chain, two_steps,
      activity(computing, 50, 60) + activity(idle, 90, 110) + activity(computing, 110, 150) +
          activity(communication, 140, 205) + activity(not_overlapped, 150, 205) +
          activity(idle, 195, 230) + activity(communication, 230, 240));
  CHECK(
      result_file(chain.run("step_trace_time_writer", {{"times", times}}), "step_trace_time.csv") ==
      "Step,Computing,Communication(Not Overlapped),Overlapped,Communication,Free,Stage,Bubble,"
      "Communication(Not Overlapped and Exclude Receive),Preparing\n"
      "9,40.000,55.000,10.000,65.000,15.000,0.000,0.000,55.000,10.000\n"
      "10,0.000,0.000,10.000,10.000,30.000,0.000,0.000,0.000,30.000\n");
}

TEST_CASE("stage and bubble come from the communication layer, under either name") {
  std::string events =
      activity(not_overlapped, 100, 103) + slice("hcom_allReduce__1_0", hccl, 0, 100, 90);
  int start = 110;
  for (const char* name : {"hcom_batchSendRecv__5_0", "hcom_send__5", "hcom_receive__5_1",
                           "Receive-op1", "Send-op2", "hcom_send_x", "a/Send-op2", "Notify_Wait"}) {
    events += slice(name, hccl, 1, start, 2);
    start += 10;
  }
  for (const char* layer_name : {"HCCL", "Communication"}) {
    Chain chain;
    const StepTime time = breakdown(chain, two_steps, events, layer_name).records<StepTime>().at(0);
    CHECK(time.bubble == 10 * microsecond);
    CHECK(time.stage == (182 - 100 - 10) * microsecond);
    CHECK(time.not_overlapped_excluding_receive == 0);
  }
}

TEST_CASE("without markers one step holds everything") {
  const std::string events =
      activity(idle, 1, 5) + activity(computing, 5, 8) + activity(computing, 50, 60);
  Chain chain;
  CHECK(rows_of(
            breakdown(chain, {{"b", 1, 30, 31}, {"a", 1, 20, 21}, {"instant", 1, 9, 9}}, events)) ==
        "0,13.000,0.000,0.000,0.000,4.000,0.000,0.000,0.000,30.000\n");
  CHECK(breakdown(chain, {}, events).records<StepTime>().at(0).preparing == 0);
}

TEST_CASE("there is no breakdown at LevelNone or without Overlap Analysis") {
  Chain chain;
  const StageResult result = chain.run(
      "step_breakdown",
      {{"device", chain.read(layer(cann, "CANN"))}, {"steps", windows(chain, two_steps).run()}});
  CHECK(result.batches.empty());
  CHECK_CONTAINS(result.problem_lines(), "the timeline has no Overlap Analysis layer");
  chain.info.profiler_level = "LevelNone";
  CHECK(breakdown(chain, two_steps, activity(computing, 110, 150)).batches.empty());
}

constexpr double year = 365 * 86400e6;  // in microseconds

TEST_CASE("a marker or a kernel years from the rest does not stretch a step") {
  Chain chain;
  StageTest& host = chain.stage("framework_timeline");
  const auto marker = [&](const char* name, Nanoseconds start) {
    return HostRange{.name = host.intern(name), .start = start, .duration = 100'000};
  };
  const Nanoseconds far = 3'900'000'000'000'000'000;
  host.feed("ranges",
            std::vector{marker("ProfilerStep#1", -far), marker("ProfilerStep#1", 0),
                        marker("ProfilerStep#2", 100'000), marker("ProfilerStep#2", far)});
  const StageResult steps = chain.stage("step_windows", {{"host", host.run()}})
                                .feed("launches", std::vector{Launch{.start = far}})
                                .run();
  CHECK(rows_of(steps) ==
        "1,0.000,100.000,0.000,100.000,1,1,1\n2,100.000,200.000,100.000,200.000,1,1,1\n");
  CHECK_CONTAINS(steps.problem_lines(), "damage impossible_step_time");
  CHECK_CONTAINS(
      steps.problem_lines(),
      "over a week away from the rest of the capture; left it out of the steps (and 2 more)");
}

TEST_CASE("a step whose slices come to an impossible time has no row") {
  std::string events = activity(computing, 210, 220);
  SUBCASE("a sum past 64 bits") {
    for (int count = 0; count < 16'000; ++count) events += slice("", overlap, computing, 110, 6e11);
  }
  SUBCASE("a negative duration") {
    events += activity(computing, 110, 50);
  }
  Chain chain;
  const StageResult times = breakdown(chain, two_steps, events);
  CHECK(rows_of(times) == "10,10.000,0.000,0.000,0.000,0.000,0.000,0.000,0.000,10.000\n");
  CHECK_CONTAINS(times.problem_lines(),
                 "slices in step 9 come to a negative time or to over a week");
}

TEST_CASE("without markers, a transfer years from the rest is not a long stage") {
  Chain chain;
  const StageResult times =
      breakdown(chain, {}, slice("a", hccl, 0, 1, 1) + slice("b", hccl, 0, 90 * year, 1));
  CHECK(times.records<StepTime>().empty());
  CHECK_CONTAINS(times.problem_lines(), "damage impossible_step_time");
}

TEST_CASE("an event or a CPU operator's run that lasts over a week is damage") {
  Chain chain;
  const StageResult events =
      chain.read(slice("long", 1, 1, 1, year / 50) + slice("kept", 1, 1, 1, 2));
  CHECK(brief(events) == "X kept 1/1 1+2\n");
  CHECK_CONTAINS(events.problem_lines(), "its ts or dur is out of range");
  const StageResult runs =
      chain.stage("cpu_op_reader")
          .file("cpu.txt", "a;b;1000,7e8,1 9000000000000000000,1,1 1000,1,1 \n", role::cpu_ops)
          .run();
  CHECK(rows_of(runs) == "a,b,1.000,1000.000,1\n");
  CHECK_CONTAINS(runs.problem_lines(),
                 "skipped a run whose start or duration is out of range (and 1 more)");
}

TEST_CASE("a preparing time that is not known is written as an empty cell") {
  Chain chain;
  StageTest& test = chain.stage("step_trace_time_writer");
  CHECK(result_file(test.feed("times", std::vector<StepTime>(1)).run(), "step_trace_time.csv")
            .ends_with(",0.000,\n"));
}

TEST_CASE("an analysed capture's recorded rows are passed on") {
  Chain chain;
  const StageResult result =
      chain.stage("step_breakdown", {{"steps", chain.run("step_windows", {})}})
          .option("steps", "4")
          .feed("recorded", std::vector<StepTime>{{.step = 3}, {.step = 4, .computing = 1500}})
          .run();
  CHECK(rows_of(result) == "4,1.500,0.000,0.000,0.000,0.000,0.000,0.000,0.000,\n");
}

}  // namespace
}  // namespace tracemill::test::timeline
