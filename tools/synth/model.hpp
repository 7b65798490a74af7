#pragma once

#include <array>
#include <set>
#include <string_view>

#include "tools/synth/units.hpp"

// The network being trained: a transformer, cut down to the kernels that take its time.
namespace tracemill::synth {

struct Kernel {
  std::string_view type;
  std::string_view scope;
  std::string_view core;
  Nanoseconds duration;
  std::string_view input_shapes;
  std::string_view output_shape;

  bool uses_cube() const { return core == "AI_CORE" || core == "MIX_AIC"; }
};

struct Collective {
  std::string_view name;       // In HCCL's operator names.
  std::string_view primitive;  // In MindSpore's.
  int passes;                  // How often the data goes round the group; 0 from point to point.

  bool point_to_point() const { return passes == 0; }
};

inline constexpr Collective all_reduce{"allReduce", "AllReduce", 2};
inline constexpr Collective reduce_scatter{"reduceScatter", "ReduceScatter", 1};
inline constexpr Collective all_gather{"allGather", "AllGather", 1};
inline constexpr Collective send{"send", "Send", 0};
inline constexpr Collective receive{"receive", "Receive", 0};

// Attention and the feed-forward network. Tensor-parallel ranks combine their results after each.
using HalfLayer = std::array<Kernel, 3>;
using Layer = std::array<HalfLayer, 2>;

extern const Layer forward_layer;
extern const Layer backward_layer;
extern const Kernel embedding;
extern const Kernel loss;
extern const Kernel overflow_check;
extern const Kernel optimizer;
// The extra work of an overloaded stage, which sets its duration.
extern const Kernel adapter;

std::set<std::string_view> kernel_types();

}  // namespace tracemill::synth
