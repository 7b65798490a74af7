// A raw capture that a test lays out byte by byte.
#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/folder.hpp"

namespace tracemill::test {

class Bytes {
 public:
  explicit Bytes(std::size_t size) : text_(size, '\0') {}

  Bytes& u8(std::size_t at, std::uint64_t value) { return put(at, value, 1); }
  Bytes& u16(std::size_t at, std::uint64_t value) { return put(at, value, 2); }
  Bytes& u32(std::size_t at, std::uint64_t value) { return put(at, value, 4); }
  Bytes& u64(std::size_t at, std::uint64_t value) { return put(at, value, 8); }
  const std::string& text() const { return text_; }

 private:
  Bytes& put(std::size_t at, std::uint64_t value, std::size_t size) {
    std::memcpy(text_.data() + at, &value, size);
    return *this;
  }

  std::string text_;
};

/// What a run of the pipeline `mindspore` made of it.
struct Decoded {
  int status = 0;
  std::string problems;                      // a line each: "damage CODE: FILE, byte 3: MESSAGE"
  std::map<std::string, std::string> files;  // of ASCEND_PROFILER_OUTPUT

  /// Those columns of each row of kernel_details.csv, as "a|b\n".
  std::string kernels(const std::vector<std::string>& columns) const;
};

/// Times are microseconds since profiling began, which was at 1,700,000,000 s. The host's counter
/// runs at 100 MHz, and that of device 3 at 50.
class MadeCapture {
 public:
  static constexpr const char* calls = "host/data/aging.api_event.data.slice_0";
  static constexpr const char* tracks = "host/data/aging.compact.task_track.slice_0";
  static constexpr const char* nodes = "host/data/aging.compact.node_basic_info.slice_0";
  static constexpr const char* tensors = "host/data/aging.additional.tensor_info.slice_0";
  static constexpr const char* steps = "host/data/aging.additional.hccl_info.slice_0";
  static constexpr const char* hashes = "host/data/unaging.additional.hash_dic.slice_0";
  static constexpr const char* marks = "device_3/data/stars_soc.data.3.slice_0";
  static constexpr const char* counters = "device_3/data/ffts_profile.data.3.slice_0";
  static constexpr const char* scheduler = "device_3/data/ts_track.data.3.slice_0";

  MadeCapture();

  static std::uint64_t host_tick(int time) { return 1'000'000 + std::int64_t{100} * time; }
  static std::uint64_t device_tick(int time) { return 7'000'000 + std::int64_t{50} * time; }
  static Bytes host_record(std::size_t size, int level, int time);
  static Bytes device_record(std::size_t size, int kind, int stream, int task);

  void add(const std::string& file, const Bytes& record) { files[file] += record.text(); }
  void replace(const std::string& file, std::string_view part, std::string_view by);
  std::uint64_t hash(const std::string& text);

  void call(int level, int type, const std::string& item, int begin, int end);
  void track(int time, int type, int stream, int task);
  void run(int stream, int task, int start, int end);
  /// A MatMul of 24 blocks on stream 2, in a node from `time` to a microsecond later.
  void launch(const std::string& name, int time, int task);
  /// Kernels k0, k1 and so on, of 5 us each and 10 apart from 100 on.
  void add_kernels(int count);
  /// At `time`: waits 30 us from 100 us later, and then copies 2 MB to member 1 in 100 us.
  void add_all_reduce(int time, int first_task);

  void write(const Folder& folder, const std::string& name = "in/PROF_1") const;
  Decoded decode(std::size_t piece_size = 1 << 16) const;

  /// By their paths in the PROF folder.
  std::map<std::string, std::string> files;

 private:
  std::uint64_t next_hash_ = 1000;
};

}  // namespace tracemill::test
