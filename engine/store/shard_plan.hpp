// How a job is shared out, and what `merge` needs to know of it.
#pragma once

#include <map>

#include "engine/files/output_folder.hpp"
#include "tracemill/capture.hpp"

namespace tracemill::engine {

struct ShardPlan {
  int count = 1;
  std::vector<std::string> inputs;
  std::string ranks;
  std::string pipeline_name;
  std::string pipeline;
  std::vector<std::string> plugins;
  std::string recipe;
  std::map<std::string, int> owners;  // by capture name
  std::vector<std::string> source_flags;
  /// When loaded: how each shard that ran with other options differs from this plan.
  std::vector<std::string> disagreements;

  std::optional<int> owner_of(const Capture& capture) const;
};

/// Balances the captures by size. If another shard has shared out the same captures already, its
/// decision stands, since by now it may have changed their sizes by exporting them.
std::map<std::string, int> share_out(std::span<const Capture* const> captures, int count,
                                     const OutputFolder& out);

void save_shard_plan(OutputFolder& out, int shard, const ShardPlan& plan);

/// The one that most shards ran with or, among equals, the latest. Empty if no shard has run here.
std::optional<ShardPlan> load_shard_plan(const std::string& output_folder);

}  // namespace tracemill::engine
