// A capture, which is one rank's files, and how they are read.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tracemill/problem.hpp"

namespace tracemill {

struct InputFile {
  std::string name;  // relative to the capture's folder, for messages
  std::string path;
  std::string role;  // what discovery took it for, such as "op_summary"; empty if nothing
  std::uint64_t size = 0;
  std::int64_t modified_ns = 0;
};

struct Capture {
  std::string name;  // its folder under OUT; unique in the job
  std::string path;
  int rank = 0;
  int device = -1;   // -1 if unknown
  std::string host;  // empty if unknown
  /// A newer capture has the same rank, so this one feeds nothing outside its own folder.
  bool superseded = false;
  /// Every file of the capture. Those of one role are in reading order.
  std::vector<InputFile> files;
  std::vector<std::pair<std::string, std::string>> attributes;

  std::vector<const InputFile*> files_of(std::string_view role) const;
  /// Empty if absent.
  std::string_view attribute(std::string_view key) const;
};

/// A file's bytes, after any decompression. Thread-safe, and valid until its capture ends.
class Source {
 public:
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  virtual const std::string& name() const = 0;
  virtual std::uint64_t size() const = 0;

  /// Fills `buffer`, or as much of it as the file has left, and returns the count. Each call
  /// costs a few system calls. Throws InputError if the file is unreadable or has changed.
  virtual std::size_t read(std::uint64_t offset, std::span<char> buffer) const = 0;

  std::string read_all() const;

 protected:
  Source() = default;
};

/// Where a record's text lies, so that the record need not hold it.
class Span {
 public:
  static constexpr std::uint64_t max_offset = (std::uint64_t{1} << 40) - 1;
  static constexpr std::uint64_t max_size = (std::uint64_t{1} << 24) - 1;

  Span() = default;
  Span(const Source& source, std::uint64_t offset, std::uint64_t size)
      : source_(&source), offset_(offset & max_offset), size_(size & max_size) {}

  bool empty() const { return source_ == nullptr; }
  const Source* source() const { return source_; }
  std::uint64_t offset() const { return offset_; }
  std::size_t size() const { return size_; }

  /// Reads the text. For many spans use a SpanReader.
  std::string load() const;

 private:
  const Source* source_ = nullptr;
  std::uint64_t offset_ : 40 = 0;
  std::uint64_t size_ : 24 = 0;
};

/// Reads spans that mostly follow one another through one buffer. For one thread.
class SpanReader {
 public:
  /// Valid until the next call.
  std::string_view operator()(const Span& span) {
    const bool buffered = span.source() == source_ && span.offset() >= offset_ &&
                          span.offset() + span.size() <= offset_ + filled_;
    if (!buffered) fill(span);
    return {buffer_.data() + (span.offset() - offset_), span.size()};
  }

 private:
  void fill(const Span& span);

  const Source* source_ = nullptr;
  std::uint64_t offset_ = 0;
  std::size_t filled_ = 0;
  std::string buffer_;
};

enum class CaptureStatus { ok, degraded, failed, missing };

std::string_view to_string(CaptureStatus status);

/// How one capture, or one missing rank, fared.
struct CaptureOutcome {
  int rank = 0;
  const Capture* capture = nullptr;  // null for a missing rank
  CaptureStatus status = CaptureStatus::ok;
  std::vector<Problem> problems;
  /// Whether its records reach job-scope stages.
  bool in_job = false;
  /// When it was recorded, if a reader said so through Context::observe_time.
  std::optional<std::int64_t> epoch_ns;
};

}  // namespace tracemill
