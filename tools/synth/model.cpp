#include "tools/synth/model.hpp"

#include <fmt/format.h>

#include "tools/synth/chip_model.hpp"

namespace tracemill::synth {
namespace {

// The durations and sizes below are for this many sequences.
constexpr int usual_batch = 4;
constexpr std::int64_t usual_activation_bytes = 8 * megabyte;

constexpr const char* hidden = "{0},4096";
constexpr const char* heads = "{2},32,{1},128";
constexpr const char* attention_inputs = "{2},32,{1},128;{2},32,{1},128;;";

using Kernels = std::vector<Kernel>;

// clang-format off
Kernels attention(bool forward) {
  if (forward) return {
    {"RmsNorm", "attention_norm-RMSNorm", vector_core, 40'000, "{2},{1},4096;4096", hidden},
    {"MatMulV2", "attention-Attention/qkv-Linear", cube_core, 420'000, "{0},4096;12288,4096", "{0},12288"},
    {"FlashAttentionScore", "attention-Attention/core-Flash", mixed_cube_core, 680'000, attention_inputs, heads, Growth::length_squared}};
  return {
    {"FlashAttentionScoreGrad", "attention-Attention/core-Flash", mixed_cube_core, 1'400'000, attention_inputs, heads, Growth::length_squared},
    {"MatMulV2", "attention-Attention/qkv-Linear", cube_core, 850'000, "{0},12288;12288,4096", hidden},
    {"RmsNormGrad", "attention_norm-RMSNorm", vector_core, 90'000, "{2},{1},4096;{2},{1},4096;4096", hidden}};
}

Kernels feed_forward(bool forward) {
  if (forward) return {
    {"MatMulV2", "feed_forward-FeedForward/w1-Linear", cube_core, 700'000, "{0},4096;22016,4096", "{0},22016"},
    {"SwiGlu", "feed_forward-FeedForward", vector_core, 90'000, "{0},22016", "{0},11008"},
    {"Add", "residual-Residual", vector_core, 30'000, "{0},4096;{0},4096", hidden}};
  return {
    {"Add", "residual-Residual", vector_core, 30'000, "{0},4096;{0},4096", hidden},
    {"SwiGluGrad", "feed_forward-FeedForward", vector_core, 170'000, "{0},11008;{0},22016", "{0},22016"},
    {"MatMulV2", "feed_forward-FeedForward/w1-Linear", cube_core, 1'420'000, "{0},22016;22016,4096", hidden}};
}

Kernels experts(bool forward) {
  if (forward) return {
    {"GroupedMatmul", "feed_forward-MoE/experts-Experts", mixed_cube_core, 700'000, "{0},4096;4,4096,22016;4", "{0},22016", Growth::routed_tokens},
    {"SwiGlu", "feed_forward-MoE/experts-Experts", vector_core, 90'000, "{0},22016", "{0},11008", Growth::routed_tokens}};
  return {
    {"SwiGluGrad", "feed_forward-MoE/experts-Experts", vector_core, 170'000, "{0},11008;{0},22016", "{0},22016", Growth::routed_tokens},
    {"GroupedMatmul", "feed_forward-MoE/experts-Experts", mixed_cube_core, 1'420'000, "{0},22016;4,22016,4096;4", hidden, Growth::routed_tokens}};
}

Kernel router() { return {"MoeGatingTopK", "feed_forward-MoE/router-Router", vector_core, 25'000, "{0},64", "{0},1"}; }
Kernel token_mover(std::string_view type) { return {type, "feed_forward-MoE", mixed_vector_core, 30'000, "{0},4096;{0},1", hidden}; }
Kernel projection(std::string_view type) { return {type, "projection-Linear", mixed_cube_core, 140'000, "{0},4096;4096,4096", hidden}; }

Model ends_of_network() {
  return {
    .embedding = {{Kernel{"GatherV2", "embed-Lookup", vector_core, 20'000, "32000,4096;{2},{1};1", hidden}}},
    .loss = {{Kernel{"SoftmaxCrossEntropyWithLogits", "loss-CrossEntropy", vector_core, 24'000, "{0},32000;{0}", "{0}"}}},
    .overflow_check = {{Kernel{"IsFinite", "clip-GlobalNorm", ai_cpu, 45'000, "1", "1", Growth::nothing}}},
    .layer_update = {{Kernel{"ApplyAdamW", "optimizer-AdamW", vector_core, 110'000, "16000000;16000000;16000000", "16000000", Growth::nothing}}},
    .adapter = {"MatMulV2", "adapter-Linear", cube_core, 0, "{0},4096;32000,4096", "{0},32000"},
    .layer_gradient_bytes = 32 * megabyte};
}
// clang-format on

// Attention and the feed-forward network. Tensor-parallel ranks combine their results after each.
class LayerBuilder {
 public:
  LayerBuilder(const Options& options, std::int64_t activation_bytes, bool forward)
      : options_(options), bytes_(activation_bytes), forward_(forward) {}

  Tasks build() && {
    if (forward_) add_dense(attention(forward_));
    options_.expert_parallel > 1 ? add_experts() : add_dense(feed_forward(forward_));
    if (!forward_) add_dense(attention(forward_));
    return std::move(tasks_);
  }

 private:
  void add_dense(const Kernels& kernels) {
    for (Kernel kernel : kernels) {
      if (options_.tensor_fusion == TensorFusion::sequence && kernel.core == cube_core) {
        kernel.type = "AllGatherMatmul";
        kernel.core = mixed_cube_core;
        tasks_.push_back({kernel, &all_gather, Role::tensor, bytes_});
      } else {
        tasks_.push_back({kernel});
      }
    }
    combine_shares();
  }

  void add_experts() {
    tasks_.push_back({router()});
    move_tokens("MoeDistributeDispatchV2");
    for (Kernel& kernel : experts(forward_)) {
      if (options_.fused_dispatch) pad(kernel);
      tasks_.push_back({kernel});
    }
    move_tokens("MoeDistributeCombineV2");
    combine_shares();
  }

  // The fused dispatch fills a buffer with room for every token of the group, so the shapes after
  // it do not show how many came.
  void pad(Kernel& kernel) const {
    const auto room = std::int64_t{options_.batch} * usual_length * options_.expert_parallel;
    for (std::string* shapes : {&kernel.input_shapes, &kernel.output_shape}) {
      *shapes = fmt::format(fmt::runtime(*shapes), room);
    }
  }

  void move_tokens(std::string_view fused_type) {
    if (options_.fused_dispatch) {
      tasks_.push_back({token_mover(fused_type), &direct_exchange, Role::expert, bytes_});
    } else {
      tasks_.push_back({std::nullopt, &all_to_all, Role::expert, bytes_});
    }
  }

  void combine_shares() {
    if (options_.tensor_parallel == 1) return;
    Task task{std::nullopt, &all_reduce, Role::tensor, bytes_};
    if (options_.tensor_fusion == TensorFusion::all_reduce) {
      task.kernel = projection("MatmulAllReduce");
    } else if (options_.tensor_fusion == TensorFusion::sequence) {
      task.kernel = projection("MatmulReduceScatter");
      task.collective = &reduce_scatter;
    }
    tasks_.push_back(std::move(task));
  }

  const Options& options_;
  std::int64_t bytes_;
  bool forward_;
  Tasks tasks_;
};

}  // namespace

std::string fill_shapes(const std::string& shapes, std::int64_t tokens, int sequences) {
  return fmt::format(fmt::runtime(shapes), tokens, tokens / sequences, sequences,
                     (tokens + 15) / 16);
}

std::set<std::string_view> Model::kernel_types() const {
  std::set<std::string_view> types;
  for (const Tasks* tasks :
       {&embedding, &forward_layer, &backward_layer, &loss, &overflow_check, &layer_update}) {
    for (const Task& task : *tasks) {
      if (task.kernel) types.insert(task.kernel->type);
    }
  }
  return types;
}

Model build_model(const Options& options) {
  if (options.chip != nullptr) return build_chip_model(options);
  Model model = ends_of_network();
  model.activation_bytes = usual_activation_bytes * options.batch / usual_batch;
  model.forward_layer = LayerBuilder(options, model.activation_bytes, true).build();
  model.backward_layer = LayerBuilder(options, model.activation_bytes, false).build();
  for (Tasks* tasks :
       {&model.embedding, &model.forward_layer, &model.backward_layer, &model.loss}) {
    for (Task& task : *tasks) {
      if (task.kernel) task.kernel->duration = task.kernel->duration * options.batch / usual_batch;
    }
  }
  return model;
}

}  // namespace tracemill::synth
