#include "stages/cluster/records.hpp"
#include "stages/cluster/register.hpp"
#include "tests/support/check.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/testing.hpp"

namespace tracemill::cluster {
namespace {

constexpr const char* file_name = "cluster_analysis_output/cluster_step_trace_time.csv";
constexpr std::string_view header =
    "Step,Type,Index,Computing,Communication(Not Overlapped),Overlapped,Communication,Free,Stage,"
    "Bubble,Communication(Not Overlapped and Exclude Receive)";

struct StepTimeTest : StageTest {
  StepTimeTest() : StageTest(register_cluster_stages, "cluster_step_trace_time_writer") {}

  /// Step 9, in which computing rises with the rank and free time falls.
  void add_rank(int number, std::optional<Nanoseconds> preparing = 9) {
    rank(number).feed("times", std::vector<StepTime>{
                                   {9, 1000 * number, 2, 3, 4, 50 - number, 6, 7, 8, preparing}});
  }

  void add_groups(int number, std::string_view pipeline, std::string_view peers) {
    rank(number).feed("groups",
                      std::vector<GroupMember>{{.group = intern(pipeline), .point_to_point = true},
                                               {.group = intern(peers)},
                                               {.group = intern("world")}});
  }

  std::string written() {
    std::string text = run().files.at(file_name);
    std::erase(text, '\r');
    return text;
  }
};

}  // namespace

TEST_CASE("stage rows hold each column's maximum, and need no metadata") {
  StepTimeTest test;
  for (int rank = 0; rank < 4; ++rank) {
    if (rank != 3) test.add_rank(rank);
    test.add_groups(rank, rank % 2 == 0 ? "even" : "odd", rank < 2 ? "first" : "second");
  }
  CHECK(test.written() == std::string(header) + R"~(,Preparing
9,rank,0,0.000,0.002,0.003,0.004,0.050,0.006,0.007,0.008,0.009
9,rank,1,1.000,0.002,0.003,0.004,0.049,0.006,0.007,0.008,0.009
9,rank,2,2.000,0.002,0.003,0.004,0.048,0.006,0.007,0.008,0.009
9,stage,"(0, 1)",1.000,0.002,0.003,0.004,0.050,0.006,0.007,0.008,0.009
9,stage,"(2, 3)",2.000,0.002,0.003,0.004,0.048,0.006,0.007,0.008,0.009
)~");
}

TEST_CASE("parallel indexes are added where the sizes multiply to the world size") {
  StepTimeTest test;
  test.add_rank(5);
  test.add_groups(5, "pipeline", "first");
  test.add_rank(10, std::nullopt);
  test.add_groups(10, "pipeline", "second");
  CaptureInfo info{.world_size = 12,
                   .tensor_parallel_size = 2,
                   .data_parallel_size = 3,
                   .pipeline_parallel_size = 2};
  SUBCASE("they do") {
    set_info(test.capture(), info);
    CHECK(test.written() == std::string(header) + R"~(,Preparing,DP Index,PP Index,TP Index
9,rank,5,5.000,0.002,0.003,0.004,0.045,0.006,0.007,0.008,0.009,2,0,1
9,rank,10,10.000,0.002,0.003,0.004,0.040,0.006,0.007,0.008,,2,1,0
9,stage,"(5,)",5.000,0.002,0.003,0.004,0.045,0.006,0.007,0.008,0.009,NA,NA,NA
9,stage,"(10,)",10.000,0.002,0.003,0.004,0.040,0.006,0.007,0.008,,NA,NA,NA
)~");
  }
  SUBCASE("they do not") {
    info.world_size = 24;
    set_info(test.capture(), info);
    CHECK(test.written().starts_with(std::string(header) + ",Preparing\n"));
  }
}

TEST_CASE("a job without p2p has no stage rows, and one without Preparing no such column") {
  StepTimeTest test;
  test.add_rank(0, std::nullopt);
  test.add_rank(1, std::nullopt);
  CHECK(test.written() == std::string(header) + R"(
9,rank,0,0.000,0.002,0.003,0.004,0.050,0.006,0.007,0.008
9,rank,1,1.000,0.002,0.003,0.004,0.049,0.006,0.007,0.008
)");
}

TEST_CASE("the cluster's step table needs two ranks and a selected step") {
  StepTimeTest test;
  test.add_rank(0);
  SUBCASE("one rank") {}
  SUBCASE("another step") {
    test.add_rank(1);
    test.option("steps", "10-12");
  }
  CHECK_FALSE(test.run().files.contains(file_name));
}

TEST_CASE("--steps keeps the one step of captures without markers") {
  StepTimeTest test;
  test.option("steps", "3");
  for (const int rank : {0, 1}) test.rank(rank).feed("times", std::vector<StepTime>{{0, 1000}});
  CHECK_CONTAINS(test.written(), "\n0,rank,1,1.000,");
}

}  // namespace tracemill::cluster
