#include <algorithm>
#include <tuple>

#include "stages/communication/ordered_map.hpp"
#include "stages/communication/record_json.hpp"
#include "stages/communication/register.hpp"
#include "stages/timeline/framework.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::communication {
namespace {

/// What differs between the records of one link and type.
struct Sample {
  Symbol name;
  Symbol transport;
  double size_mb = 0;
  double transit_ms = 0;
  double bandwidth_gb_s = 0;
};

LinkTransfer as_pick(LinkTransfer link, Pick pick, const Sample& sample) {
  link.pick = pick;
  link.name = sample.name;
  link.transport = sample.transport;
  link.size_mb = sample.size_mb;
  link.transit_ms = sample.transit_ms;
  link.bandwidth_gb_s = sample.bandwidth_gb_s;
  return link;
}

void add_picks(const LinkTransfer& link, std::vector<Sample> samples, bool repeats_slowest,
               std::vector<LinkTransfer>& picks) {
  Sample total;
  for (const Sample& sample : samples) {
    total.size_mb += sample.size_mb;
    total.transit_ms += sample.transit_ms;
  }
  total.bandwidth_gb_s = quotient(total.size_mb, total.transit_ms);

  std::ranges::stable_sort(samples, std::greater(), &Sample::bandwidth_gb_s);
  total.transport = samples.front().transport;
  const std::size_t count = samples.size();
  const auto from_bottom = [&](std::size_t place) {
    return samples[count - std::min(place, count)];
  };
  picks.push_back(as_pick(link, Pick::top1, samples.front()));
  picks.push_back(as_pick(link, Pick::middle, samples[count / 2]));
  picks.push_back(as_pick(link, Pick::bottom1, from_bottom(1)));
  if (repeats_slowest || count >= 2) picks.push_back(as_pick(link, Pick::bottom2, from_bottom(2)));
  if (repeats_slowest || count >= 3) picks.push_back(as_pick(link, Pick::bottom3, from_bottom(3)));
  picks.push_back(as_pick(link, Pick::total, total));
}

class LinkPicks {
 public:
  explicit LinkPicks(Context& context)
      : context_(context), style_(timeline::framework_of(context.capture()).files) {}

  void take(const Batch<LinkTransfer>& links) {
    std::vector<LinkTransfer> picked_already;
    for (const LinkTransfer& link : links) {
      if (!link.selected) continue;
      if (link.pick != Pick::single) {
        picked_already.push_back(link);
        continue;
      }
      const Symbol type = type_of(link);
      Series& series =
          series_[{link.step, link.point_to_point, type, link.group, link.source, link.target}];
      if (series.samples.empty()) (series.first = link).type = type;
      series.samples.push_back(
          {link.name, link.transport, link.size_mb, link.transit_ms, link.bandwidth_gb_s});
    }
    context_.emit(std::move(picked_already));
  }

  Routine finish() {
    std::vector<LinkTransfer> picks;
    for (auto& [key, series] : series_) {
      add_picks(series.first, std::move(series.samples), style_.repeats_slowest_pick, picks);
      if (picks.size() * sizeof(LinkTransfer) < context_.piece_size()) continue;
      context_.emit(std::exchange(picks, {}));
      co_yield Pause::until_room;
    }
    context_.emit(std::move(picks));
  }

 private:
  /// Step, class, type, group, source and target.
  using Key = std::tuple<std::int64_t, bool, Symbol, Symbol, std::uint32_t, std::uint32_t>;
  struct Series {
    LinkTransfer first;
    std::vector<Sample> samples;
  };

  Symbol type_of(const LinkTransfer& link) const {
    if (style_.unknown_type_end.empty()) return link.type;
    const std::string_view type = link.type.view();
    const std::size_t end = type.find(style_.unknown_type_end);
    return end == std::string_view::npos ? link.type
                                         : context_.symbols().intern(type.substr(0, end));
  }

  Context& context_;
  const timeline::FileStyle& style_;
  OrderedMap<Key, Series> series_;
};

}  // namespace

void register_link_picks(Registry& registry) {
  registry
      .add<LinkPicks>("link_picks", Scope::capture,
                      "For each selected step, type, group and link, picks the fastest, the middle "
                      "and the three slowest transfers, and adds their total.")
      .input("links", &LinkPicks::take, "link records; picks and totals among them pass through")
      .output<LinkTransfer>("picks and totals");
}

}  // namespace tracemill::communication
