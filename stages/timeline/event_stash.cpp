#include "stages/timeline/event_stash.hpp"

namespace tracemill::timeline {

// An event's symbols and span point at things that live as long as the capture, so its bytes
// mean the same when they are read back.
void EventStash::add(const Batch<Event>& events) {
  const std::size_t bytes = events.size() * sizeof(Event);
  if (bytes == 0) return;
  if (bytes <= memory_left_) {
    memory_left_ -= bytes;
    batches_.emplace_back(events);
    return;
  }
  if (file_ == nullptr) file_ = &context_->create_scratch_file("waiting events");
  const std::uint64_t offset =
      file_->append({reinterpret_cast<const char*>(events.begin()), bytes});
  batches_.emplace_back(OnDisk{offset, events.size()});
}

std::optional<Batch<Event>> EventStash::take() {
  if (batches_.empty()) return std::nullopt;
  const auto batch = std::move(batches_.front());
  batches_.pop_front();
  if (const auto* held = std::get_if<Batch<Event>>(&batch)) return *held;

  const auto [offset, count] = std::get<OnDisk>(batch);
  std::vector<Event> events(count);
  file_->source().read(offset, {reinterpret_cast<char*>(events.data()), count * sizeof(Event)});
  return Batch<Event>(std::move(events));
}

}  // namespace tracemill::timeline
