// The readers, joins and writers, each timed by itself on one simulated rank and one thread.
// Google Benchmark's flags apply, and --small shrinks the rank.

#include <algorithm>
#include <filesystem>

#include <benchmark/benchmark.h>
#include <fmt/core.h>
#include <unistd.h>

#include "engine/run/run.hpp"
#include "stages/builtin.hpp"
#include "stages/captures/source.hpp"
#include "tools/cli/workbench.hpp"
#include "tools/synth/command.hpp"

namespace tracemill {
namespace {

/// Stages of the `full` pipeline.
constexpr const char* measured_stages[] = {
    "msprof",   "ranges",      "kernels", "pool_events", "comm_ops", "launches",       "scopes",
    "timeline", "allocations", "digest",  "trace",       "details",  "operator_memory"};

/// Only the stage and what feeds it run, and only the stage's own time counts.
engine::Pipeline pipeline_up_to(const std::string& name, const Registry& registry) {
  engine::PipelineDocument document(embedded::pipelines());
  document.load("full");
  engine::Pipeline pipeline = check_pipeline(document, registry);
  for (engine::PipelineStage& stage : pipeline.stages) stage.used = stage.name == name;
  for (auto stage = pipeline.stages.rbegin(); stage != pipeline.stages.rend(); ++stage) {
    if (stage->name == name) stage->section = "sinks";
    for (const engine::Wire& wire : stage->wires)
      pipeline.stages[wire.producer].used |= stage->used;
  }
  return pipeline;
}

void measure(benchmark::State& state, const std::string& name, const std::string& folder) {
  Registry registry;
  register_builtin_stages(registry);
  const engine::Pipeline pipeline = pipeline_up_to(name, registry);
  const engine::RunSettings settings{
      .inputs = {folder + "/in"}, .output = folder + "/out", .ranks = "0"};

  engine::StageCost cost;
  while (state.KeepRunning()) {
    const engine::RunReport report = run_pipeline(pipeline, AscendCaptures(), settings);
    engine::remove_quietly(settings.output);
    const auto measured = std::ranges::find(report.costs, name, &engine::StageCost::stage);
    if (report.exit_status() != 0 || measured == report.costs.end()) {
      throw std::runtime_error(fmt::format("stage '{}' did not run cleanly", name));
    }
    cost = *measured;
    state.SetIterationTime(cost.busy_seconds);
  }
  const auto bytes = static_cast<std::int64_t>(std::max(cost.bytes_read, cost.bytes_written));
  if (bytes > 0) state.SetBytesProcessed(state.iterations() * bytes);
  if (cost.records > 0)
    state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(cost.records));
}

int run_benchmarks(const std::string& folder, bool small) {
  std::vector<std::string> words = {folder + "/in", "--quiet", "--ranks", "2"};
  if (!small) words.insert(words.end(), {"--preset", "benchmark"});
  if (const int status = synth::run_command(words); status != 0) return status;

  for (const char* name : measured_stages) {
    benchmark::RegisterBenchmark(name, measure, name, folder)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  }
  benchmark::RunSpecifiedBenchmarks();
  return 0;
}

}  // namespace
}  // namespace tracemill

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  const std::string folder =
      std::filesystem::temp_directory_path() / fmt::format("tracemill-bench-{}", getpid());
  int status = 1;
  try {
    status = tracemill::run_benchmarks(folder, argc > 1 && std::string_view(argv[1]) == "--small");
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
  }
  tracemill::engine::remove_quietly(folder);
  return status;
}
