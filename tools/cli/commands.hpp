// The commands. Each takes the words after its name, and returns the exit status.
#pragma once

#include <functional>

#include "engine/run/run.hpp"
#include "tools/cli/arguments.hpp"

namespace tracemill::cli {

int run_command(const Words& words);
/// `again` sees how a run ended before the console does. It may change the settings and ask for
/// another.
using RunAgain = std::function<bool(const engine::RunReport&, engine::RunSettings&)>;
int run_command_until(const Words& words, const RunAgain& again);
int merge_command(const Words& words);
int submit_command(const Words& words);
int verify_command(const Words& words);

int nightly_command(const Words& words);
int accept_command(const Words& words);
int compare_command(const Words& words);

int validate_command(const Words& words);
int graph_command(const Words& words);
int stages_command(const Words& words);
int new_plugin_command(const Words& words);

// The flags of `run`, which `merge` shares in part and `nightly` and `submit` take on its behalf.

constexpr std::int64_t max_shards = 1'000'000;
constexpr std::string_view ascend_names_flag = "--ascend-names";

/// Those that `merge` has too.
void declare_resource_flags(Arguments& arguments);
/// All but --output, --pipeline and --shard.
void declare_run_flags(Arguments& arguments);

/// Throws UsageError.
engine::RunSettings settings_from(const Arguments& arguments);
/// Throws the UsageError that `run` would throw for these flags and this pipeline.
void check_run_flags(const Arguments& arguments, const std::string& pipeline);

/// The flag --threshold, which `nightly` and `compare` take.
void declare_threshold(Arguments& arguments);
double threshold_pct(const Arguments& arguments);

/// Those that were given, as words for `run` or for `merge`.
Words flags_for_run(const Arguments& arguments);
Words flags_for_merge(const Arguments& arguments);

}  // namespace tracemill::cli
