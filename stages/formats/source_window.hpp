#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "tracemill/capture.hpp"

namespace tracemill {

/// A buffer over a file that is mostly read forwards. For one thread.
class SourceWindow {
 public:
  /// `read_size` is the least that one read asks for.
  SourceWindow(const Source& source, std::size_t read_size)
      : source_(&source), read_size_(read_size) {}

  /// `size` bytes, or as many as the file has left. Valid until the next call.
  std::string_view view(std::uint64_t offset, std::size_t size) {
    if (offset >= source_->size()) return {};
    const std::uint64_t left = source_->size() - offset;
    size = std::min<std::uint64_t>(size, left);
    if (offset < offset_ || offset + size > offset_ + filled_) {
      offset_ = offset;
      filled_ = std::min<std::uint64_t>(std::max(size, read_size_), left);
      if (buffer_.size() < filled_) buffer_.resize(filled_);
      source_->read(offset, {buffer_.data(), filled_});
    }
    return std::string_view(buffer_).substr(offset - offset_, size);
  }

 private:
  const Source* source_;
  std::size_t read_size_;
  std::uint64_t offset_ = 0;
  std::size_t filled_ = 0;
  std::string buffer_;
};

}  // namespace tracemill
