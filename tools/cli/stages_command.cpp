#include "tools/cli/stages_command.hpp"

#include <fmt/core.h>

#include "engine/plugins/loader.hpp"
#include "stages/builtin.hpp"
#include "tools/cli/stages_reference.hpp"
#include "tracemill/text.hpp"

namespace tracemill::cli {
namespace {

const StageType& require_type(const Registry& registry, const std::string& name) {
  if (const StageType* type = registry.find(name)) return *type;
  Words names;
  for (const StageType& type : registry.types()) names.push_back(type.name);
  const std::string hint = suggestion(name, names);
  throw UsageError(fmt::format("there is no stage type '{}'{}", name,
                               hint.empty() ? "; tracemill stages lists them" : hint));
}

}  // namespace

int stages_command(const Words& words) {
  Arguments arguments("stages [TYPE]",
                      "Lists the stage types, or shows one's options, inputs and columns.",
                      {"tracemill stages op_summary_reader"});
  arguments.repeatable("plugin", "FILE", "include this plugin's stages")
      .flag("markdown", "print the whole reference as Markdown");
  if (!arguments.parse(words)) return 0;
  const Words types = arguments.operands(0, arguments.has("markdown") ? 0 : 1);

  Registry registry;
  register_builtin_stages(registry);
  Plugins plugins(registry);
  plugins.load_from_environment();
  for (const std::string& file : arguments.values("plugin")) plugins.load(file);

  if (arguments.has("markdown")) {
    fmt::print("{}", stages_page(registry));
  } else if (types.empty()) {
    fmt::print("{}", list_stages(registry));
  } else {
    fmt::print("{}", describe_stage(require_type(registry, types.front())));
  }
  return 0;
}

}  // namespace tracemill::cli
