#include <fmt/core.h>

#include "tools/cli/commands.hpp"
#include "tools/cli/workbench.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::cli {

int validate_command(const Words& words) {
  Arguments arguments("validate PIPELINE",
                      "Checks a pipeline, and lists every mistake with its line.",
                      {"tracemill validate slow_kernels.yaml"});
  Workbench::declare_flags(arguments);
  if (!arguments.parse(words)) return 0;

  Workbench workbench(arguments);
  const engine::Pipeline pipeline = workbench.load_pipeline(arguments.operands(1, 1).front());
  Words unused;
  for (const engine::PipelineStage& stage : pipeline.stages) {
    if (!stage.used) unused.push_back(printable(stage.name));
  }
  fmt::print("{} is valid: {} will run\n", printable(pipeline.name),
             counted(pipeline.stages.size() - unused.size(), "stage"));
  if (!unused.empty()) fmt::print("These feed no sink, and will not: {}\n", join(unused, ", "));
  return 0;
}

int graph_command(const Words& words) {
  Arguments arguments("graph PIPELINE", "Prints the stages that would run as a Mermaid flowchart.",
                      {"tracemill graph mindspore > mindspore.mmd"});
  Workbench::declare_flags(arguments);
  if (!arguments.parse(words)) return 0;

  Workbench workbench(arguments);
  fmt::print("{}", to_mermaid(workbench.load_pipeline(arguments.operands(1, 1).front())));
  return 0;
}

}  // namespace tracemill::cli
