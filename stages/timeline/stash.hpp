#pragma once

#include <deque>
#include <optional>
#include <ranges>
#include <variant>

#include "tracemill/ascend/timeline.hpp"
#include "tracemill/context.hpp"

namespace tracemill::timeline {

/// Records that must wait for the end of their stream: the first few in memory, the rest on disk.
/// A Chunk is a Batch or a vector.
template <class Chunk>
class Stash {
 public:
  static constexpr std::size_t default_memory_limit = std::size_t{8} << 20;

  explicit Stash(const Context& context, std::size_t memory_limit = default_memory_limit)
      : context_(&context), memory_left_(memory_limit) {}

  void add(Chunk chunk) {
    const std::size_t bytes = chunk.size() * sizeof(Record);
    if (bytes == 0) return;
    if (bytes <= memory_left_) {
      memory_left_ -= bytes;
      chunks_.emplace_back(std::move(chunk));
      return;
    }
    if (file_ == nullptr) file_ = &context_->create_scratch_file("waiting events");
    const auto* const first = reinterpret_cast<const char*>(&chunk[0]);
    chunks_.emplace_back(OnDisk{file_->append({first, bytes}), chunk.size()});
  }

  /// The chunks in the order in which they came; empty after the last.
  std::optional<Chunk> take() {
    if (chunks_.empty()) return std::nullopt;
    auto chunk = std::move(chunks_.front());
    chunks_.pop_front();
    if (auto* const held = std::get_if<Chunk>(&chunk)) return std::move(*held);

    const auto [offset, count] = std::get<OnDisk>(chunk);
    std::vector<Record> records(count);
    file_->source().read(offset, {reinterpret_cast<char*>(records.data()), count * sizeof(Record)});
    return Chunk(std::move(records));
  }

 private:
  // Symbols and spans point at things that live as long as the capture, so a record's bytes mean
  // the same when they are read back.
  using Record = std::ranges::range_value_t<Chunk>;
  static_assert(std::is_trivially_copyable_v<Record>);

  struct OnDisk {
    std::uint64_t offset;
    std::size_t count;
  };

  const Context* context_;
  std::size_t memory_left_;
  ScratchFile* file_ = nullptr;
  std::deque<std::variant<OnDisk, Chunk>> chunks_;
};

using EventStash = Stash<Batch<Event>>;

}  // namespace tracemill::timeline
