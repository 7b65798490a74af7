#pragma once

#include "engine/config/yaml.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::engine {

/// Checks a stage's settings against its type's options, and fills in the defaults.
Options resolve_options(const StageType& type, const YamlNode& stage, ConfigErrors& errors);

/// The options that were given, or all of them, as a YAML map.
YamlNode to_yaml(const StageType& type, const Options& options, bool with_defaults);

}  // namespace tracemill::engine
