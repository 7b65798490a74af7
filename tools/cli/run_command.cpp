#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>

#include "engine/store/shard_plan.hpp"
#include "stages/captures/source.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/workbench.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::cli {
namespace {

std::optional<std::int64_t> slurm_array_variable(const char* name) {
  const char* text = std::getenv(fmt::format("SLURM_ARRAY_TASK_{}", name).c_str());
  return text != nullptr ? parse_integer(text) : std::nullopt;
}

engine::Shard parse_shard(const std::string& text) {
  std::optional<std::int64_t> index;
  std::optional<std::int64_t> count;
  if (text == "auto") {
    index = slurm_array_variable("ID");
    count = slurm_array_variable("COUNT");
    if (!index || !count) {
      throw UsageError(
          "--shard auto needs SLURM_ARRAY_TASK_ID and SLURM_ARRAY_TASK_COUNT, which a "
          "Slurm job array sets; elsewhere use --shard I/N");
    }
    // An array may be 1-8, or 0-14:2.
    *index = (*index - slurm_array_variable("MIN").value_or(0)) /
             std::max<std::int64_t>(1, slurm_array_variable("STEP").value_or(1));
  } else if (const auto parts = split(text, '/'); parts.size() == 2) {
    index = parse_integer(parts[0]);
    count = parse_integer(parts[1]);
  }
  if (!index || !count || *index < 0 || *index >= *count || *count > max_shards) {
    throw UsageError(
        fmt::format("--shard takes I/N, with I from 0 to N - 1, or auto; not '{}'", text));
  }
  return {static_cast<int>(*index), static_cast<int>(*count)};
}

int run_and_report(const engine::Pipeline& pipeline, engine::RunSettings settings,
                   const Arguments& arguments, const RunAgain& again = {}) {
  const bool quiet = arguments.has("quiet");
  ProgressDisplay display;
  if (!quiet) {
    settings.on_progress = [&display](const engine::Progress& now) {
      display.show(now, display.elapsed_seconds());
    };
  }
  const AscendCaptures source(std::ranges::count(settings.source_flags, ascend_names_flag) > 0);
  engine::RunReport report = engine::run_pipeline(pipeline, source, settings);
  while (again && again(report, settings))
    report = engine::run_pipeline(pipeline, source, settings);
  display.clear();

  print_problems(report, quiet);
  if (!quiet) print_results(report, settings, display.elapsed_seconds());
  if (arguments.has("stats")) print_stats(report);
  return report.exit_status();
}

}  // namespace

int run_command(const Words& words) {
  return run_command_until(words, {});
}

int run_command_until(const Words& words, const RunAgain& again) {
  Arguments arguments(
      "run INPUT... -o OUT [OPTIONS]",
      "Runs a pipeline over every capture found at or below each INPUT. A rerun into the same OUT\n"
      "skips the captures that are unchanged.",
      {"tracemill run /data/job42 -o results", "tracemill run /data/job42 -o results -p cluster",
       "tracemill run /data/job42 -o results -p perfetto --ranks 0-3 --steps 10"});
  arguments.option("output,o", "OUT", "the folder for the results; INPUT itself to write in place")
      .option("pipeline,p", "PIPELINE",
              "a YAML file, or one of full (the default), mindspore, cluster, perfetto")

      .option("shard", "I/N",
              "take share I (from 0) of N, or 'auto' in a Slurm array; then run merge");
  declare_run_flags(arguments);
  if (!arguments.parse(words)) return 0;

  engine::RunSettings settings = settings_from(arguments);
  settings.inputs = arguments.operands(1, words.size());
  settings.output = arguments.required("output");
  if (const auto shard = arguments.value("shard")) settings.shard = parse_shard(*shard);

  Workbench workbench(arguments);
  const engine::Pipeline pipeline =
      workbench.load_pipeline(arguments.value("pipeline").value_or("full"));
  settings.plugins = workbench.plugins().files();
  return run_and_report(pipeline, std::move(settings), arguments, again);
}

int merge_command(const Words& words) {
  Arguments arguments("merge OUT [OPTIONS]",
                      "Runs the job-wide stages of the pipeline that the shards in OUT ran, and "
                      "writes summary.json.",
                      {"tracemill merge results"});
  arguments.repeatable("plugin", "FILE",
                       "load these plugins in place of those that the shards loaded");
  declare_resource_flags(arguments);
  if (!arguments.parse(words)) return 0;

  engine::RunSettings settings = settings_from(arguments);
  settings.output = arguments.operands(1, 1).front();
  const auto shards = engine::load_shard_plan(settings.output);
  if (!shards) {
    throw std::runtime_error(
        fmt::format("no shard has run in {0}, or their record is damaged; start with "
                    "`tracemill run INPUT -o {0} --shard I/N`",
                    settings.output));
  }
  settings.merge = true;
  settings.inputs = shards->inputs;
  settings.ranks = shards->ranks;
  settings.source_flags = shards->source_flags;

  Workbench workbench(arguments);
  if (!arguments.has("plugin")) {
    for (const std::string& file : shards->plugins) workbench.plugins().load(file);
  }
  engine::PipelineDocument document;
  document.load_text(shards->pipeline, shards->pipeline_name);
  return run_and_report(check_pipeline(document, workbench.registry()), std::move(settings),
                        arguments);
}

}  // namespace tracemill::cli
