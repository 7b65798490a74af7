#include "tracemill/ascend/memory.hpp"

#include "stages/memory/register.hpp"
#include "tests/support/check.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/testing.hpp"

namespace tracemill {
namespace {

constexpr std::int64_t megabyte = 1 << 20;

template <class Number>
std::string bytes_of(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

std::string tagged(std::uint16_t type, const std::string& body) {
  return bytes_of(type) + bytes_of(static_cast<std::uint32_t>(body.size())) + body;
}

/// The fixed part's other numbers are their positions: the address 4, the pool's use 6, and so on.
std::string usage_record(std::int32_t device, std::int64_t time, std::int64_t size,
                         std::uint16_t owner_field = 13) {
  std::string body = bytes_of(device);
  for (const std::int64_t number :
       std::vector<std::int64_t>{1, 2, time, 4, size, 6, 7, 8, 9, 10, 11}) {
    body += bytes_of(number);
  }
  return tagged(0, body + std::string(8, '\0') + tagged(99, "unknown") + tagged(owner_field, "op"));
}

TEST_CASE("memory_usage_reader: an allocation and a free") {
  StageTest test(register_memory_stages, "memory_usage_reader");
  test.file("usage", usage_record(4, 1760000000000000001, 512) + usage_record(4, 2000, -1),
            role::memory_usage);
  CHECK(test.run().table() ==
        "owner,time_us,is_free,address,bytes,pool_used_bytes,pool_reserved_bytes,stream_pointer,"
        "device\n"
        "op,1760000000000000.001,0,4,512,6,8,11,4\nop,2.000,1,4,0,6,8,11,4\n");
}

TEST_CASE("memory_usage_reader: MindSpore 2.5 has the owner in another field") {
  StageTest test(register_memory_stages, "memory_usage_reader");
  SUBCASE("stated") {
    set_info(test.capture(), {.mindspore_version = "2.5.0"});
  }
  SUBCASE("unknown") {}
  test.file("usage", usage_record(0, 1, 1, 3), role::memory_usage);
  CHECK(test.run().records<PoolEvent>().at(0).owner == "op");
}

TEST_CASE("memory_usage_reader: an impossible record, another device's and a cut one") {
  StageTest test(register_memory_stages, "memory_usage_reader");
  test.capture().device = 1;
  set_info(test.capture(), {.shares_export = true});
  const std::string whole = usage_record(1, 1, 512);
  test.file("usage", whole + usage_record(1, 2, -7) + usage_record(0, 3, 1) + whole.substr(0, 50),
            role::memory_usage);
  const StageResult result = test.run();
  CHECK(result.records<PoolEvent>().size() == 1);
  CHECK_CONTAINS(result.problem_lines(),
                 "has a record with an impossible time or size; skipped it");
  CHECK_CONTAINS(result.problem_lines(), "ends inside a record");
}

TEST_CASE("allocation_pairing: lost and repeated frees, in any order") {
  StageTest test(register_memory_stages, "allocation_pairing");
  const auto allocate = [&](const char* owner, Nanoseconds time, std::uint64_t address) {
    return PoolEvent{test.intern(owner), time, address, 64, 100, 200, 9, 3};
  };
  const auto release = [](Nanoseconds time, std::uint64_t address) {
    return PoolEvent{.time = time,
                     .address = address,
                     .pool_used_bytes = 36,
                     .pool_reserved_bytes = 150,
                     .is_free = true};
  };
  test.feed("events", std::vector{release(4000, 1), allocate("second", 3000, 1), release(5000, 1)});
  test.feed("events",
            std::vector{allocate("lost", 2000, 1), release(1000, 2), allocate("kept", 3000, 2)});
  const StageResult result = test.piece_size(1).run();
  CHECK(
      result.table().ends_with("device\n"
                               "lost,64,2.000,,,100,200,0,0,9,NPU:3\n"
                               "second,64,3.000,4.000,1.000,100,200,36,150,9,NPU:3\n"
                               "kept,64,3.000,,,100,200,0,0,9,NPU:3\n"));
  REQUIRE(result.problems.size() == 1);
  CHECK(result.problems[0].message == "skipped a free of an address with no open allocation");
  CHECK(result.problems[0].count == 2);
  CHECK(result.problems[0].severity == Severity::note);
}

TEST_CASE("allocation_pairing: recorded allocations pass through") {
  StageTest test(register_memory_stages, "allocation_pairing");
  test.feed("recorded", std::vector<Allocation>{{.bytes = 5}})
      .feed("events", std::vector<PoolEvent>());
  CHECK(test.run().records<Allocation>().at(0).bytes == 5);
}

const std::string operator_memory =
    "Name,Size(KB),Allocation Time(us),Release Time(us),Active Release Time(us),Duration(us),"
    "Active Duration(us),Allocation Total Allocated(MB),Allocation Total Reserved(MB),"
    "Allocation Total Active(MB),Release Total Allocated(MB),Release Total Reserved(MB),"
    "Release Total Active(MB),Stream Ptr,Device Type\n"
    "a,1.5,1760000000000000.001,1760000000000002.500,N/A,2.499,N/A,1.00048828125,8.0,"
    "1.00048828125,1.0,9.0,1.0,77,NPU:4\n"
    "'@b,0.0009765625,3.000,N/A,N/A,N/A,N/A,2.0,8.0,2.0,N/A,N/A,N/A,0,NPU:4\n";

TEST_CASE("operator_memory_writer: exact times, units of 1024 and N/A where unreleased") {
  StageTest test(register_memory_stages, "operator_memory_writer");
  const Symbol device = test.intern("NPU:4");
  test.feed("allocations",
            std::vector<Allocation>{
                {test.intern("a"), device, 1536, 1760000000000000001, 1760000000000002500,
                 megabyte + 512, 8 * megabyte, megabyte, 9 * megabyte, 77},
                {test.intern("@b"), device, 1, 3000, std::nullopt, 2 * megabyte, 8 * megabyte}});
  CHECK(test.run().files.at("rank_0/ASCEND_PROFILER_OUTPUT/operator_memory.csv") ==
        operator_memory);
}

TEST_CASE("operator_memory_reader: our own file, and torch_npu's empty cells") {
  StageTest test(register_memory_stages, "operator_memory_reader");
  test.file("operator_memory.csv", operator_memory + "old,0.5,,5\t,,,,,,,1,2,1,2,NPU:4\n",
            role::operator_memory);
  const StageResult result = test.run();
  CHECK(
      result.table().ends_with("device\n"
                               "a,1536,1760000000000000.001,1760000000000002.500,2.499,1049088,"
                               "8388608,1048576,9437184,77,NPU:4\n"
                               "@b,1,3.000,,,2097152,8388608,0,0,0,NPU:4\n"
                               "old,512,,5.000,,0,0,1048576,2097152,2,NPU:4\n"));
  CHECK(result.problems.empty());
}

TEST_CASE("memory_record_reader: merged by time with sums, then the process, on the device") {
  StageTest test(register_memory_stages, "memory_record_reader");
  test.capture().device = 4;
  test.file("memory_record.csv",
            "Component,Timestamp(us),Total Allocated(KB),Total Reserved(KB),Device\n"
            "GE,2\t,1,2,NPU:4\nGE,N/A,1,2,NPU:4\n",
            role::memory_record);
  test.file("cpu_ms_memory_record_0.txt",
            "Timestamp(ns),Total Allocated(Byte),Total Reserved(Byte),Total Active(Byte)\n"
            "2000,20,40,6\n1000,10,30,5\n",
            role::cpu_memory_record);
  test.file("npu_mem.csv", "event,memory(KB),timestamp(us)\nDevice,9,1\nAPP,3,1\t\n",
            role::npu_mem);
  const StageResult result = test.run();
  CHECK(result.table() ==
        "component,time_us,allocated_bytes,reserved_bytes,active_bytes,device\n"
        "MindSpore,1.000,10,30,5,NPU:4\nMindSpore+GE,1.000,10,30,5,NPU:4\n"
        "GE,2.000,1024,2048,0,NPU:4\nMindSpore+GE,2.000,1034,2078,5,NPU:4\n"
        "MindSpore,2.000,20,40,6,NPU:4\nMindSpore+GE,2.000,1044,2088,6,NPU:4\n"
        "APP,1.000,0,3072,0,NPU:4\n");
  CHECK_CONTAINS(result.problem_lines(), "line 3: 'Timestamp(us)' is 'N/A', which is not a time");
}

TEST_CASE("memory_record_reader: an analysed file") {
  StageTest test(register_memory_stages, "memory_record_reader");
  set_info(test.capture(), {.kind = CaptureKind::analysed});
  test.file("memory_record.csv",
            "Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB),Total Active(MB),"
            "Stream Ptr,Device "
            "Type\nAPP,7\t,,1.5,,,NPU:0\nPTA,6\t,1,2,1,2,NPU:0,\nPTA,8,1e300,2,1,2,NPU:0\n",
            role::analysed_memory_record);
  const StageResult result = test.run();
  CHECK(result.table().ends_with(
      "device\nAPP,7.000,0,1572864,0,NPU:0\nPTA,6.000,1048576,2097152,1048576,NPU:0\n"));
  CHECK_CONTAINS(result.problem_lines(),
                 "line 4: 'Total Allocated(MB)' is '1e300', which is too large");
}

TEST_CASE("memory_record_writer: an MB is 1024 KB") {
  StageTest test(register_memory_stages, "memory_record_writer");
  test.feed("samples", std::vector<MemorySample>{{test.intern("GE"), test.intern("NPU:4"), 1500,
                                                  megabyte, megabyte / 4, 0}});
  CHECK(test.run().files.at("rank_0/ASCEND_PROFILER_OUTPUT/memory_record.csv") ==
        "Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB),Total Active(MB),Device "
        "Type\n"
        "GE,1.500,1.0,0.25,0.0,NPU:4\n");
}

TEST_CASE("memory tables: a size that is missing is damage, and never 0") {
  StageTest blocks(register_memory_stages, "operator_memory_reader");
  blocks.file("operator_memory.csv",
              "Name,Size(KB),Allocation Time(us),Allocation Total Allocated(MB)\n"
              "a,,1,1\nb,1,1,N/A\nc,1,1,1\n",
              role::operator_memory);
  const StageResult allocations = blocks.run();
  CHECK(allocations.records<Allocation>().size() == 1);
  CHECK(allocations.problems.at(0).count == 2);

  StageTest totals(register_memory_stages, "memory_record_reader");
  totals.file("memory_record.csv",
              "Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB)\n"
              "PTA,1,,2\nAPP,1,,N/A\nAPP,1,,2\n",
              role::analysed_memory_record);
  const StageResult samples = totals.run();
  CHECK(samples.records<MemorySample>().size() == 1);
  CHECK(samples.problems.at(0).count == 2);
}

}  // namespace
}  // namespace tracemill
