#include <fmt/core.h>
#include <rapidcheck.h>

#include "tests/stages/raw/made_capture.hpp"
#include "tests/support/check.hpp"

namespace tracemill::test {
namespace {

using Made = MadeCapture;

const std::vector<std::string> name_and_times = {"Name", "Start Time(us)", "Duration(us)"};

TEST_CASE("raw records become kernels, statistics and a timeline") {
  Made made;
  made.add_kernels(2);
  const Decoded decoded = made.decode();
  CHECK(decoded.problems == "");
  CHECK(decoded.kernels({"Name", "Type", "Accelerator Core", "Stream ID", "Task ID",
                         "Start Time(us)", "Duration(us)", "Wait Time(us)"}) ==
        "k0|MatMul|AI_CORE|2|0|1700000000000100.000|5.000|0.000\n"
        "k1|MatMul|AI_CORE|2|1|1700000000000110.000|5.000|5.000\n");
  CHECK_CONTAINS(decoded.files.at("op_statistic.csv"), "3,MatMul,AI_CORE,2,10.000,");
  CHECK_CONTAINS(decoded.files.at("api_statistic.csv"), "host,node,launch,2.000,2,1.000,");
  for (const char* part :
       {"\"Node@launch\"", "\"Stream 2\"", "\"Overlap Analysis\"", "HostToDevice8589934592"}) {
    CHECK_CONTAINS(decoded.files.at("trace_view.json"), part);
  }
}

TEST_CASE("a device's ticks become times exactly, however fractional its frequency") {
  Made made;
  made.replace("device_3/info.json.3", "\"50\"", "\"49.999001\"");
  made.replace("device_3/host_start.log.3", "cntvct_diff: 0", "cntvct_diff: 7");
  made.launch("late", 10, 0);
  made.run(2, 0, 1'000'000'000, 1'000'000'010);
  // 5e10 ticks are 1,000,019,980,399.2 ns, and 7 of the host's are 70.
  CHECK(made.decode().kernels(name_and_times) == "late|1700001000019980.469|10.000\n");
}

TEST_CASE("a kernel's tensors may fill several records") {
  Made made;
  made.add_kernels(1);
  const auto add_tensors = [&](int count, int side, int format, int type) {
    Bytes record = Made::host_record(256, 10000, 11).u32(32, count);
    for (int index = 0; index < count; ++index) {
      const std::size_t at = 36 + 44 * index;
      record.u32(at, side)
          .u32(at + 4, format)
          .u32(at + 8, type)
          .u32(at + 12, 8)
          .u32(at + 16, index);
    }
    made.add(Made::tensors, record);
  };
  add_tensors(2, 0, 2, 27);
  add_tensors(1, 0, 29 | 3 << 8, 999);
  add_tensors(1, 1, 2, 0);
  CHECK(made.decode().kernels(
            {"Input Shapes", "Input Data Types", "Input Formats", "Output Data Types"}) ==
        "8;8,1;8|DT_BF16;DT_BF16;999|ND;ND;FRACTAL_NZ:3|FLOAT\n");
}

TEST_CASE("counters go to the run that was under way, at the frequency of that time") {
  Made made;
  made.add_kernels(3);
  for (const int task : {0, 1}) {
    Bytes record =
        Made::device_record(128, 40, 2, task).u64(32, 96'000).u64(48, 40'000).u64(56, 8'000);
    made.add(Made::counters, record.u64(120, Made::device_tick(105 + 10 * task)));
  }
  made.add("device_3/data/lpmFreqConv.data.3.slice_0",
           Bytes(888).u32(0, 1).u64(8, Made::device_tick(108)).u32(16, 800));
  CHECK(made.decode().kernels(
            {"aicore_time(us)", "aic_mac_ratio", "aic_mac_time(us)", "cube_utilization(%)"}) ==
        "4.000|0.500|2.000|80.000\n5.000|0.500|2.500|80.000\nN/A|N/A|N/A|N/A\n");
}

TEST_CASE("a flip tells apart the tasks that share an id, even if it is recorded late") {
  for (const bool is_late : {false, true}) {
    Made made;
    const std::vector<std::pair<std::string, int>> tasks = {
        {"a", 1}, {"b", 65535}, {"c", 1}, {"d", 3}};
    int time = 10;
    for (const auto& [name, task] : tasks) {
      made.launch(name, time, task);
      made.run(2, task, time + 100, time + 105);
      time += 10;
    }
    const int flipped = is_late ? 37 : 27;
    made.track(flipped, 98, 2, is_late ? 2 : 0);
    Bytes flip = Bytes(40).u8(1, 14).u64(8, Made::device_tick(flipped + 100));
    made.add(Made::scheduler, flip.u16(16, 2).u16(22, is_late ? 2 : 0));
    const Decoded decoded = made.decode();
    CHECK(decoded.problems == "");
    CHECK(decoded.kernels({"Name"}) == "a\nb\nc\nd\n");
  }
}

TEST_CASE("wide ids are unswapped") {
  Made made;
  made.add("host/data/unaging.compact.expand_stream_spec.slice_0",
           Made::host_record(64, 5000, 1).u8(24, 1));
  made.launch("swapped", 10, 0x8123);
  made.run(0x8123, 0x8002, 100, 105);
  CHECK(made.decode().kernels({"Name", "Stream ID", "Task ID"}) == "swapped|2|33059\n");
}

TEST_CASE("a graph's task runs again and again, but not before profiling began") {
  Made made;
  made.launch("replayed", -500, 0);
  for (const int start : {-100, 100, 200}) made.run(2, 0, start, start + 5);
  CHECK(made.decode().kernels(name_and_times) ==
        "replayed|1700000000000100.000|5.000\nreplayed|1700000000000200.000|5.000\n");
}

TEST_CASE("at level 0 a kernel has only its name, even within communication") {
  Made made;
  made.replace("device_3/sample.json", "level1", "l0");
  made.call(10000, 5, "plain", 10, 11);
  made.track(11, 0, 2, 0);
  made.run(2, 0, 100, 105);
  made.call(10000, 5, "hcom_reduce_", 20, 23);
  made.call(5500, 2, "Reduce_TBE", 21, 22);
  made.track(22, 0, 2, 1);
  made.run(2, 1, 110, 115);
  const Decoded decoded = made.decode();
  CHECK(decoded.status == 0);
  CHECK(decoded.kernels({"Name", "Type", "Accelerator Core"}) ==
        "plain|N/A|N/A\nReduce_TBE|N/A|N/A\n");
  CHECK_FALSE(decoded.files.contains("op_statistic.csv"));
}

TEST_CASE("steps make up numbered operators, with a note on the evidence") {
  Made made;
  made.add_all_reduce(10, 0);
  made.add_all_reduce(500, 2);
  const Decoded decoded = made.decode();
  CHECK(decoded.status == 0);
  CHECK(decoded.problems.starts_with("note raw_communication_unconfirmed: "));
  CHECK(decoded.kernels(name_and_times) ==
        "hcom_allReduce__345_0_1|1700000000000110.000|130.000\n"
        "hcom_allReduce__345_1_1|1700000000000600.000|130.000\n");
  std::string operators = decoded.files.at("communication.json");
  std::erase(operators, ' ');
  for (const char* part : {"hcom_allReduce__345_1_1@12345", R"-("WaitTime(ms)":0.03,)-",
                           R"-("TransitTime(ms)":0.1,)-", R"-("Bandwidth(GB/s)":20.0,)-"}) {
    CHECK_CONTAINS(operators, part);
  }
  CHECK_CONTAINS(decoded.files.at("communication_matrix.json"), "\"0-1\"");
}

TEST_CASE("raw results depend neither on the pieces nor on where the slices end") {
  Made whole;
  whole.add_kernels(12);
  whole.add_all_reduce(300, 0);
  whole.add_all_reduce(310, 2);
  const Decoded expected = whole.decode();
  REQUIRE(expected.files.contains("communication.json"));
  CHECK(rc::check([&] {
    Made sliced;
    for (const auto& [name, bytes] : whole.files) {
      if (!name.ends_with(".slice_0")) continue;
      const std::size_t cut = *rc::gen::inRange<std::size_t>(0, bytes.size());
      sliced.files[name] = bytes.substr(0, cut);
      sliced.files[name + ".done"] = fmt::format("filesize:{}\n", cut);
      sliced.files[name.substr(0, name.size() - 1) + '1'] = bytes.substr(cut);
    }
    const Decoded decoded = sliced.decode(*rc::gen::inRange<std::size_t>(1, 3000));
    RC_ASSERT(decoded.problems == expected.problems);
    RC_ASSERT(decoded.files == expected.files);
  }));
}

}  // namespace
}  // namespace tracemill::test
