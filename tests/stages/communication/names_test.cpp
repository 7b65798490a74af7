#include "stages/communication/names.hpp"

#include "stages/communication/ordered_map.hpp"
#include "tests/support/check.hpp"

namespace tracemill::communication {

TEST_CASE("a matrix key names a pick or an operator") {
  SymbolPool symbols;
  Interner intern(symbols);
  CHECK(LinkTransfer::in_row("allreduce-bottom2", "1", intern).pick == Pick::bottom2);
  CHECK(LinkTransfer::in_row("my-op-total", "1", intern).type == "my-op");
  CHECK(LinkTransfer::in_row("Default/AllReduce-op1", "1", intern).pick == Pick::single);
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
