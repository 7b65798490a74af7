#include "stages/communication/names.hpp"

#include "stages/communication/ordered_map.hpp"
#include "tests/support/check.hpp"

namespace tracemill::communication {

TEST_CASE("a matrix key names a pick or an operator") {
  CHECK(split_pick("allreduce-bottom2").pick == Pick::bottom2);
  CHECK(split_pick("my-op-total").type == "my-op");
  CHECK(split_pick("Default/AllReduce-op1").pick == Pick::single);
  CHECK(split_key("a@b@12").name == "a@b");
  CHECK(split_key("a").group.empty());
}

TEST_CASE("an OrderedMap keeps the order of insertion as it outgrows searching") {
  OrderedMap<int, int> counts;
  for (int last = 30; last > 0; --last) {
    for (int key = last; key <= 30; ++key) ++counts[key];
  }
  int expected = 30;
  for (const auto& [key, count] : counts) {
    CHECK(key == expected--);
    CHECK(count == key);
  }
  CHECK(expected == 0);
}

}  // namespace tracemill::communication
