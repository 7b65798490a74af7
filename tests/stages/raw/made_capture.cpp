#include "tests/stages/raw/made_capture.hpp"

#include <fmt/core.h>

namespace tracemill::test {

MadeCapture::MadeCapture() {
  const std::string start =
      R"({"collectionTimeBegin": "1700000000000000", "clockMonotonicRaw": "900"})";
  const std::string log = "[Host]\nclock_monotonic_raw: 900\ncntvct: 1000000\ncntvct_diff: 0\n";
  files = {
      {"host/info.json", R"({"hostname": "n0", "CPU": [{"Frequency": "100.000000"}]})"},
      {"host/start_info", start},
      {"host/host_start.log", log},
      {"device_3/start_info.3", start},
      {"device_3/host_start.log.3", log},
      {"device_3/dev_start.log.3", "cntvct: 7000000\n"},
      {"device_3/info.json.3",
       R"({"version": "1.0", "platform_version": "5", "drvVersion": 467473, "pid": "9", "DeviceInfo": )"
       R"([{"hwts_frequency": "50", "aic_frequency": "1000", "ai_core_num": 24, "aiv_num": 48}]})"},
      {"device_3/sample.json",
       R"({"prof_level": "level1", "ai_core_profiling_mode": "task-based", )"
       R"("ai_core_metrics": "PipeUtilizationExct", "aiv_metrics": "PipeUtilization", )"
       R"("ai_core_profiling_events": "0x416,0x417,0x9,0x302,0xc,0x303,0x54,0x55"})"},
      {"host/data/unaging.additional.type_info_dic.slice_0",
       "5000_0:KERNEL_AICORE\n5000_5:MEMCPY_ASYNC\n5000_14:NOTIFY_WAIT\n5500_1:master\n10000_5:"
       "launch\n"}};
}

Bytes MadeCapture::host_record(std::size_t size, int level, int time) {
  return Bytes(size).u16(0, 0x5A5A).u16(2, level).u32(8, 77).u64(16, host_tick(time));
}

Bytes MadeCapture::device_record(std::size_t size, int kind, int stream, int task) {
  return Bytes(size).u16(0, kind).u16(2, 0x6BD3).u16(4, stream).u16(6, task);
}

void MadeCapture::replace(const std::string& file, std::string_view part, std::string_view by) {
  std::string& text = files.at(file);
  text.replace(text.find(part), part.size(), by);
}

std::uint64_t MadeCapture::hash(const std::string& text) {
  files[hashes] += fmt::format("{}:{}\n", ++next_hash_, text);
  return next_hash_;
}

void MadeCapture::call(int level, int type, const std::string& item, int begin, int end) {
  add(calls,
      host_record(40, level, begin).u32(4, type).u64(24, host_tick(end)).u64(32, hash(item)));
}

void MadeCapture::track(int time, int type, int stream, int task) {
  add(tracks, host_record(64, 5000, time).u16(24, 3).u16(26, stream).u16(28, task).u64(32, type));
}

void MadeCapture::run(int stream, int task, int start, int end) {
  add(marks, device_record(64, 0, stream, task).u64(8, device_tick(start)));
  add(marks, device_record(64, 1, stream, task).u64(8, device_tick(end)));
}

void MadeCapture::launch(const std::string& name, int time, int task) {
  call(10000, 5, name, time, time + 1);
  Bytes node = host_record(64, 10000, time + 1).u64(24, hash(name));
  add(nodes, node.u64(36, hash("MatMul")).u16(44, 24));
  track(time + 1, 0, 2, task);
}

void MadeCapture::add_kernels(int count) {
  for (int task = 0; task < count; ++task) {
    launch(fmt::format("k{}", task), 10 + 10 * task, task);
    run(2, task, 100 + 10 * task, 105 + 10 * task);
  }
}

void MadeCapture::add_all_reduce(int time, int first_task) {
  call(10000, 5, "hcom_allReduce_", time, time + 6);
  const auto add_step = [&](int index, const std::string& name, int type, int bytes) {
    const int at = time + 2 + 2 * index;
    call(5500, 1, "hcom_allReduce_", at - 1, at);
    track(at, type, 7, first_task + index);
    Bytes step = host_record(256, 5500, at).u64(24, hash(name)).u64(40, 12345).u32(52, 1);
    add(steps, step.u32(56, 2).u32(68, 0xFFFFFFFF).u64(112, bytes).u32(128, 1));
  };
  add_step(0, "Notify_Wait", 14, 0);
  add_step(1, "Memcpy", 5, 2'000'000);
  run(7, first_task, time + 100, time + 130);
  run(7, first_task + 1, time + 130, time + 230);
}

}  // namespace tracemill::test
