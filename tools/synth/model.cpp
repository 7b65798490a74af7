#include "tools/synth/model.hpp"

namespace tracemill::synth {
namespace {

constexpr std::string_view cube = "AI_CORE";
constexpr std::string_view vector = "AI_VECTOR_CORE";
constexpr std::string_view mixed = "MIX_AIC";
constexpr std::string_view hidden = "8192,4096";
constexpr std::string_view heads = "4,32,2048,128";

}  // namespace

// clang-format off
const Layer forward_layer = {{
  {{{"RmsNorm", "attention_norm-RMSNorm", vector, 40'000, "4,2048,4096;4096", hidden},
    {"MatMulV2", "attention-Attention/qkv-Linear", cube, 420'000, "8192,4096;12288,4096", "8192,12288"},
    {"FlashAttentionScore", "attention-Attention/core-Flash", mixed, 680'000, "4,32,2048,128;4,32,2048,128;;", heads}}},
  {{{"MatMulV2", "feed_forward-FeedForward/w1-Linear", cube, 700'000, "8192,4096;22016,4096", "8192,22016"},
    {"SwiGlu", "feed_forward-FeedForward", vector, 90'000, "8192,22016", "8192,11008"},
    {"Add", "residual-Residual", vector, 30'000, "8192,4096;8192,4096", hidden}}},
}};

const Layer backward_layer = {{
  {{{"Add", "residual-Residual", vector, 30'000, "8192,4096;8192,4096", hidden},
    {"SwiGluGrad", "feed_forward-FeedForward", vector, 170'000, "8192,11008;8192,22016", "8192,22016"},
    {"MatMulV2", "feed_forward-FeedForward/w1-Linear", cube, 1'420'000, "8192,22016;22016,4096", hidden}}},
  {{{"FlashAttentionScoreGrad", "attention-Attention/core-Flash", mixed, 1'400'000, "4,32,2048,128;4,32,2048,128;;", heads},
    {"MatMulV2", "attention-Attention/qkv-Linear", cube, 850'000, "8192,12288;12288,4096", hidden},
    {"RmsNormGrad", "attention_norm-RMSNorm", vector, 90'000, "4,2048,4096;4,2048,4096;4096", hidden}}},
}};

const Kernel embedding = {"GatherV2", "embed-Lookup", vector, 20'000, "32000,4096;4,2048;1", hidden};
const Kernel loss = {"SoftmaxCrossEntropyWithLogits", "loss-CrossEntropy", vector, 24'000, "8192,32000;8192", "8192"};
const Kernel overflow_check = {"IsFinite", "clip-GlobalNorm", "AI_CPU", 45'000, "1", "1"};
const Kernel optimizer = {"ApplyAdamW", "optimizer-AdamW", vector, 110'000, "16000000;16000000;16000000", "16000000"};
const Kernel adapter = {"MatMulV2", "adapter-Linear", cube, 0, "8192,4096;32000,4096", "8192,32000"};
// clang-format on

std::set<std::string_view> kernel_types() {
  std::set<std::string_view> types = {embedding.type, loss.type, overflow_check.type,
                                      optimizer.type};
  for (const Layer& layer : {forward_layer, backward_layer}) {
    for (const HalfLayer& half : layer) {
      for (const Kernel& kernel : half) types.insert(kernel.type);
    }
  }
  return types;
}

}  // namespace tracemill::synth
