#include "stages/diagnosis/observation/links.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "stages/model/groups.hpp"
#include "tracemill/statistics.hpp"

namespace tracemill::diagnosis {
namespace {

/// Smaller messages are timed by latency, not by bandwidth.
constexpr double least_megabytes = 0.25;
/// Sizes are alike if they are in the same or a neighbouring class.
constexpr double size_classes_per_doubling = 2;
/// A slow link is this far below the typical one, and as far as this many standard deviations of
/// the faster half. That half understates the spread of them all by about two fifths.
constexpr double link_variation = 0.2;
constexpr double clearance = 8;

/// Appends the rank's traffic, with its ends still as numbers within the group.
void read_traffic(const JobModel& job, Index index, std::vector<model::Seating>& seatings,
                  std::vector<LinkTraffic>& traffic) {
  const Rank& rank = job.ranks[index];
  const digest::Communication& operators = rank.digest->communication();
  struct Use {
    Index group = 0;
    int calls = 0;
  };
  std::map<std::pair<Index, Index>, Use> uses;  // by the digest's group and type
  for (int i = 0; i < operators.type_size(); ++i) {
    Use& use = uses[{operators.group(i), operators.type(i)}];
    use = {job.operations[rank.first_operation + i].group, use.calls + 1};
  }
  for (const auto& [key, use] : uses) {
    const digest::Group& group = operators.groups(key.first);
    if (group.has_position()) seatings[use.group].seat(static_cast<int>(index), group.position());
  }
  for (const digest::Link& link : rank.digest->links()) {
    const auto use = uses.find({link.group(), link.type()});
    if (use == uses.end() || !(link.megabytes() > 0 && link.transit_ms() > 0)) continue;
    seatings[use->second.group].mention(std::max(link.source(), link.target()));
    traffic.push_back({index, use->second.group, rank.types[link.type()], link.source(),
                       link.target(), link.transport(), link.megabytes(), link.transit_ms(),
                       use->second.calls});
  }
}

void judge(std::span<LinkTraffic* const> judged, std::span<LinkTraffic* const> alike) {
  const auto is_another = [&](const LinkTraffic* link) {
    return link->source != alike.front()->source || link->target != alike.front()->target;
  };
  if (std::ranges::none_of(alike, is_another)) return;
  std::vector<double> bandwidths;
  for (const LinkTraffic* link : alike) bandwidths.push_back(link->bandwidth());
  std::ranges::sort(bandwidths);
  const auto middle = bandwidths.begin() + bandwidths.size() / 2;
  const double noise = robust_deviation(std::vector<double>(middle, bandwidths.end()));
  const double limit = *middle - std::max(link_variation * *middle, clearance * noise);
  for (LinkTraffic* link : judged) {
    link->typical_bandwidth = *middle;
    link->slow = link->bandwidth() < limit;
  }
}

void compare_with_like_links(std::vector<LinkTraffic>& traffic) {
  std::map<std::pair<std::string_view, int>, std::vector<LinkTraffic*>> classes;
  for (LinkTraffic& link : traffic) {
    const double size = link.megabytes / link.calls;
    if (size < least_megabytes || !std::isfinite(size)) continue;
    const int size_class = std::lround(std::log2(size) * size_classes_per_doubling);
    classes[{link.transport, size_class}].push_back(&link);
  }
  for (const auto& [key, judged] : classes) {
    std::vector<LinkTraffic*> alike;
    const auto end = classes.upper_bound({key.first, key.second + 1});
    for (auto near = classes.lower_bound({key.first, key.second - 1}); near != end; ++near) {
      alike.insert(alike.end(), near->second.begin(), near->second.end());
    }
    judge(judged, alike);
  }
}

}  // namespace

Links measure_links(const JobModel& job) {
  std::vector<model::Seating> seatings(job.groups.size());
  Links links;
  for (Index rank = 0; rank < job.ranks.size(); ++rank) {
    read_traffic(job, rank, seatings, links.traffic);
  }
  for (Index group = 0; group < job.groups.size(); ++group) {
    const std::vector<Index>& members = job.groups[group].members;
    seatings[group].fill_in({members.begin(), members.end()});
  }
  const auto has_unknown_end = [](const LinkTraffic& link) {
    return link.source == none || link.target == none;
  };
  for (LinkTraffic& link : links.traffic) {
    for (Index* end : {&link.source, &link.target}) {
      const auto rank = seatings[link.group].rank_at(*end, static_cast<int>(link.reporter));
      *end = rank ? static_cast<Index>(*rank) : none;
    }
    std::vector<Index>& ranks = links.with_unknown_ends;
    if (has_unknown_end(link) && (ranks.empty() || ranks.back() != link.reporter)) {
      ranks.push_back(link.reporter);
    }
  }
  std::erase_if(links.traffic, has_unknown_end);
  compare_with_like_links(links.traffic);
  return links;
}

}  // namespace tracemill::diagnosis
