#pragma once

#include <span>

#include "engine/config/pipeline.hpp"
#include "engine/plugins/loader.hpp"
#include "tools/cli/arguments.hpp"
#include "tracemill/built_in.hpp"

namespace tracemill::embedded {

/// The YAML files of configs/, by name.
std::span<const EmbeddedFile> pipelines();

}  // namespace tracemill::embedded

namespace tracemill::cli {

/// The built-in stages, the plugins, and a pipeline made of them.
class Workbench {
 public:
  /// Loads the plugins of TRACEMILL_PLUGIN_PATH and of --plugin.
  explicit Workbench(const Arguments& arguments);

  /// Declares --plugin and --set.
  static void declare_flags(Arguments& arguments);

  /// `name` is a file or a built-in pipeline. Applies --set and --steps; throws PipelineError.
  engine::Pipeline load_pipeline(const std::string& name);

  const Registry& registry() const { return registry_; }
  Plugins& plugins() { return plugins_; }

 private:
  const Arguments* arguments_;
  Registry registry_;
  Plugins plugins_{registry_};
};

}  // namespace tracemill::cli
