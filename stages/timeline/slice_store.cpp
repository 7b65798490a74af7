#include "stages/timeline/slice_store.hpp"

namespace tracemill::timeline {
namespace {

constexpr std::size_t slices_per_chunk = 8192;

}  // namespace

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
  std::uint32_t& recent =
      recent_lanes_[static_cast<std::uint64_t>(event.tid) % recent_lanes_.size()];
  if (!lanes_.empty() && lanes_[recent].pid == event.pid && lanes_[recent].tid == event.tid) {
    return recent;
  }
  const auto [entry, is_new] = lane_indexes_.try_emplace({event.pid, event.tid}, lanes_.size());
  if (is_new) {
    lanes_.push_back({event.pid, event.tid});
    lane_sizes_.push_back(0);
    lane_is_wanted_.push_back(is_wanted(event.pid));
  }
  return recent = entry->second;
}

bool SliceStore::is_wanted(std::int64_t pid) const {
  return layers_.name(pid).empty() || wanted_(layers_.kind(pid));
}

void SliceStore::start_chunk() {
  if (!spooled_.empty() || held_.size() * slices_per_chunk * sizeof(Slice) >= stash_memory_limit) {
    for (const std::vector<Slice>& chunk : held_) spooled_.push_back(spool_->add_records(chunk));
    held_.clear();
  }
  held_.emplace_back().reserve(slices_per_chunk);
}

void SliceStore::keep(const Event& slice, std::uint32_t lane) {
  if (held_.empty() || held_.back().size() == slices_per_chunk) start_chunk();
  held_.back().emplace_back(slice.start, slice.duration, slice.name, lane);
  ++lane_sizes_[lane];
}

void SliceStore::read(const std::function<void(std::span<const Slice>)>& visit) const {
  for (const Spool::Extent chunk : spooled_) visit(spool_->read_records<Slice>(chunk));
  for (const std::vector<Slice>& chunk : held_) visit(chunk);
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
  held_.clear();
  spool_.reset();
  context_->sort(taken, [](const Slice& a, const Slice& b) { return a.start < b.start; });
  return taken;
}

}  // namespace tracemill::timeline
