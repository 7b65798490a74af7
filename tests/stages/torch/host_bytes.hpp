// torch_npu's records, written byte by byte. Times are microseconds from `origin_us`.
#pragma once

#include <cstdint>
#include <string>

namespace tracemill::test::torch {

constexpr std::int64_t origin_us = 1'700'000'000'000'000;
constexpr std::int64_t process = 7;

/// The clock of a capture with no PROF folder.
constexpr const char* own_clock = R"(
  "start_info": {"syscnt_enable": true, "freq": 100, "start_cnt": 1000, "start_monotonic": 5000},
  "end_info": {"collectionTimeEnd": 1700000009000000000, "MonotonicTimeEnd": 9000005000})";

inline std::int64_t tick_at(std::int64_t time) {
  return 1000 + 100 * time;
}

template <class Number, class... Values>
std::string numbers(Values... values) {
  std::string bytes;
  for (const Number number : {static_cast<Number>(values)...}) {
    bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
  }
  return bytes;
}

inline std::string framed(int type, const std::string& body) {
  return numbers<std::uint16_t>(type) + numbers<std::uint32_t>(body.size()) + body;
}

struct Range {
  std::string name;
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::int64_t thread = process;
  std::int64_t sequence = -1;
  std::int64_t forward_thread = 0;
  std::string more_fields;

  /// What every layout starts with.
  std::string head() const {
    return numbers<std::int64_t>(tick_at(start), tick_at(end), sequence, process, thread, thread,
                                 forward_thread);
  }
  std::string bytes() const {
    return framed(1, head() + numbers<std::uint8_t>(0, 0) + framed(2, name) + more_fields);
  }
};

inline std::string mark(int kind, std::int64_t time, int id, int thread, const std::string& name) {
  return framed(1,
                numbers<std::int64_t>(tick_at(time), kind, id, thread, process) + framed(2, name));
}

struct Usage {
  std::int64_t time = 0;
  int action = 0;
  std::int64_t address = 0;
  std::int64_t allocated_mb = 0;
  std::int64_t thread = process;
  int component = 0;
  int allocator = 0;
  int device_type = 20;

  /// `size` is that of the layout: 75, 76 or 77.
  std::string bytes(int size = 77) const {
    constexpr std::int64_t megabyte = 1 << 20;
    std::string body =
        numbers<std::int64_t>(address, tick_at(time), action == 0 ? 2048 : -2048,
                              allocated_mb * megabyte, 64 * megabyte, 8 * megabyte, 99) +
        numbers<std::uint8_t>(device_type, 3);
    if (size == 77) body += numbers<std::uint8_t>(component);
    body += numbers<std::uint8_t>(action);
    if (size >= 76) body += numbers<std::uint8_t>(allocator);
    return framed(1, body + numbers<std::int64_t>(thread, process));
  }
};

inline std::string python_call(std::int64_t time, int key, int tag, int thread = process) {
  return numbers<std::int64_t>(tick_at(time), thread, process, key) + numbers<std::uint8_t>(tag);
}

inline std::string python_name(int key, const std::string& name, int type = 2) {
  return framed(1, numbers<std::int64_t>(key) + framed(type, name));
}

inline std::string collection(std::int64_t start, std::int64_t end) {
  return numbers<std::int64_t>(process, tick_at(start), tick_at(end));
}

}  // namespace tracemill::test::torch
