#include "tools/cli/workbench.hpp"

#include <fmt/core.h>

#include "stages/builtin.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::cli {

Workbench::Workbench(const Arguments& arguments) : arguments_(&arguments) {
  register_builtin_stages(registry_);
  plugins_.load_from_environment();
  for (const std::string& file : arguments.values("plugin")) plugins_.load(file);
}

void Workbench::declare_flags(Arguments& arguments) {
  arguments.repeatable("set", "STAGE.OPTION=VALUE", "override a stage's option; may be repeated")
      .repeatable("plugin", "FILE", "load a plugin; may be repeated");
}

engine::Pipeline Workbench::load_pipeline(const std::string& name) {
  engine::PipelineDocument document(embedded::pipelines());
  document.load(name);
  for (const std::string& file : document.plugins()) plugins_.load(file);

  if (const auto steps = arguments_->value("steps")) {
    if (!NumberSet::parse(*steps)) {
      throw UsageError(fmt::format("--steps takes a list like 3-5,8, not '{}'", *steps));
    }
    document.set_everywhere(registry_, "steps", *steps, "--steps");
  }
  for (const std::string& assignment : arguments_->values("set"))
    document.apply_override(assignment);
  engine::Pipeline pipeline = engine::check_pipeline(document, registry_);
  for (const std::string& warning : pipeline.warnings) {
    fmt::print(stderr, "warning: {}\n", printable(warning));
  }
  return pipeline;
}

}  // namespace tracemill::cli
