#include "tracemill/ascend/hccl.hpp"

#include "tests/support/check.hpp"

namespace tracemill::hccl {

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
  CHECK(numbers_in("hcom_allReduce__586_3_1").sequence == 3);
  CHECK(numbers_in("hcom_allReduce__097_12").sequence == 12);
  CHECK(numbers_in("hcom_allReduce__586").sequence == -1);
  CHECK(numbers_in("Default/AllReduce-op1").sequence == -1);
}

TEST_CASE("a group's hash is made from its id") {
  CHECK(group_hash("tp_0") == "12567585671917305");
  CHECK(group_hash("ab") == std::to_string((97ULL * 29 + 98) << 32 | (97 * 131 + 98)));
}

TEST_CASE("an operator that the AI CPU expands has the same numbers under another name") {
  const NameNumbers numbers = numbers_in("Default/a__b/hcom_allReduce_AicpuKernel_305_7_1");
  CHECK(numbers.hash_digits == "305");
  CHECK(numbers.sequence == 7);
  CHECK(numbers.on_ai_cpu);
  CHECK_FALSE(numbers_in("hcom_allReduce__305_7_1").on_ai_cpu);
  CHECK(plain_name("hcom_allReduce_AicpuKernel_305_7_1") == "hcom_allReduce__305_7_1");
  CHECK(plain_name("hcom_allReduce__305_7_1") == "hcom_allReduce__305_7_1");
}

TEST_CASE("names and types have the same patterns") {
  for (const auto& [name, pattern] : {std::pair{"hcom_BatchSendRecv__1_2_1", Pattern::exchange},
                                      {"hcom_send_AicpuKernel_1_2_1", Pattern::send},
                                      {"Receive-op3", Pattern::receive},
                                      {"hcom_reduce__1_2_1", Pattern::rooted},
                                      {"hcom_reduceScatter__1_2_1", Pattern::everyone}}) {
    CHECK(pattern_of(name) == pattern);
    CHECK(pattern_of(type_of(name)) == pattern);
    CHECK(is_point_to_point(name) == is_point_to_point(pattern));
    CHECK(names_an_operator(name));
  }
  CHECK_FALSE(names_an_operator("RDMASend"));
  CHECK_FALSE(names_an_operator("hcom_send_"));
}

}  // namespace tracemill::hccl
