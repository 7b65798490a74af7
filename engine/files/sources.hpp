// The two kinds of Source, an input file as it lies and a scratch file, and their decoding.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>

#include "engine/files/file.hpp"
#include "tracemill/context.hpp"

namespace tracemill::engine {

/// A file's descriptor for reading. A small share of what the process may have open is kept open,
/// and any other file is opened for each read, so that a capture may have thousands. Thread-safe.
class ReadHandle {
 public:
  ~ReadHandle() { close(); }

  /// Valid as long as `spare` is, into which it opens the file if that cannot be kept.
  const File& open(const std::string& path, File& spare);
  /// Not thread-safe.
  void close();

 private:
  std::mutex mutex_;
  File kept_;
};

class InputSource final : public Source {
 public:
  /// `progress` grows by each byte the first time it is read.
  InputSource(const InputFile& file, std::atomic<std::uint64_t>& progress);

  const std::string& name() const override { return name_; }
  std::uint64_t size() const override { return stamp_.size; }
  std::size_t read(std::uint64_t offset, std::span<char> buffer) const override;

 private:
  const File& open(File& spare) const;

  std::string name_;
  std::string path_;
  mutable ReadHandle handle_;
  FileStamp stamp_;
  std::atomic<std::uint64_t>* progress_;
  mutable std::atomic<std::uint64_t> furthest_ = 0;
};

class Scratch final : public ScratchFile, public Source {
 public:
  Scratch(std::string path, std::string name) : path_(std::move(path)), name_(std::move(name)) {}
  ~Scratch() override;

  std::uint64_t append(std::string_view bytes) override;
  const Source& source() const override { return *this; }

  const std::string& name() const override { return name_; }
  std::uint64_t size() const override { return size_; }
  std::size_t read(std::uint64_t offset, std::span<char> buffer) const override;

 private:
  std::string path_;
  std::string name_;
  mutable ReadHandle handle_;
  std::mutex append_mutex_;
  bool exists_ = false;
  std::atomic<std::uint64_t> size_ = 0;
};

// Undoing what was done to a file on its way here: compression and UTF-16.

using ByteSink = std::function<void(std::string_view)>;

/// Judged by content, since a name may lie.
bool is_compressed(const Source& source);

/// Streams a gzip or zstd file into `sink`. If the file is cut short or corrupt, the sink gets what
/// came before, and the problem is returned. Throws InputError if it expands past all reason.
std::optional<Problem> decompress(const Source& source, const ByteSink& sink);

bool is_utf16(const Source& source);

/// Streams UTF-16 into `sink` as UTF-8 without a byte order mark, and returns how many code units
/// had to be replaced.
std::uint64_t transcode_utf16(const Source& source, const ByteSink& sink);

/// The size of the files that stages will read, guessing for compressed ones.
std::uint64_t input_bytes(const Capture& capture);

}  // namespace tracemill::engine
