#include "stages/timeline/slice_store.hpp"

namespace tracemill::timeline {

void SliceStore::add(const Event& event) {
  if (event.phase == phase::slice) {
    const std::uint32_t lane = lane_of(event);
    if (lane_is_wanted_[lane]) keep(event, lane);
  } else if (event.phase == phase::metadata) {
    layers_.learn(event);
    if (event.name != "process_name" || is_wanted(event.pid)) return;
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
      if (lanes_[lane].pid == event.pid) lane_is_wanted_[lane] = false;
    }
  }
}

std::uint32_t SliceStore::lane_of(const Event& event) {
  if (!lanes_.empty() && lanes_[last_lane_].pid == event.pid &&
      lanes_[last_lane_].tid == event.tid) {
    return last_lane_;
  }
  const auto [entry, is_new] = lane_indexes_.try_emplace({event.pid, event.tid}, lanes_.size());
  if (is_new) {
    lanes_.push_back({event.pid, event.tid});
    lane_sizes_.push_back(0);
    lane_is_wanted_.push_back(is_wanted(event.pid));
  }
  return last_lane_ = entry->second;
}

bool SliceStore::is_wanted(std::int64_t pid) const {
  return layers_.name(pid).empty() || wanted_(layers_.kind(pid));
}

void SliceStore::keep(const Event& slice, std::uint32_t lane) {
  constexpr std::size_t slices_per_chunk = 8192;
  if (latest_.size() == slices_per_chunk) {
    earlier_.push_back(spool_->add_records(latest_));
    latest_.clear();
  }
  latest_.emplace_back(slice.start, slice.duration, slice.name, lane);
  ++lane_sizes_[lane];
}

void SliceStore::read(const std::function<void(std::span<const Slice>)>& visit) const {
  for (const Spool::Extent chunk : earlier_) visit(spool_->read_records<Slice>(chunk));
  visit(latest_);
}

std::vector<Slice> SliceStore::take(const std::function<bool(std::uint32_t)>& chosen) {
  std::vector<bool> lane_is_chosen(lanes_.size());
  std::size_t count = 0;
  for (std::uint32_t lane = 0; lane < lanes_.size(); ++lane) {
    lane_is_chosen[lane] = chosen(lane);
    if (lane_is_chosen[lane]) count += lane_sizes_[lane];
  }

  std::vector<Slice> taken;
  taken.reserve(count);
  read([&](std::span<const Slice> slices) {
    for (const Slice& slice : slices) {
      if (lane_is_chosen[slice.lane]) taken.push_back(slice);
    }
  });
  latest_ = std::vector<Slice>();
  spool_.reset();
  context_->sort(taken, [](const Slice& a, const Slice& b) { return a.start < b.start; });
  return taken;
}

}  // namespace tracemill::timeline
