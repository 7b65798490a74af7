#include "stages/raw/frames.hpp"

#include <algorithm>

namespace tracemill::raw {

Frames::Frames(std::span<const Call> calls) {
  for (const Call& call : calls) {
    const bool may_hold = call.level == level::acl || call.level == level::model ||
                          call.level == level::node || call.level == level::communication;
    if (!may_hold || call.begin_tick == call.end_tick) continue;
    std::vector<Frame>& lane = lanes_[{call.level, call.thread}];
    const Tick latest_end = lane.empty() ? 0 : lane.back().latest_end;
    // Only nodes nest.
    if (call.level != level::node && call.begin_tick <= latest_end) continue;
    std::ptrdiff_t outer = std::ssize(lane) - 1;
    while (outer >= 0 && lane[outer].call->end_tick <= call.end_tick) outer = lane[outer].outer;
    lane.push_back({&call, call.begin_tick, std::max(latest_end, call.end_tick), outer});
  }
}

std::span<const Frames::Frame> Frames::begun_before(std::uint16_t level, Stamp stamp) const {
  const auto found = lanes_.find(std::pair(level, stamp.thread));
  if (found == lanes_.end()) return {};
  const std::vector<Frame>& lane = found->second;
  return {lane.begin(), std::ranges::lower_bound(lane, stamp.tick, {}, &Frame::begin)};
}

const Call* Frames::innermost(std::uint16_t level, Stamp stamp) const {
  const std::span<const Frame> frames = begun_before(level, stamp);
  std::ptrdiff_t at = std::ssize(frames) - 1;
  while (at >= 0 && frames[at].call->end_tick < stamp.tick) at = frames[at].outer;
  return at < 0 ? nullptr : frames[at].call;
}

const Call* Frames::outermost(std::uint16_t level, Stamp stamp) const {
  const std::span<const Frame> frames = begun_before(level, stamp);
  const auto found = std::ranges::lower_bound(frames, stamp.tick, {}, &Frame::latest_end);
  return found == frames.end() ? nullptr : found->call;
}

}  // namespace tracemill::raw
