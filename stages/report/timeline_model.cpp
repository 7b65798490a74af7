// A finding's worst step on two ranks, small enough to travel inside the page.
#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "stages/report/calls.hpp"

namespace tracemill::report {
namespace {

constexpr int slices = 300;

/// For each even slice of a window, the share of it that something fills.
class Lane {
 public:
  explicit Lane(Interval window) : window_(window) {}

  void fill(Interval time, double density = 1) {
    const double from = position(time.start);
    const double to = position(time.end);
    for (int slice = static_cast<int>(from); slice < to; ++slice) {
      shares_[slice] += density * (std::min<double>(to, slice + 1) - std::max<double>(from, slice));
    }
  }

  /// One for each slice, from 0 for empty to 9 for full.
  std::string digits() const {
    std::string text;
    for (const double share : shares_) {
      text += static_cast<char>('0' + std::lround(9 * std::clamp(share, 0.0, 1.0)));
    }
    return text;
  }

 private:
  double position(Nanoseconds time) const {
    const Nanoseconds inside = std::clamp(time, window_.start, window_.end) - window_.start;
    return slices * (static_cast<double>(inside) / static_cast<double>(window_.length()));
  }

  Interval window_;
  std::vector<double> shares_ = std::vector<double>(slices);
};

/// One rank's step.
struct Track {
  const digest::Digest* digest = nullptr;
  Interval step;                     // on its own clock
  std::optional<Nanoseconds> start;  // on the job's
};

std::optional<Track> track_of(const Subject& subject, int number, std::int64_t step_number) {
  const digest::Digest* const digest = digest_of(subject, number);
  const analysis::Rank* const rank = analysis_of(subject, number);
  if (digest == nullptr || rank == nullptr || digest->activity().length_ns().empty()) return {};
  const auto step = std::ranges::find(rank->steps(), step_number, &analysis::RankStep::number);
  if (step == rank->steps().end() || step->end_ns() <= step->start_ns()) return {};
  Track track{digest, {step->start_ns(), step->end_ns()}, std::nullopt};
  if (rank->has_clock_offset_ns()) {
    const auto elapsed = static_cast<double>(step->start_ns() - rank->steps(0).start_ns());
    track.start = step->start_ns() - rank->clock_offset_ns() -
                  std::llround(elapsed * rank->clock_drift_ppm() / 1e6);
  }
  return track;
}

Interval within(Interval time, Interval bounds) {
  return {std::clamp(time.start, bounds.start, bounds.end),
          std::clamp(time.end, bounds.start, bounds.end)};
}

/// The digest has only the sum of the kernels between two communication operators, and when the
/// last one ended.
Lane compute_lane(const Track& track, Interval window) {
  const digest::Activity& activity = track.digest->activity();
  Lane lane(window);
  Nanoseconds start = activity.start_ns();
  for (int piece = 0; piece < activity.length_ns_size(); ++piece) {
    const Nanoseconds compute = activity.compute_ns(piece);
    const Nanoseconds spread =
        std::max(compute, activity.length_ns(piece) - activity.tail_ns(piece));
    if (compute > 0) {
      lane.fill(within({start, start + spread}, track.step),
                static_cast<double>(compute) / static_cast<double>(spread));
    }
    start += activity.length_ns(piece);
  }
  return lane;
}

/// Members end together, so a call transfers for as long as its last member's call lasts.
void write_communication_lanes(JsonWriter& json, const Subject& subject, const Track& track,
                               Interval window) {
  const int rank = track.digest->identity().rank();
  std::vector<Interval> calls = call_times(*track.digest);
  std::erase_if(calls, [&](Interval call) { return within(call, track.step).length() == 0; });
  std::vector<CallStart> starts;
  starts.reserve(calls.size());
  for (const Interval call : calls) starts.emplace_back(rank, call.start);
  const auto awaited = awaited_calls(subject.analysis, std::move(starts));

  std::map<int, std::vector<Interval>> times_by_rank;
  const auto transfer_of = [&](Interval call) {
    const auto last = awaited.find({rank, call.start});
    if (last == awaited.end()) return call.length();
    const auto [last_rank, last_start] = last->second;
    std::vector<Interval>& times = times_by_rank[last_rank];
    const digest::Digest* const digest = digest_of(subject, last_rank);
    if (times.empty() && digest != nullptr) times = call_times(*digest);
    const auto found = std::ranges::lower_bound(times, last_start, {}, &Interval::start);
    return found == times.end() ? call.length() : std::min(call.length(), found->length());
  };
  Lane waiting(window);
  Lane transfer(window);
  for (const Interval call : calls) {
    const Nanoseconds met = call.end - transfer_of(call);
    waiting.fill(within({call.start, met}, track.step));
    transfer.fill(within({met, call.end}, track.step));
  }
  json.key("waiting").text(waiting.digits()).key("transfer").text(transfer.digits());
}

}  // namespace

void write_timeline(JsonWriter& json, const Subject& subject, const analysis::Finding& finding) {
  if (!finding.has_worst_step()) return;
  const auto worst = track_of(subject, finding.worst_rank(), finding.worst_step());
  if (!worst) return;
  std::vector<Track> tracks = {*worst};
  if (finding.has_healthy_rank() && finding.healthy_rank() != finding.worst_rank()) {
    const auto healthy = track_of(subject, finding.healthy_rank(), finding.worst_step());
    if (healthy) tracks.push_back(*healthy);
  }

  // How long after the earlier track each begins. Without a common clock, both begin together.
  const Track& other = tracks.back();
  const bool is_aligned = worst->start && other.start;
  const Nanoseconds lag = is_aligned ? *other.start - *worst->start : 0;
  const Nanoseconds delays[] = {std::max<Nanoseconds>(0, -lag), std::max<Nanoseconds>(0, lag)};
  const Nanoseconds length =
      std::max(delays[0] + worst->step.length(), delays[1] + other.step.length());

  json.key("timeline")
      .begin_object()
      .key("ms")
      .raw(figure(static_cast<double>(length) / ns_per_ms));
  json.key("is_aligned").boolean(is_aligned).key("tracks").begin_array();
  for (std::size_t i = 0; i < tracks.size(); ++i) {
    const Track& track = tracks[i];
    const Nanoseconds start = track.step.start - delays[i];
    const Interval window{start, start + length};
    json.begin_object().key("rank").integer(track.digest->identity().rank());
    json.key("compute").text(compute_lane(track, window).digits());
    write_communication_lanes(json, subject, track, window);
    json.end_object();
  }
  json.end_array().end_object();
}

}  // namespace tracemill::report
