// The two kinds of Source: an input file as it lies, and a scratch file.
#pragma once

#include <atomic>
#include <mutex>

#include "engine/files/file.hpp"
#include "tracemill/context.hpp"

namespace tracemill::engine {

/// Opens the file for each read, so that a capture of thousands of files holds no descriptors.
class InputSource final : public Source {
 public:
  /// `progress` grows by each byte the first time it is read.
  InputSource(const InputFile& file, std::atomic<std::uint64_t>& progress);

  const std::string& name() const override { return name_; }
  std::uint64_t size() const override { return stamp_.size; }
  std::size_t read(std::uint64_t offset, std::span<char> buffer) const override;

 private:
  File open() const;

  std::string name_;
  std::string path_;
  FileStamp stamp_;
  std::atomic<std::uint64_t>* progress_;
  mutable std::atomic<std::uint64_t> furthest_ = 0;
};

/// Like InputSource it holds no descriptor between calls.
class Scratch final : public ScratchFile, public Source {
 public:
  Scratch(std::string path, std::string name) : path_(std::move(path)), name_(std::move(name)) {}
  ~Scratch() override { remove_quietly(path_); }

  std::uint64_t append(std::string_view bytes) override;
  const Source& source() const override { return *this; }

  const std::string& name() const override { return name_; }
  std::uint64_t size() const override { return size_; }
  std::size_t read(std::uint64_t offset, std::span<char> buffer) const override;

 private:
  std::string path_;
  std::string name_;
  std::mutex append_mutex_;
  std::atomic<std::uint64_t> size_ = 0;
};

}  // namespace tracemill::engine
