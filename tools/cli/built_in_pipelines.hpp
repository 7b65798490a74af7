#pragma once

#include <span>

#include "tracemill/built_in.hpp"

namespace tracemill::embedded {

/// The YAML files of configs/, by name.
std::span<const EmbeddedFile> pipelines();

}  // namespace tracemill::embedded
