#include "engine/store/shard_plan.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/core.h>

#include "engine/config/yaml.hpp"
#include "engine/files/sources.hpp"
#include "engine/files/stored.hpp"
#include "tracemill/discovery.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::engine {
namespace {

constexpr std::string_view latest_plan_name = "shards";

std::string plan_name(int shard) {
  return fmt::format("shard-{}", shard);
}

std::optional<ShardPlan> read_plan(const std::string& path) {
  stored::Shard message;
  if (!stamp_of(path) || !read_stored(path, message)) return std::nullopt;
  if (message.captures_size() != message.owners_size()) return std::nullopt;
  if (message.format() > stored_format) {
    throw std::runtime_error(
        fmt::format("{} was written by a newer tracemill; use that one", path));
  }
  ShardPlan plan{.count = static_cast<int>(message.count()),
                 .inputs = {message.inputs().begin(), message.inputs().end()},
                 .ranks = message.ranks(),
                 .pipeline_name = message.pipeline_name(),
                 .pipeline = message.pipeline(),
                 .plugins = {message.plugins().begin(), message.plugins().end()},
                 .recipe = message.recipe(),
                 .source_flags = {message.source_flags().begin(), message.source_flags().end()}};
  for (int at = 0; at < message.captures_size(); ++at) {
    plan.owners[message.captures(at)] = static_cast<int>(message.owners(at));
  }
  return plan;
}

/// The values of a recorded pipeline's settings, by STAGE.KEY.
std::map<std::string, std::string> settings_in(const std::string& pipeline) {
  ConfigErrors none;
  std::map<std::string, std::string> settings;
  const YamlNode root = parse_yaml(pipeline, {}, none);
  for (const YamlNode& section : root.items) {
    for (const YamlNode& stage : section.items) {
      for (const YamlNode& item : stage.items)
        settings[stage.key + '.' + item.key] = item.to_json();
    }
  }
  return settings;
}

std::string contrast(std::string_view option, const std::string& odd, const std::string& usual) {
  if (odd.empty()) return fmt::format("no {}, and the others with {}", option, usual);
  return fmt::format("{} {}, and the others {}", option, odd,
                     usual.empty() ? "without" : "with " + usual);
}

/// The first option in which they differ, to follow "ran with". Empty if there is none.
std::string difference(const ShardPlan& odd, const ShardPlan& usual) {
  using Option = std::tuple<std::string_view, std::string, std::string>;
  const auto shares = [](const ShardPlan& plan) { return fmt::format("I/{}", plan.count); };
  for (const auto& [name, ours, theirs] :
       {Option("--shard", shares(odd), shares(usual)), Option("--ranks", odd.ranks, usual.ranks),
        Option("INPUT", join(odd.inputs, " "), join(usual.inputs, " ")),
        Option("flag", join(odd.source_flags, " "), join(usual.source_flags, " "))}) {
    if (ours != theirs) return contrast(name, ours, theirs);
  }
  if (odd.pipeline != usual.pipeline) {
    if (odd.pipeline_name != usual.pipeline_name) {
      return contrast("--pipeline", odd.pipeline_name, usual.pipeline_name);
    }
    auto ours = settings_in(odd.pipeline);
    auto theirs = settings_in(usual.pipeline);
    for (const auto& [key, value] : ours) theirs.try_emplace(key);
    for (const auto& [key, value] : theirs) {
      if (ours[key] != value)
        return contrast(key.ends_with(".steps") ? "--steps" : key, ours[key], value);
    }
  }
  return odd.recipe == usual.recipe ? "" : "other plugins, or another build of tracemill";
}

std::string name_of(std::span<const int> shards, int count) {
  if (shards.empty()) return fmt::format("one of {} shards", count);
  return fmt::format("shard{} {}", shards.size() == 1 ? "" : "s", as_ranges(shards));
}

}  // namespace

std::optional<int> ShardPlan::owner_of(const Capture& capture) const {
  // Preparing a capture may split it into several, one folder further down.
  for (const std::string& name : {capture.name, capture.name.substr(0, capture.name.rfind('/'))}) {
    if (const auto found = owners.find(name); found != owners.end()) return found->second;
  }
  return std::nullopt;
}

std::map<std::string, int> share_out(std::span<const Capture* const> captures, int count,
                                     const OutputFolder& out) {
  if (const auto earlier = read_plan(out.state_path(latest_plan_name));
      earlier && earlier->count == count && earlier->owners.size() == captures.size() &&
      std::ranges::all_of(captures,
                          [&](const Capture* c) { return earlier->owners.contains(c->name); })) {
    return earlier->owners;
  }

  std::vector<std::pair<std::uint64_t, const Capture*>> by_size;
  for (const Capture* capture : captures) by_size.emplace_back(input_bytes(*capture) + 1, capture);
  std::ranges::stable_sort(by_size, [](const auto& a, const auto& b) { return a.first > b.first; });

  std::map<std::string, int> owners;
  std::vector<std::uint64_t> loads(std::min<std::size_t>(count, captures.size()));
  for (const auto& [size, capture] : by_size) {
    const auto lightest = std::ranges::min_element(loads);
    *lightest += size;
    owners[capture->name] = static_cast<int>(lightest - loads.begin());
  }
  return owners;
}

void save_shard_plan(OutputFolder& out, int shard, const ShardPlan& plan) {
  stored::Shard message;
  message.set_format(stored_format);
  message.set_count(plan.count);
  for (const std::string& input : plan.inputs) message.add_inputs(input);
  message.set_ranks(plan.ranks);
  message.set_pipeline_name(plan.pipeline_name);
  message.set_pipeline(plan.pipeline);
  for (const std::string& plugin : plan.plugins) message.add_plugins(plugin);
  message.set_recipe(plan.recipe);
  for (const auto& [capture, owner] : plan.owners) {
    message.add_captures(capture);
    message.add_owners(owner);
  }
  for (const std::string& flag : plan.source_flags) message.add_source_flags(flag);
  const std::string bytes = with_checksum(message.SerializeAsString());
  out.write_state(plan_name(shard), bytes);
  out.write_state(latest_plan_name, bytes);
}

std::optional<ShardPlan> load_shard_plan(const std::string& output_folder) {
  const std::string folder = fmt::format("{}/{}/", output_folder, state_folder_name);
  std::optional<ShardPlan> chosen = read_plan(folder + std::string(latest_plan_name));
  if (!chosen) return std::nullopt;

  struct Camp {
    ShardPlan plan;
    std::vector<int> shards;
  };
  std::vector<Camp> camps = {{*chosen}};
  for (int shard = 0; shard < chosen->count; ++shard) {
    std::optional<ShardPlan> plan = read_plan(folder + plan_name(shard));
    if (!plan) continue;
    auto camp = std::ranges::find_if(
        camps, [&](const Camp& known) { return difference(*plan, known.plan).empty(); });
    if (camp == camps.end()) camp = camps.insert(camp, {std::move(*plan)});
    camp->shards.push_back(shard);
  }
  const auto largest =
      std::ranges::max_element(camps, {}, [](const Camp& camp) { return camp.shards.size(); });
  chosen = largest->plan;
  for (const Camp& camp : camps) {
    if (&camp == &*largest) continue;
    chosen->disagreements.push_back(fmt::format(
        "{} ran with {}", name_of(camp.shards, camp.plan.count), difference(camp.plan, *chosen)));
  }
  return chosen;
}

}  // namespace tracemill::engine
