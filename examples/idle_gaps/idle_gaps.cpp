// The longest stretches in which the device ran nothing, and what the host did during each.
#include <algorithm>

#include "tracemill/ascend/kernels.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/plugin.hpp"

namespace {

using namespace tracemill;

struct IdleGap {
  Nanoseconds start = 0;
  Nanoseconds duration = 0;
  Symbol kernel_before;
  Symbol kernel_after;
  Symbol host_activity;
  Nanoseconds host_overlap = 0;
  double host_fit = 0;

  static RecordType describe() {
    return Describe<IdleGap>("idle_gap")
        .time("start_us", &IdleGap::start)
        .time("duration_us", &IdleGap::duration)
        .column("kernel_before", &IdleGap::kernel_before)
        .column("kernel_after", &IdleGap::kernel_after)
        .column("host_activity", &IdleGap::host_activity, "the host range that fits the gap best")
        .time("host_overlap_us", &IdleGap::host_overlap, "how much of the gap that range covers");
  }
};

class IdleGaps {
 public:
  explicit IdleGaps(Context& context) : context_(context) {}

  void take_kernels(const Batch<Kernel>& kernels) {
    for (const Kernel& kernel : kernels) {
      if (kernel.start != 0) busy_.push_back({kernel.start, kernel.end(), kernel.name});
    }
  }

  // All kernels have come by now, so host ranges need not be kept.
  void take_host(const Batch<HostRange>& ranges) {
    for (IdleGap& gap : gaps()) {
      for (const HostRange& range : ranges) consider(gap, range);
    }
  }

  void finish() { context_.emit(std::move(gaps())); }

 private:
  struct Busy {
    Nanoseconds start;
    Nanoseconds end;
    Symbol name;
  };

  // The range around a whole step covers any gap, and explains none. So the fit is the time that
  // the two share, over the time that either covers.
  static void consider(IdleGap& gap, const HostRange& range) {
    const Nanoseconds shared = std::min(gap.start + gap.duration, range.start + range.duration) -
                               std::max(gap.start, range.start);
    if (shared <= 0) return;
    const double fit =
        static_cast<double>(shared) / static_cast<double>(gap.duration + range.duration - shared);
    if (fit <= gap.host_fit) return;
    gap.host_activity = range.name;
    gap.host_overlap = shared;
    gap.host_fit = fit;
  }

  std::vector<IdleGap>& gaps() {
    if (!gaps_) gaps_ = longest_gaps();
    return *gaps_;
  }

  std::vector<IdleGap> longest_gaps() {
    context_.sort(busy_, [](const Busy& a, const Busy& b) { return a.start < b.start; });
    std::vector<IdleGap> gaps;
    const Busy* last_to_end = nullptr;
    for (const Busy& next : busy_) {
      if (last_to_end != nullptr && next.start > last_to_end->end) {
        gaps.push_back({.start = last_to_end->end,
                        .duration = next.start - last_to_end->end,
                        .kernel_before = last_to_end->name,
                        .kernel_after = next.name});
      }
      if (last_to_end == nullptr || next.end > last_to_end->end) last_to_end = &next;
    }
    context_.sort(gaps, [](const IdleGap& a, const IdleGap& b) { return a.duration > b.duration; });
    gaps.resize(std::min<std::size_t>(gaps.size(), context_.options().integer("count")));
    return gaps;
  }

  Context& context_;
  std::vector<Busy> busy_;
  std::optional<std::vector<IdleGap>> gaps_;
};

void register_stages(Registry& registry) {
  registry
      .add<IdleGaps>("idle_gaps", Scope::capture,
                     "Finds the device's longest idle gaps, and the host's activity during each.")
      .input("kernels", &IdleGaps::take_kernels, "what the device ran, communication included")
      .input("host", &IdleGaps::take_host, "what the host ran", Need::optional)
      .output<IdleGap>("the gaps, longest first")
      .option({.name = "count",
               .kind = OptionKind::integer,
               .fallback = "10",
               .help = "how many gaps to keep",
               .minimum = 1});
}

}  // namespace

TRACEMILL_PLUGIN(register_stages)
