// Which captures are peers.
#include <algorithm>
#include <random>
#include <set>

#include <fmt/core.h>

#include "tests/stages/captures/discovered.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::test {
namespace {

/// An analysed capture of one second. Its folder's name ends in `tag`, which only the test reads.
struct Made {
  int tag = 0;
  int rank = 0;  // -1 for none
  int second = 0;
  std::string folder;
  std::string host = "node0";
  int device = -1;     // by default, its rank among eight
  int first_step = 0;  // 0 for no steps
  std::string group;
  int world_size = 0;
};

class Recorded : public Inputs {
 public:
  std::string make(const Made& made) {
    // Numbers run backwards, so that the order of names tells nothing.
    std::string name = fmt::format("in/{}/w_{}_{}", made.folder, 900 - count_++, made.tag);
    write(name + (made.rank < 0 ? "/profiler_info.json"
                                : fmt::format("/profiler_info_{}.json", made.rank)),
          fmt::format(R"({{"hostname": "{}"}})", made.host));
    const std::string results = name + "/ASCEND_PROFILER_OUTPUT/";
    write(results + "kernel_details.csv",
          fmt::format("Device_id,Name,Start "
                      "Time(us),Duration(us)\n{0},a,{1}000000.0,1\n{0},b,{1}900000.0,1\n",
                      made.device < 0 ? std::max(0, made.rank) % 8 : made.device,
                      1'760'000'000 + made.second));
    if (made.first_step != 0) {
      write(results + "step_trace_time.csv",
            fmt::format("Step,Computing\n{},1\n{},1\n", made.first_step, made.first_step + 1));
    }
    if (!made.group.empty())
      write(results + "communication.json", R"({"a@)" + made.group + R"(": {}})");
    if (made.world_size != 0) {
      write(name + "/profiler_metadata.json",
            fmt::format(R"({{"distributed_args": {{"world_size": {}}}}})", made.world_size));
    }
    return name;
  }

  void make(const std::vector<int>& ranks, Made made) {
    for (const int rank : ranks) {
      made.rank = rank;
      make(made);
    }
  }

  /// A line for each job: "NAME (ROLE) TAGS: RANKS", and any missing ranks.
  std::string jobs() const {
    const Discovery discovery = discover();
    std::string text;
    for (std::size_t at = 0; at < discovery.jobs.size(); ++at) {
      const FoundJob& job = discovery.jobs[at];
      std::set<int> tags;
      std::vector<int> ranks;
      for (const FoundCapture& found : discovery.captures) {
        if (found.job != at) continue;
        tags.insert(found.capture.name.back() - '0');
        ranks.push_back(found.capture.rank);
      }
      text += fmt::format("{} ({}) {}: {}", job.name, job.role,
                          as_ranges(std::vector(tags.begin(), tags.end())), as_ranges(ranks));
      text += job.missing_ranks.empty() ? "\n" : " without " + as_ranges(job.missing_ranks) + '\n';
    }
    return text;
  }

 private:
  int count_ = 0;
};

TEST_CASE_FIXTURE(Recorded, "one job stays whole, however its clocks and folders differ") {
  SUBCASE("a folder for each host") {
    make({0, 1}, {.folder = "alpha", .host = "a", .first_step = 1, .group = "7"});
    make({2, 3}, {.second = 420, .folder = "beta", .host = "b", .first_step = 1, .group = "7"});
  }
  SUBCASE("a folder for each rank, and no group in common") {
    for (const int rank : {0, 1, 2, 3}) {
      make({.rank = rank,
            .second = 200 * rank,
            .folder = fmt::format("rank_{}", rank),
            .host = "",
            .group = std::to_string(rank)});
    }
  }
  SUBCASE("hosts with one name, as their devices show") {
    make({0, 1}, {});
    make({.rank = 2, .second = 300, .device = 0});
    make({.rank = 3, .second = 300, .device = 1});
  }
  SUBCASE("hosts with one name, as their steps show") {
    make({0, 1}, {.first_step = 5});
    make({2, 3}, {.second = 300, .first_step = 5});
  }
  SUBCASE("damaged ranks") {
    make({0, 1}, {.world_size = 4});
    write(make({.rank = 2}) + "/ASCEND_PROFILER_OUTPUT/kernel_details.csv", "Name,Sta");
    make({.rank = -1, .second = 2, .device = 3});
  }
  SUBCASE("no ranks, on two hosts") {
    for (const int device : {0, 1}) {
      make({.rank = -1, .device = device, .group = "7"});
      make({.rank = -1, .second = 300, .host = "node1", .device = device, .group = "7"});
    }
  }
  CHECK(jobs() == "job () 0: 0-3\n");
}

TEST_CASE("windows are told apart, whatever the skew between hosts and the gap between windows") {
  std::mt19937 random(3);
  for (int trial = 0; trial < 12; ++trial) {
    Recorded inputs;
    const int gap = std::vector{2, 60, 900}[trial % 3];
    for (const int host : {0, 1, 2}) {
      const int skew = trial < 3 ? host * gap : static_cast<int>(random() % 1200) - 600;
      for (const int window : {1, 2, 3}) {
        inputs.make({2 * host, 2 * host + 1},
                    {.tag = window,
                     .second = window * gap + skew,
                     .host = trial % 2 == 0 ? fmt::format("n{}", host) : ""});
      }
    }
    CHECK(inputs.jobs() == "window-1 () 1: 0-5\nwindow-2 () 2: 0-5\nwindow-3 () 3: 0-5\n");
  }
}

TEST_CASE_FIXTURE(Recorded, "a rank that lacks a window does not borrow another") {
  make({0, 1}, {.tag = 1, .first_step = 1});
  make({0, 1}, {.tag = 2, .second = 60, .first_step = 11});
  SUBCASE("its host's other ranks show its clock") {
    make({2, 3}, {.tag = 1, .second = 60, .host = "node1"});
    make({.tag = 2, .rank = 2, .second = 120, .host = "node1"});
    CHECK(jobs() == "window-1 () 1: 0-3\nwindow-2 () 2: 0-2 without 3\n");
  }
  SUBCASE("its steps show it") {
    make({2, 3}, {.tag = 2, .host = "node1", .first_step = 11});
    CHECK(jobs() == "window-1 () 1: 0-1\nwindow-2 () 2: 0-3\n");
    CHECK(discover().jobs.at(0).lacks_ranks);
  }
  SUBCASE("it has a window of its own") {
    make({.tag = 3, .rank = 2, .second = 120});
    CHECK(jobs() == "window-1 () 1: 0-1\nwindow-2 () 2: 0-1\nwindow-3 () 3: 2 without 0-1\n");
  }
}

TEST_CASE_FIXTURE(Recorded,
                  "ranks that were not recorded together are no peers, though none repeats") {
  make({0, 1}, {.tag = 1, .first_step = 1});
  SUBCASE("by one clock") {
    make({2, 3}, {.tag = 2, .second = 60});
  }
  SUBCASE("by their steps") {
    make({2, 3}, {.tag = 2, .second = 60, .host = "node1", .first_step = 11});
  }
  CHECK(jobs() == "window-1 () 1: 0-1\nwindow-2 () 2: 2-3 without 0-1\n");
}

TEST_CASE_FIXTURE(Recorded, "a stray capture draws no host away from its job") {
  make({0, 1}, {.tag = 1, .second = 120});
  make({.tag = 2, .rank = 0});
  make({2, 3}, {.tag = 1, .host = "node1"});
  CHECK(jobs() == "window-1 () 2: 0\nwindow-2 () 1: 0-3\n");
}

TEST_CASE_FIXTURE(Recorded,
                  "folders give roles, which outlast dates and steps and may differ in size") {
  for (const int step : {1, 2}) {
    const std::string folder = fmt::format("2025-10-07T02/step_{}/", step);
    make({0, 1}, {.tag = step, .second = 200 * step, .folder = "node0/" + folder + "actor_update"});
    make({2, 3}, {.tag = step,
                  .second = 200 * step + 60,
                  .folder = "node1/" + folder + "actor_update",
                  .host = "node1"});
    make({0, 1}, {.tag = 2 + step, .second = 200 * step + 60, .folder = "node0/" + folder + "e2e"});
  }
  CHECK(jobs() ==
        "step_1-actor_update (actor_update) 1: 0-3\nstep_1-e2e (e2e) 3: 0-1\n"
        "step_2-actor_update (actor_update) 2: 0-3\nstep_2-e2e (e2e) 4: 0-1\n");
}

TEST_CASE_FIXTURE(Recorded, "instances that run at once are jobs with roles of their own") {
  SUBCASE("by their hosts and groups") {
    make({0, 1}, {.tag = 1, .host = "prefill-0", .group = "1"});
    make({2, 3}, {.tag = 1, .second = 90, .host = "prefill-1", .group = "1"});
    make({0, 1}, {.tag = 2, .second = 90, .host = "decode-0", .group = "2"});
    make({2, 3}, {.tag = 2, .host = "decode-1", .group = "2"});
    CHECK(jobs() == "prefill (prefill) 1: 0-3\ndecode (decode) 2: 0-3\n");
  }
  SUBCASE("by their folders") {
    make({0, 1, 2}, {.tag = 1, .folder = "decode_0"});
    make({0, 1}, {.tag = 2, .second = 1, .folder = "decode_1", .host = "node1"});
    CHECK(jobs() == "decode_0 (decode_0) 1: 0-2\ndecode_1 (decode_1) 2: 0-1\n");
  }
  SUBCASE("by their devices") {
    make({.tag = 1, .rank = 0, .device = 0});
    make({.tag = 2, .rank = 0, .device = 2});
    make({.tag = 2, .rank = 1, .device = 3});
    make({.tag = 1, .rank = 1, .device = 1});
    CHECK(jobs() == "instance-1 (instance-1) 2: 0-1\ninstance-2 (instance-2) 1: 0-1\n");
  }
  SUBCASE("with ranks counted through") {
    make({0, 1}, {.tag = 1, .folder = "prefill", .group = "1"});
    make({2, 3}, {.tag = 2, .folder = "decode", .group = "2"});
    CHECK(jobs() == "prefill (prefill) 1: 0-1\ndecode (decode) 2: 2-3\n");
  }
}

TEST_CASE_FIXTURE(Recorded, "a rerun that declares a smaller size lacks nothing") {
  make({0, 1, 2, 3}, {.tag = 1, .world_size = 4});
  make({0, 1}, {.tag = 2, .second = 900, .world_size = 2});
  CHECK(jobs() == "window-1 () 1: 0-3\nwindow-2 () 2: 0-1\n");
}

TEST_CASE_FIXTURE(Recorded, "reruns without ranks are each numbered from 0") {
  make({.tag = 1, .rank = -1});
  SUBCASE("on the same device") {
    make({.tag = 2, .rank = -1, .second = 5});
  }
  SUBCASE("on another device") {
    make({.tag = 2, .rank = -1, .second = 100, .device = 3});
  }
  SUBCASE("on another host") {
    make({.tag = 2, .rank = -1, .second = 900, .host = "node1"});
  }
  CHECK(jobs() == "window-1 () 1: 0\nwindow-2 () 2: 0\n");
}

TEST_CASE_FIXTURE(Recorded, "without kernels, the times in names put captures in order") {
  for (const int rank : {0, 1}) {
    add_rank(fmt::format("n_7{}_2025010212000{}_ascend_ms", rank, rank), rank);
    add_rank(fmt::format("n_8{}_2025010112000{}_ascend_ms", rank, rank), rank);
  }
  const Discovery discovery = discover();
  REQUIRE(discovery.captures.size() == 4);
  for (const FoundCapture& found : discovery.captures) {
    CHECK(found.job == (found.capture.name.starts_with("n_7") ? 1 : 0));
  }
}

TEST_CASE_FIXTURE(Recorded, "jobs' names are unique and harmless") {
  make({.tag = 1, .folder = "a b"});
  make({.tag = 2, .second = 60, .folder = "a?b"});
  make({.tag = 3, .second = 120, .folder = "a_b-1"});
  CHECK(jobs() == "a_b-2 () 1: 0\na_b-3 () 2: 0\na_b-1 () 3: 0\n");
}

}  // namespace
}  // namespace tracemill::test
