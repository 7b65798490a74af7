#include "engine/flow/admission.hpp"

#include <algorithm>

#include "engine/files/sources.hpp"
#include "engine/system/event_loop.hpp"

namespace tracemill::engine {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20;
/// The program, its libraries and the job's own tables.
constexpr std::uint64_t process_overhead = 32 * mebibyte;

/// Small captures keep all their batches; large ones keep buffers, a backlog and indexes.
std::uint64_t memory_estimate(const Capture& capture) {
  const std::uint64_t size = input_bytes(capture);
  return std::min(8 * mebibyte + 2 * size, 48 * mebibyte + size * 3 / 10);
}

}  // namespace

std::uint64_t backlog_limit(const Capture* capture, std::uint64_t memory_budget) {
  const std::uint64_t size = capture != nullptr ? input_bytes(*capture) : 0;
  return std::min(24 * mebibyte + size / 32, memory_budget / 8);
}

void Admission::begin(std::span<const Capture* const> captures, std::size_t max_at_once,
                      std::uint64_t budget) {
  const std::lock_guard lock(mutex_);
  captures_ = captures;
  max_at_once_ = max_at_once;
  budget_ = budget - std::min(budget, process_overhead);
  next_ = 0;
  finished_ = {.captures = captures.size()};
  for (const Capture* capture : captures) finished_.bytes += input_bytes(*capture);
}

std::shared_ptr<Workspace> Admission::admit(const Runtime& runtime) {
  const std::lock_guard lock(mutex_);
  if (next_ == captures_.size() || runtime.loop->interrupted() != 0) return nullptr;
  const std::uint64_t estimate = memory_estimate(*captures_[next_]);
  const bool fits = running_.size() < max_at_once_ && reserved_ + estimate <= budget_;
  if (!fits && !running_.empty()) return nullptr;

  auto workspace =
      std::make_shared<Workspace>(captures_[next_], *runtime.out, runtime.loop->interrupted());
  reserved_ += estimate;
  running_[workspace.get()] = next_++;
  ++running_count_;
  return workspace;
}

std::size_t Admission::index_of(const Workspace& workspace) const {
  const std::lock_guard lock(mutex_);
  return running_.at(&workspace);
}

void Admission::release(const Workspace& workspace) {
  const std::lock_guard lock(mutex_);
  running_.erase(&workspace);
  --running_count_;
  reserved_ -= memory_estimate(*workspace.capture());
  ++finished_.captures_done;
  finished_.bytes_done += input_bytes(*workspace.capture());
}

Progress Admission::progress() const {
  const std::lock_guard lock(mutex_);
  Progress progress = finished_;
  for (const auto& [workspace, index] : running_) {
    progress.bytes_done += std::min(workspace->input_bytes_read(), input_bytes(*captures_[index]));
  }
  return progress;
}

}  // namespace tracemill::engine
