#include "stages/model/groups.hpp"

#include "tests/support/check.hpp"

namespace tracemill::model {

using RankSets = std::vector<RankSet>;

TEST_CASE("a stage is the ranks joined by groups with at most one rank of each pipeline") {
  const RankSet ranks = {0, 1, 2, 3, 4, 5};
  const RankSets pipelines = {{0, 2}, {2, 4}, {1, 3}, {3, 5}};
  CHECK(pipeline_stages(ranks, pipelines, RankSets{{4, 5}, {0, 1}, {2, 3}, {0, 4}, ranks}) ==
        RankSets{{0, 1}, {2, 3}, {4, 5}});
  CHECK(pipeline_stages(ranks, pipelines, RankSets{{2, 3}, ranks}) ==
        RankSets{{0}, {1}, {2, 3}, {4}, {5}});
}

TEST_CASE("tensor and data parallel groups chain into one stage, also through an absent rank") {
  const RankSets pipelines = {{0, 4}, {1, 5}, {2, 6}, {3, 7}};
  const RankSets peers = {{0, 1}, {2, 3}, {1, 3}, {4, 5}, {6, 7}, {4, 6}};
  CHECK(pipeline_stages(RankSet{0, 2, 3, 4, 5, 6, 7}, pipelines, peers) ==
        RankSets{{0, 2, 3}, {4, 5, 6, 7}});
}

TEST_CASE("without point-to-point traffic between ranks there are no stages") {
  CHECK(pipeline_stages(RankSet{0, 1}, {}, RankSets{{0, 1}}).empty());
  CHECK(pipeline_stages(RankSet{0, 1}, RankSets{{0}}, RankSets{{0, 1}}).empty());
}

TEST_CASE(
    "members that do not say where they sit are in rank order, if nothing speaks against it") {
  Seating seating;
  seating.seat(4, 0);
  std::optional<int> second = 6;
  SUBCASE("all is in order") {}
  SUBCASE("a link shows that a member is missing") {
    seating.mention(3);
    second.reset();
  }
  SUBCASE("a member sits out of order") {
    seating.seat(6, 2);
    second.reset();
  }
  seating.fill_in({4, 6, 8});
  CHECK(seating.rank_at(0, 8) == 4);
  CHECK(seating.rank_at(1, 4) == second);
  CHECK_FALSE(seating.rank_at(3, 4));
}

TEST_CASE("of two ranks that claim one position, each is believed about its own links") {
  Seating seating;
  seating.seat(0, 0);
  seating.seat(2, 0);
  CHECK(seating.rank_at(0, 0) == 0);
  CHECK(seating.rank_at(0, 2) == 2);
}

}  // namespace tracemill::model
