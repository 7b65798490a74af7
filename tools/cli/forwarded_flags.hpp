// The flags of `run` that `nightly` and `submit` take on its behalf.
#pragma once

#include "tools/cli/arguments.hpp"

namespace tracemill::cli {

/// All but --output, --pipeline and --shard.
void declare_forwarded_flags(Arguments& arguments);

/// Throws the UsageError that `run` would throw for them and this pipeline.
void check_forwarded_flags(const Arguments& arguments, const std::string& pipeline);

/// Those that were given, as words for `run` or for `merge`, which takes fewer.
Words flags_for_run(const Arguments& arguments);
Words flags_for_merge(const Arguments& arguments);

}  // namespace tracemill::cli
