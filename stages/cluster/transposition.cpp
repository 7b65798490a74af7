#include "stages/cluster/transposition.hpp"

#include <numeric>
#include <stdexcept>
#include <utility>

namespace tracemill::cluster {
namespace {

/// Reading through a gap this small is cheaper than another system call.
constexpr std::uint64_t widest_gap = 2048;

constexpr std::size_t bytes_in_a_write = std::size_t{256} << 10;

struct Run {
  std::uint64_t offset = 0;
  std::uint64_t end = 0;
  std::size_t start_in_memory = 0;

  std::size_t end_in_memory() const { return start_in_memory + (end - offset); }
};

}  // namespace

std::uint64_t Spool::add(std::string_view bytes) {
  waiting_ += bytes;
  if (waiting_.size() >= bytes_in_a_write) flush();
  return std::exchange(size_, size_ + bytes.size());
}

void Spool::flush() {
  if (waiting_.empty()) return;
  if (file_ == nullptr) file_ = &context_.create_scratch_file(name_);
  file_->append(waiting_);
  waiting_.clear();
}

Gathered::Gathered(const Source& scratch, std::span<const Extent> extents) {
  if (extents.empty()) return;
  std::vector<std::size_t> by_offset(extents.size());
  std::iota(by_offset.begin(), by_offset.end(), 0);
  std::ranges::sort(by_offset, {}, [&](std::size_t index) { return extents[index].offset; });

  std::vector<Run> runs;
  std::vector<std::size_t> starts(extents.size());
  for (const std::size_t index : by_offset) {
    const Extent& extent = extents[index];
    if (runs.empty() || extent.offset > runs.back().end + widest_gap) {
      runs.push_back(
          {extent.offset, extent.offset, runs.empty() ? 0 : runs.back().end_in_memory()});
    }
    runs.back().end = extent.offset + extent.size;
    starts[index] = runs.back().end_in_memory() - extent.size;
  }

  bytes_ = std::make_unique_for_overwrite<char[]>(runs.back().end_in_memory());
  for (const Run& run : runs) {
    const std::span<char> room(bytes_.get() + run.start_in_memory, run.end - run.offset);
    if (scratch.read(run.offset, room) != room.size()) {
      throw std::runtime_error("the scratch file " + scratch.name() + " has been cut short");
    }
  }
  views_.reserve(extents.size());
  for (std::size_t index = 0; index < extents.size(); ++index) {
    views_.emplace_back(bytes_.get() + starts[index], extents[index].size);
  }
}

}  // namespace tracemill::cluster
