#pragma once

#include <string>

#include "tracemill/capture.hpp"

namespace tracemill::test::timeline {

/// A file of `head`, then `gap` spaces that take no room, then `tail`.
class MemorySource : public Source {
 public:
  explicit MemorySource(std::string head, std::uint64_t gap = 0, std::string tail = {})
      : head_(std::move(head)), gap_(gap), tail_(std::move(tail)) {}

  const std::string& name() const override { return name_; }
  std::uint64_t size() const override { return head_.size() + gap_ + tail_.size(); }

  std::size_t read(std::uint64_t offset, std::span<char> buffer) const override {
    const std::uint64_t tail_start = head_.size() + gap_;
    std::size_t count = 0;
    for (; count < buffer.size() && offset < size(); ++count, ++offset) {
      const char filler = offset < head_.size() ? head_[offset] : ' ';
      buffer[count] = offset < tail_start ? filler : tail_[offset - tail_start];
    }
    return count;
  }

 private:
  std::string name_ = "memory";
  std::string head_;
  std::uint64_t gap_;
  std::string tail_;
};

}  // namespace tracemill::test::timeline
