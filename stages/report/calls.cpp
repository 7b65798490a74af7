#include "stages/report/calls.hpp"

#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>

#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::report {
namespace {

constexpr std::size_t most_calls = 50;
/// Or a call that is long in every step and group would crowd out a stall of a short one.
constexpr int most_of_a_kind = 4;
constexpr std::size_t longest_ranges = 2000;

/// One rank's part in a collective, a send or a receive.
struct RankCall {
  const digest::Digest* digest = nullptr;
  int index = 0;
  Interval time;
  std::optional<std::int64_t> step;

  int rank() const { return digest->identity().rank(); }
  const digest::Communication& all() const { return digest->communication(); }
  std::string_view type() const { return all().types(static_cast<int>(all().type(index))); }
  std::string_view group() const {
    return all().groups(static_cast<int>(all().group(index))).hash();
  }
  Nanoseconds length() const { return time.length(); }
  auto kind() const { return std::tuple(type(), all().bytes(index)); }

  /// The same for every member's part, if the operators are numbered.
  auto identity() const {
    const std::int64_t sequence = all().sequence(index);
    return std::tuple(group(), type(), step, sequence < 0 ? time.start : sequence);
  }
};

std::optional<std::int64_t> step_holding(const analysis::Rank* rank, Nanoseconds time) {
  if (rank == nullptr) return std::nullopt;
  const auto step = std::ranges::find_if(rank->steps(), [time](const analysis::RankStep& one) {
    return one.start_ns() <= time && time < one.end_ns();
  });
  return step == rank->steps().end() ? std::nullopt : std::optional(step->number());
}

/// The longest of the calls that `admit` takes, longest first, with only a few of each kind.
template <class Admit>
std::vector<RankCall> longest_of(std::vector<RankCall> calls, Admit admit) {
  std::ranges::stable_sort(calls, std::greater(), &RankCall::length);
  std::vector<RankCall> kept;
  std::map<decltype(RankCall().kind()), int> counts;
  for (RankCall& call : calls) {
    if (kept.size() == most_calls) break;
    int& count = counts[call.kind()];
    if (count == most_of_a_kind || !admit(call)) continue;
    ++count;
    kept.push_back(call);
  }
  return kept;
}

/// Each as the member saw it that spent longest in it.
std::vector<RankCall> slowest_calls(const Subject& subject) {
  std::vector<RankCall> candidates;
  for (const digest::Digest* digest : subject.digests) {
    std::vector<RankCall> own;
    for (const Interval& time : call_times(*digest)) {
      own.push_back({digest, static_cast<int>(own.size()), time, std::nullopt});
    }
    own = longest_of(std::move(own), [](const RankCall&) { return true; });
    candidates.insert(candidates.end(), own.begin(), own.end());
  }
  std::set<decltype(RankCall().identity())> seen;
  return longest_of(std::move(candidates), [&](RankCall& call) {
    call.step = step_holding(analysis_of(subject, call.rank()), call.time.start);
    return seen.insert(call.identity()).second;
  });
}

/// The shortest of the rank's calls of the same group, type and size.
Nanoseconds shortest_like(const RankCall& call) {
  const digest::Communication& all = call.all();
  const auto kind = [&](int i) { return std::tuple(all.group(i), all.type(i), all.bytes(i)); };
  Nanoseconds shortest = call.length();
  for (int i = 0; i < all.duration_ns_size(); ++i) {
    if (kind(i) == kind(call.index)) shortest = std::min(shortest, all.duration_ns(i));
  }
  return shortest;
}

std::string members_of(const RankCall& call, const analysis::Layout& layout) {
  for (const analysis::Group& group : layout.groups()) {
    if (group.hash() != call.group() || !std::ranges::binary_search(group.ranks(), call.rank())) {
      continue;
    }
    std::string ranges = as_ranges(std::vector(group.ranks().begin(), group.ranks().end()));
    if (ranges.size() <= longest_ranges) return ranges;
  }
  return std::to_string(call.rank());
}

}  // namespace

std::vector<Interval> call_times(const digest::Digest& digest) {
  const digest::Communication& all = digest.communication();
  std::vector<Interval> times;
  times.reserve(all.duration_ns_size());
  Nanoseconds start = 0;
  for (int i = 0; i < all.duration_ns_size(); ++i) {
    start += all.start_delta_ns(i);
    times.push_back({start, start + all.duration_ns(i)});
  }
  return times;
}

std::map<CallStart, CallStart> awaited_calls(const analysis::JobAnalysis& analysis,
                                             std::vector<CallStart> calls) {
  std::ranges::sort(calls);
  std::map<CallStart, CallStart> awaited;
  for (const analysis::Arrival& arrival : analysis.arrivals()) {
    for (int i = 0; i < arrival.waiting_ranks_size(); ++i) {
      const CallStart waiter(arrival.waiting_ranks(i), arrival.waiting_start_ns(i));
      if (waiter.first == arrival.last_rank() || !std::ranges::binary_search(calls, waiter))
        continue;
      awaited[waiter] = {arrival.last_rank(), arrival.last_start_ns()};
    }
  }
  return awaited;
}

void write_slowest_calls(JsonWriter& json, const Subject& subject) {
  const std::vector<RankCall> calls = slowest_calls(subject);
  std::vector<CallStart> starts;
  starts.reserve(calls.size());
  for (const RankCall& call : calls) starts.emplace_back(call.rank(), call.time.start);
  const auto awaited = awaited_calls(subject.analysis, std::move(starts));

  json.key("slowest_calls").begin_array();
  for (const RankCall& call : calls) {
    json.begin_object().key("type").raw(quote(call.type())).key("rank").integer(call.rank());
    json.key("ranks").text(members_of(call, subject.analysis.layout()));
    if (call.step) json.key("step").integer(*call.step);
    json.key("ms").raw(figure(static_cast<double>(call.length()) / ns_per_ms));
    json.key("best_ms").raw(figure(static_cast<double>(shortest_like(call)) / ns_per_ms));
    if (const auto last = awaited.find({call.rank(), call.time.start}); last != awaited.end()) {
      json.key("latest_rank").integer(last->second.first);
    }
    json.end_object();
  }
  json.end_array();
}

}  // namespace tracemill::report
