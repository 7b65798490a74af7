#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tools/synth/layout.hpp"

// The network being trained: a transformer, cut down to the kernels that take its time.
namespace tracemill::synth {

constexpr int usual_length = 2048;

inline constexpr std::string_view cube_core = "AI_CORE";
inline constexpr std::string_view vector_core = "AI_VECTOR_CORE";
inline constexpr std::string_view mixed_cube_core = "MIX_AIC";
inline constexpr std::string_view mixed_vector_core = "MIX_AIV";
inline constexpr std::string_view ai_cpu = "AI_CPU";

// What a kernel's work is in proportion to.
enum class Growth { tokens, length_squared, routed_tokens, nothing };

struct Kernel {
  std::string_view type;
  std::string_view scope;
  std::string_view core;
  Nanoseconds duration;  // For sequences of the usual length.
  // In shapes, {0} stands for the tokens, {1} for a sequence's length, {2} for the sequences
  // and {3} for the tokens' blocks of 16.
  std::string input_shapes;
  std::string output_shape;
  Growth growth = Growth::tokens;
  // Known only with a chip.
  double flops = 0;
  double bytes = 0;
  std::string_view output_type = "DT_BF16";
  std::string_view output_format = "FORMAT_ND";

  bool uses_cube() const { return core == cube_core || core == mixed_cube_core; }
};

std::string fill_shapes(const std::string& shapes, std::int64_t tokens, int sequences);

struct Collective {
  std::string_view name;       // In HCCL's operator names; empty if HCCL records nothing.
  std::string_view primitive;  // In MindSpore's.
  int passes;                  // How often the data goes round the group; 0 from point to point.

  bool point_to_point() const { return passes == 0; }
};

inline constexpr Collective all_reduce{"allReduce", "AllReduce", 2};
inline constexpr Collective reduce_scatter{"reduceScatter", "ReduceScatter", 1};
inline constexpr Collective all_gather{"allGather", "AllGather", 1};
inline constexpr Collective all_to_all{"alltoallv", "AlltoAllV", 1};
inline constexpr Collective send{"send", "Send", 0};
inline constexpr Collective receive{"receive", "Receive", 0};
inline constexpr Collective send_and_receive{"batchSendRecv", "BatchISendIRecv", 0};
// Vector cores write straight into their peers' memory.
inline constexpr Collective direct_exchange{"", "", 1};

// A kernel, a collective, or a fused kernel that is both.
struct Task {
  std::optional<Kernel> kernel;
  const Collective* collective = nullptr;
  Role role = Role::world;
  std::int64_t bytes = 0;
  bool planted = false;
};

using Tasks = std::vector<Task>;

struct Model {
  Tasks embedding;
  Tasks forward_layer;
  Tasks backward_layer;
  Tasks loss;
  Tasks overflow_check;
  Tasks layer_update;
  Kernel adapter{};  // The extra work of an overloaded stage, which sets its duration.
  std::int64_t activation_bytes = 0;
  std::int64_t layer_gradient_bytes = 0;

  std::set<std::string_view> kernel_types() const;
};

Model build_model(const Options& options);

}  // namespace tracemill::synth
