#include "engine/store/shard_plan.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/files/stored.hpp"
#include "engine/flow/graph.hpp"

namespace tracemill::engine {
namespace {

constexpr std::string_view plan_name = "shards";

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
  if (const auto earlier = load_shard_plan(out.root());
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

void save_shard_plan(OutputFolder& out, const ShardPlan& plan) {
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
  out.write_state(plan_name, message.SerializeAsString());
}

std::optional<ShardPlan> load_shard_plan(const std::string& output_folder) {
  const std::string path = fmt::format("{}/{}/{}", output_folder, state_folder_name, plan_name);
  stored::Shard message;
  if (!stamp_of(path) || !message.ParseFromString(read_file(path))) return std::nullopt;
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
                 .recipe = message.recipe()};
  for (int at = 0; at < message.captures_size(); ++at) {
    plan.owners[message.captures(at)] = static_cast<int>(message.owners(at));
  }
  return plan;
}

}  // namespace tracemill::engine
