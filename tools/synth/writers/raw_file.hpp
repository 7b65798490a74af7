#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tools/synth/output_file.hpp"

namespace tracemill::synth {

// A record of a fixed size, with little-endian numbers at the given bytes and zeros elsewhere.
class RawRecord {
 public:
  explicit RawRecord(std::size_t size) : bytes_(size, '\0') {}

  RawRecord& u8(std::size_t at, std::uint64_t value) { return put(at, value, 1); }
  RawRecord& u16(std::size_t at, std::uint64_t value) { return put(at, value, 2); }
  RawRecord& u32(std::size_t at, std::uint64_t value) { return put(at, value, 4); }
  RawRecord& u64(std::size_t at, std::uint64_t value) { return put(at, value, 8); }

  const std::string& bytes() const { return bytes_; }

 private:
  RawRecord& put(std::size_t at, std::uint64_t value, std::size_t size);

  std::string bytes_;
};

// `<stem>.slice_0`, `<stem>.slice_1` and so on, each with a `.done` file that gives its size.
// Without any record there is no file.
class SlicedFile {
 public:
  explicit SlicedFile(std::string stem) : stem_(std::move(stem)) {}

  void write(std::string_view record);
  void write(const RawRecord& record) { write(record.bytes()); }
  void close();

 private:
  std::string path() const;

  std::string stem_;
  std::optional<OutputFile> slice_;
  int number_ = 0;
  std::size_t size_ = 0;
};

}  // namespace tracemill::synth
