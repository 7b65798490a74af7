#pragma once

#include <span>

#include "engine/base/embedded_file.hpp"

namespace tracemill::embedded {

/// The YAML files of configs/, by name.
std::span<const EmbeddedFile> pipelines();

}  // namespace tracemill::embedded
