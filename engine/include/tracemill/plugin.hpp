// Making a shared library a plugin. In one of its source files:
//
//   void register_stages(tracemill::Registry& registry) { registry.add<MyStage>(...); }
//
//   TRACEMILL_PLUGIN(register_stages)
#pragma once

#include <cstdint>

#include "tracemill/stage.hpp"

/// Raised by any change to the public headers that breaks plugins already built.
#define TRACEMILL_PLUGIN_ABI 1

// Compilers and their versions agree on layouts. Standard libraries and their modes do not.
#if defined(_LIBCPP_VERSION)
#define TRACEMILL_TOOLCHAIN "libc++"
#elif !defined(__GLIBCXX__)
#define TRACEMILL_TOOLCHAIN "an unknown standard library"
#elif !_GLIBCXX_USE_CXX11_ABI
#define TRACEMILL_TOOLCHAIN "libstdc++ with _GLIBCXX_USE_CXX11_ABI=0"
#elif defined(_GLIBCXX_DEBUG)
#define TRACEMILL_TOOLCHAIN "libstdc++ with _GLIBCXX_DEBUG"
#else
#define TRACEMILL_TOOLCHAIN "libstdc++"
#endif

extern "C" {

/// `abi` comes first in every version; the rest is read only if it matches.
struct TracemillPlugin {
  std::uint32_t abi;
  const char* toolchain;
  void (*register_stages)(tracemill::Registry&);
};

/// The one symbol that tracemill looks up. A plugin's own tests may call it too.
__attribute__((visibility("default"))) const TracemillPlugin* tracemill_plugin();
}

/// Defines the entry point. Use it once, outside any namespace.
#define TRACEMILL_PLUGIN(register_stages)                                              \
  extern "C" const TracemillPlugin* tracemill_plugin() {                               \
    static constexpr TracemillPlugin plugin{TRACEMILL_PLUGIN_ABI, TRACEMILL_TOOLCHAIN, \
                                            register_stages};                          \
    return &plugin;                                                                    \
  }
