#include "stages/raw/host_tasks.hpp"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>
#include <variant>

#include "stages/raw/batches.hpp"
#include "stages/raw/series.hpp"

namespace tracemill::raw {
namespace {

constexpr std::uint64_t maintenance_track = 6;
constexpr std::uint64_t flip_track = 98;

Track decode_track(const Record& record, const Dictionaries& names, const Frames& frames) {
  constexpr std::uint32_t length_with_blocks = 40;
  const Stamp stamp{record.u64(16), record.u32(8)};
  const Call* const model = frames.innermost(level::model, stamp);
  Track track{.tick = stamp.tick,
              .type = names.type(level::runtime, record.u64(32)),
              .kernel_name = record.u64(40) == 0 ? Symbol() : names.text(record.u64(40)),
              .node = frames.innermost(level::node, stamp),
              .communication = frames.innermost(level::communication, stamp),
              .innermost = frames.innermost(level::acl, stamp),
              .model = model == nullptr ? none : static_cast<std::uint32_t>(model->item),
              .stream = record.u16(26),
              .task = record.u16(28)};
  for (const Call* call : {model, track.node}) {
    if (call == nullptr) continue;
    if (track.innermost == nullptr || call->connection > track.innermost->connection) {
      track.innermost = call;
    }
  }
  if (record.u32(12) == length_with_blocks) {
    track.blocks = Blocks{record.u16(48), static_cast<std::uint16_t>(record.u8(52) & 7)};
  }
  return track;
}

template <class Keyed>
auto key_of(const Keyed& one) {
  return std::tuple(one.stream, one.batch, one.task);
}

std::vector<Track> read_tracks(const Context& context, const Dictionaries& names,
                               const Frames& frames) {
  using Item = std::variant<Track, Flip>;
  std::vector<Track> tracks;
  std::vector<Flip> flips;
  stream_series(
      context, layout::tracks,
      [&](const Record& record) -> std::optional<Item> {
        const std::uint64_t type = record.u64(32);
        if (record.u16(24) != context.capture().device || type == maintenance_track) {
          return std::nullopt;
        }
        if (type != flip_track) return decode_track(record, names, frames);
        const bool may_be_late = record.u16(30) != 0xFFFF;
        return Flip{record.u64(16), record.u16(26), may_be_late ? record.u16(28) : 0U};
      },
      [&](const Item& item) {
        if (const Flip* flip = std::get_if<Flip>(&item)) return flips.push_back(*flip);
        tracks.push_back(std::get<Track>(item));
      });
  if (!flips.empty()) {
    context.sort(tracks, [](const Track& a, const Track& b) {
      return std::tie(a.stream, a.tick) < std::tie(b.stream, b.tick);
    });
    assign_batches(std::span(tracks), std::move(flips), 0);
  }
  context.sort(tracks, [](const Track& a, const Track& b) { return key_of(a) < key_of(b); });
  return tracks;
}

bool is_launched(const Track& track) {
  if (track.node == nullptr || track.node->type_name == "step_info" ||
      track.node->item_name.view().starts_with("Lccl")) {
    return false;
  }
  return track.type.view().starts_with("KERNEL") || track.type == "STARS_COMMON" ||
         (track.type == "FFTS_PLUS" && track.communication == nullptr);
}

/// Empty if tasks of the type are no kernels.
std::string_view core_of_bare(Symbol type) {
  using Pair = std::pair<std::string_view, std::string_view>;
  constexpr auto cores = std::to_array<Pair>({{"KERNEL_AICORE", "AI_CORE"},
                                              {"KERNEL_AICPU", "AI_CPU"},
                                              {"KERNEL_AIVEC", "AI_VECTOR_CORE"},
                                              {"KERNEL_MIX_AIC", "MIX_AIC"},
                                              {"KERNEL_MIX_AIV", "MIX_AIV"}});
  const auto found = std::ranges::find(cores, type.view(), &Pair::first);
  return found == cores.end() ? "" : found->second;
}

void set_blocks(KernelFacts& facts, Blocks blocks) {
  facts.blocks = blocks.count;
  facts.mix_blocks = facts.blocks * blocks.ratio;
}

}  // namespace

HostTasks::HostTasks(const Context& context, const Dictionaries& names, std::span<const Call> calls,
                     bool is_level0)
    : symbols_(context.symbols()),
      is_level0_(is_level0),
      frames_(calls),
      described_(context, names, frames_),
      tracks_(read_tracks(context, names, frames_)) {}

std::optional<HostTask> HostTasks::find(const DeviceRun& run) const {
  HostTask found;
  std::size_t count = 0;
  for (const Track& track : std::ranges::equal_range(tracks_, key_of(run), {}, key_of<Track>)) {
    HostTask task{.track = &track, .caller = track.node};
    const std::size_t matches = match(track, run.context, task);
    if (matches > 0) found = task;
    count += matches;
    if (count > 1) return std::nullopt;
  }
  return found;
}

std::size_t HostTasks::match(const Track& track, std::uint32_t context, HostTask& task) const {
  const bool launched = is_launched(track);
  const std::size_t launches = launched && match_launch(track, context, task) ? 1 : 0;
  if (track.communication != nullptr) {
    return track.node == nullptr ? 0 : std::max(launches, match_step(track, context, task));
  }
  if (launched) return launches;
  task.caller = track.innermost;
  task.is_bare = !track.kernel_name.empty() && !core_of_bare(track.type).empty();
  task.is_kernel = task.is_bare;
  return context == (track.type.view().starts_with("KERNEL_MIX_") ? 0 : none) ? 1 : 0;
}

bool HostTasks::match_launch(const Track& track, std::uint32_t context, HostTask& task) const {
  const Node& node = described_.node(*track.node);
  const bool has_contexts =
      !node.contexts.empty() && track.type != "KERNEL_AICPU" && track.type != "STARS_COMMON";
  const bool is_the_kernel =
      has_contexts ? std::ranges::count(node.contexts, context) > 0 : context == none;
  task.is_kernel = is_the_kernel && (is_level0_ || node.info);
  return is_the_kernel || context == none;
}

std::size_t HostTasks::match_step(const Track& track, std::uint32_t context, HostTask& task) const {
  const Call& call = *track.communication;
  const std::span<const Descriptions::Step> steps = described_.steps(call, context);
  std::size_t count = steps.size();
  if (const std::optional<Descriptions::ContextRange> range = described_.context_range(call)) {
    if (context == none) return 1;
    count = range->first <= context && context <= range->second ? 1 : 0;
  } else if (context == none && count == 0 && !described_.has_steps(call)) {
    count = 1;
  }
  task.is_step = count > 0;
  if (task.is_step && !steps.empty()) task.step_info = &steps.back().info;
  return count;
}

KernelFacts HostTasks::facts_of(const HostTask& kernel) const {
  const Track& track = *kernel.track;
  KernelFacts facts;
  if (kernel.is_bare) {
    facts.name = track.kernel_name;
    if (is_level0_) return facts;
    facts.type = facts.name;
    facts.core = symbols_.intern(core_of_bare(track.type));
  } else if (const Node& node = node_of(kernel); is_level0_ || !node.info) {
    facts.name = node.contexts.empty() ? track.node->item_name : node.context_name;
    facts.model = track.model;
  } else {
    facts = {.name = node.info->name,
             .type = node.info->type,
             .core = node.info->core,
             .inputs = node.tensors.inputs,
             .outputs = node.tensors.outputs,
             .model = track.model,
             .is_static = node.info->is_static,
             .uses_hf32 = node.info->uses_hf32};
    set_blocks(facts, node.info->blocks);
  }
  if (track.blocks && !is_level0_) set_blocks(facts, *track.blocks);
  if (track.communication != nullptr) {
    facts.name = track.communication->item_name;
    if (is_level0_) return facts;
    if (track.type == "KERNEL_AICPU") facts.core = symbols_.intern("HCCL_AI_CPU");
    if (track.type == "KERNEL_AICORE") facts.core = symbols_.intern("COMMUNICATION");
  }
  return facts;
}

}  // namespace tracemill::raw
