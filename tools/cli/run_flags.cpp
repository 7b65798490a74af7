#include <fmt/core.h>

#include "engine/system/limits.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/workbench.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::cli {
namespace {

constexpr std::int64_t max_threads = 4096;

void forward_values(const Arguments& arguments, const Words& names, Words& words) {
  for (const std::string& name : names) {
    if (const auto value = arguments.value(name)) words.insert(words.end(), {"--" + name, *value});
  }
}

}  // namespace

void declare_resource_flags(Arguments& arguments) {
  arguments.option("threads", "N", "default: the CPUs that this process may use")
      .option("memory", "SIZE", "such as 4G; default: half of what this process may use")
      .flag("force", "replace files that tracemill did not write, and redo finished captures")
      .flag("stats", "print each stage's time, bytes and peak memory")
      .flag("quiet,q", "print nothing but damage");
}

void declare_run_flags(Arguments& arguments) {
  arguments.option("ranks", "LIST", "only these ranks, such as 0-7,16")
      .option("steps", "LIST", "limit traces and step-keyed tables to these steps, such as 3-5")
      .flag("ascend-names",
            "end each capture's folder in OUT with _ascend_ms, as msprof-analyze needs");
  Workbench::declare_flags(arguments);
  declare_resource_flags(arguments);
}

engine::RunSettings settings_from(const Arguments& arguments) {
  engine::RunSettings settings;
  settings.threads = std::min(max_threads, arguments.number("threads", 1).value_or(usable_cpus()));
  settings.memory = usable_memory() / 2;
  if (const auto text = arguments.value("memory")) {
    settings.memory = parse_byte_size(*text).value_or(0);
    if (settings.memory == 0)
      throw UsageError(fmt::format("--memory takes a size like 4G, not '{}'", *text));
  }
  settings.ranks = arguments.value("ranks").value_or("");
  if (!NumberSet::parse(settings.ranks)) {
    throw UsageError(fmt::format("--ranks takes a list like 0-7,16, not '{}'", settings.ranks));
  }
  settings.force = arguments.has("force");
  if (arguments.has("ascend-names")) settings.source_flags = {std::string(ascend_names_flag)};
  settings.foreign_caches = {{"cluster.db", "MindStudio Insight"},
                             {"cluster_analysis.db-wal", "MindStudio Insight"},
                             {"mindstudio_insight_data.db", "MindStudio Insight"}};
  settings.catch_signals = true;
  settings.track_heap = arguments.has("stats");
  settings.summary_defaults = {
      {"step_time_ms", "null"}, {"findings", "[]"}, {"regression", "null"}};
  settings.rank_summary_defaults = {{"clock_offset_us", "null"}};
  return settings;
}

void check_run_flags(const Arguments& arguments, const std::string& pipeline) {
  settings_from(arguments);
  Workbench(arguments).load_pipeline(pipeline);
}

Words flags_for_run(const Arguments& arguments) {
  Words words = flags_for_merge(arguments);
  forward_values(arguments, {"ranks", "steps"}, words);
  if (arguments.has("ascend-names")) words.emplace_back(ascend_names_flag);
  for (const char* name : {"set", "plugin"}) {
    for (const std::string& value : arguments.values(name)) {
      words.push_back(fmt::format("--{}={}", name, value));
    }
  }
  return words;
}

Words flags_for_merge(const Arguments& arguments) {
  Words words;
  forward_values(arguments, {"threads", "memory"}, words);
  for (const std::string name : {"force", "stats", "quiet"}) {
    if (arguments.has(name)) words.push_back("--" + name);
  }
  return words;
}

}  // namespace tracemill::cli
