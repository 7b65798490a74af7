#include "tracemill/ascend/intervals.hpp"

#include "tests/support/check.hpp"

namespace tracemill {
namespace {

TEST_CASE("intervals are merged, subtracted and measured") {
  const Intervals set = merged({{30, 40}, {0, 10}, {5, 20}, {25, 25}});
  CHECK(set == Intervals{{0, 20}, {30, 40}});
  CHECK(without(set, {{5, 8}, {15, 35}}) == Intervals{{0, 5}, {8, 15}, {35, 40}});
  const Coverage covered = coverage(set, {15, 43});
  CHECK(covered.total == 15);
  CHECK(covered.tail == 3);
  CHECK(covered.longest_gap == 10);
}

TEST_CASE("an interval holds its start and not its end") {
  const Intervals set = {{0, 20}, {20, 20}, {30, 40}};
  CHECK(index_holding(set, 0) == 0U);
  CHECK(index_holding(set, 39) == 2U);
  for (const Nanoseconds outside : {-1, 20, 29, 40}) CHECK(!index_holding(set, outside));
  CHECK(touches(set, {30, 30}));
  CHECK(touches(set, {25, 31}));
  CHECK(!touches(set, {25, 30}));
}

}  // namespace
}  // namespace tracemill
