// A plugin with the one fault that a macro chooses.
#include <cstdlib>

#include "tracemill/plugin.hpp"

#if defined(WRONG_ABI)
#undef TRACEMILL_PLUGIN_ABI
#define TRACEMILL_PLUGIN_ABI 999
#elif defined(WRONG_TOOLCHAIN)
#undef TRACEMILL_TOOLCHAIN
#define TRACEMILL_TOOLCHAIN "libc++"
#endif

void defined_nowhere();

void register_stages(tracemill::Registry& registry) {
  [[maybe_unused]] auto& innocent = registry.add_type("innocent", tracemill::Scope::capture, "");
#if defined(MISSING_SYMBOL)
  defined_nowhere();
#elif defined(TAKEN_RECORD)
  static const tracemill::RecordType namesake{.name = "file_size", .size = 1};
  innocent.output_type = &namesake;
#elif defined(THROWING)
  throw std::runtime_error("no licence");
#else
  std::abort();  // the loader must not get this far
#endif
}

#ifndef NO_ENTRY
TRACEMILL_PLUGIN(register_stages)
#endif
