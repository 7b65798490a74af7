#include <absl/container/node_hash_map.h>

#include "stages/timeline/added_layers.hpp"
#include "stages/timeline/launch_index.hpp"
#include "stages/timeline/register.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/stage.hpp"
#include "tracemill/text.hpp"

namespace tracemill::timeline {
namespace {

constexpr std::size_t scopes_per_batch = 16384;

bool names_a_module(std::string_view name) {
  return name.starts_with("Default") || name.starts_with("Gradients") ||
         name.starts_with("recompute_Default");
}

/// What an operator's name says of its place in the model.
struct Path {
  bool is_in_model = false;
  std::vector<Symbol> modules;
};

struct ScopedSlice {
  Nanoseconds start;
  Nanoseconds end;
  const Path* path;
  std::int64_t pid;
  bool on_cpu;
};

class ScopeTimeline {
 public:
  explicit ScopeTimeline(Context& context)
      : context_(context),
        intern_(context.symbols()),
        launches_(context),
        layer_(scope_layer, context.symbols()) {}

  void take_launches(const Batch<Launch>& launches) { launches_.add(launches); }

  void take_cpu(const Batch<Event>& events) {
    for (const Event& event : events) {
      if (event.phase == phase::slice) add(event, nullptr, true);
    }
  }

  void take_device(const Batch<Event>& events) {
    for (const Event& event : events) {
      layers_.learn(event);
      if (event.phase == phase::slice) add(event, launches_.claim(event), false);
    }
  }

  Routine finish() {
    std::erase_if(slices_, [this](const ScopedSlice& slice) {
      return !slice.on_cpu && layers_.kind(slice.pid) != Layer::hardware;
    });
    context_.sort(slices_, [](const auto& a, const auto& b) { return a.start < b.start; });
    for (const ScopedSlice& slice : slices_) {
      enter(slice);
      if (layer_.size() < scopes_per_batch) continue;
      context_.emit(layer_.take());
      layer_.reserve(scopes_per_batch);
      co_yield Pause::until_room;
    }
    close_from(0);
    context_.emit(layer_.take());
  }

 private:
  void add(const Event& slice, const LaunchIndex::Entry* launch, bool on_cpu) {
    if (launch == nullptr && !names_a_module(slice.name.view())) return;
    const Path* path = &path_of(slice.name);
    if (launch != nullptr) {
      const Path& launch_path = path_of_launch(launch->launch_name);
      if (!path->is_in_model && !launch_path.is_in_model) return;
      if (launch_path.modules.size() > path->modules.size()) path = &launch_path;
    }
    if (!path->modules.empty())
      slices_.push_back({slice.start, slice.end(), path, slice.pid, on_cpu});
  }

  const Path& path_of(Symbol name) {
    const auto [entry, is_new] = paths_.try_emplace(name);
    if (is_new) entry->second = parse_path(name.view());
    return entry->second;
  }

  const Path& path_of_launch(Symbol name) {
    const auto [entry, is_new] = launch_paths_.try_emplace(name);
    if (is_new) {
      const std::size_t last = name.view().rfind("::");
      entry->second = parse_path(name.view().substr(last == std::string_view::npos ? 0 : last + 2));
    }
    return entry->second;
  }

  Path parse_path(std::string_view name) {
    Path path{.is_in_model = names_a_module(name)};
    const std::size_t last = name.rfind('/');
    if (last == std::string_view::npos) return path;
    for (const std::string_view part : split(name.substr(0, last), '/')) {
      path.modules.push_back(intern_(part));
    }
    return path;
  }

  void enter(const ScopedSlice& slice) {
    if (!open_.empty() && slice.start < open_.front().end()) return;
    const std::vector<Symbol>& modules = slice.path->modules;
    std::size_t depth = 0;
    for (; depth < std::min(modules.size(), open_.size()) && open_[depth].name == modules[depth];
         ++depth) {
      open_[depth].duration = slice.end - open_[depth].start;
    }
    close_from(depth);
    for (; depth < modules.size(); ++depth) {
      open_.push_back({.start = slice.start,
                       .duration = slice.end - slice.start,
                       .tid = static_cast<std::int64_t>(depth),
                       .name = modules[depth]});
    }
  }

  void close_from(std::size_t depth) {
    for (const Event& scope : std::span(open_).subspan(depth)) layer_.add(scope);
    open_.resize(depth);
  }

  Context& context_;
  Interner intern_;
  LaunchIndex launches_;
  Layers layers_;
  absl::node_hash_map<Symbol, Path, std::hash<Symbol>> paths_;
  absl::node_hash_map<Symbol, Path, std::hash<Symbol>> launch_paths_;
  std::vector<ScopedSlice> slices_;

  AddedLayer layer_;
  std::vector<Event> open_;  // by depth
};

bool needs_scope_layer(const Capture& capture) {
  return lacks<Supply::whole_timeline>(capture) && framework_of(capture).has_scope_layer;
}

}  // namespace

void register_scope_timeline(Registry& registry) {
  registry
      .add<ScopeTimeline>("scope_timeline", Scope::capture,
                          "Makes the Scope Layer: the model's tree of modules over time, from the "
                          "names of operators and of their launches.")
      .input("launches", &ScopeTimeline::take_launches, "the launches of device slices",
             Need::optional)
      .input("cpu", &ScopeTimeline::take_cpu, "the CPU OP layer", Need::optional)
      .input("device", &ScopeTimeline::take_device, "msprof's layers", Need::optional)
      .only_if(needs_scope_layer)
      .output<Event>("the layer, with a thread for each depth");
}

}  // namespace tracemill::timeline
