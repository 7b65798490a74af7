#include "stages/communication/names.hpp"

#include "stages/communication/ordered_map.hpp"
#include "tests/support/check.hpp"

namespace tracemill::communication {

TEST_CASE("an operator's type is the leftmost, longest known one") {
  CHECK(type_of("hcom_allReduce__586_3_1") == "allreduce");
  CHECK(type_of("hcom_reduceScatter__586_3_1") == "reducescatter");
  CHECK(type_of("hcom_reduce__586_3_1") == "reduce");
  CHECK(type_of("hcom_batchSendRecv__1_2_1") == "batchsendrecv");
  CHECK(type_of("hcom_alltoallvc__1_2_1") == "alltoallvc");
  CHECK(type_of("hcom_alltoallv__1_2_1") == "alltoallv");
  CHECK(type_of("hcom_alltoall__1_2_1") == "alltoall");
  CHECK(type_of("Default/Broadcast/AllGather-op1") == "broadcast");
  CHECK(type_of("Default/net/Barrier-op12") == "Barrier");
  CHECK(type_of("").empty());
}

TEST_CASE("an operator is point-to-point if the last part of its name sends or receives") {
  CHECK(is_point_to_point("hcom_send__562_0_1"));
  CHECK(is_point_to_point("Default/RECEIVE-op3"));
  CHECK(is_point_to_point("hcom_batchSendRecv__128_3_1"));
  CHECK_FALSE(is_point_to_point("Default/sender/AllReduce-op1"));
}

TEST_CASE("a name holds the operator's sequence number") {
  CHECK(sequence_of("hcom_allReduce__586_3_1") == 3);
  CHECK(sequence_of("hcom_allReduce__097_12") == 12);
  CHECK(sequence_of("hcom_allReduce__586") == -1);
  CHECK(sequence_of("Default/AllReduce-op1") == -1);
}

TEST_CASE("a matrix key names a pick or an operator") {
  CHECK(split_pick("allreduce-bottom2").pick == Pick::bottom2);
  CHECK(split_pick("my-op-total").type == "my-op");
  CHECK(split_pick("Default/AllReduce-op1").pick == Pick::single);
  CHECK(split_key("a@b@12").name == "a@b");
  CHECK(split_key("a").group.empty());
}

TEST_CASE("a group's hash is made from its id") {
  CHECK(group_hash("tp_0") == "12567585671917305");
  CHECK(group_hash("ab") == std::to_string((97ULL * 29 + 98) << 32 | (97 * 131 + 98)));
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
