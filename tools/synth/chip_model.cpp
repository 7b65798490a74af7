#include "tools/synth/chip_model.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

namespace tracemill::synth {
namespace {

constexpr std::int64_t width = 4096;
constexpr std::int64_t head_size = 128;
constexpr std::int64_t inner_width = 11008;
constexpr std::int64_t vocabulary = 32000;
constexpr std::int64_t unaligned_width = 4099;
constexpr std::int64_t element_bytes = 2;

// Shares of the chip's limits.
constexpr double product_rate = 0.85;
constexpr double attention_rate = 0.6;
constexpr double conversion_rate = 0.4;
constexpr Nanoseconds shortest_kernel = 3 * microsecond;

// In all the tensors of a list such as `4,8;2`.
double count_elements(std::string_view shapes) {
  double total = 0;
  double tensor = 1;
  double dimension = 0;
  for (const char letter : shapes) {
    if (letter != ',' && letter != ';') {
      dimension = 10 * dimension + (letter - '0');
      continue;
    }
    tensor *= std::exchange(dimension, 0);
    if (letter == ';') total += std::exchange(tensor, 1);
  }
  return total + tensor * dimension;
}

std::string rows_of(std::int64_t columns) {
  return fmt::format("{{0}},{}", columns);
}

// A linear layer's weights, on one rank.
struct Linear {
  std::string_view scope;
  std::int64_t inputs;
  std::int64_t outputs;
};

class ChipModelBuilder {
 public:
  ChipModelBuilder(const Options& options, bool decode)
      : options_(options),
        chip_(*options.chip),
        decode_(decode),
        tokens_(std::int64_t{options.batch} * (decode ? 1 : usual_length)),
        qkv_{"attention-Attention/qkv-Linear", width, share(3 * width)},
        out_{"attention-Attention/out-Linear", share(width), width},
        up_{"feed_forward-FeedForward/w1-Linear", width, share(2 * inner_width)},
        down_{"feed_forward-FeedForward/w2-Linear", share(inner_width), width} {}

  Model build() const {
    std::int64_t weights = 0;
    for (const Linear& each : {qkv_, out_, up_, down_}) weights += each.inputs * each.outputs;
    const std::int64_t own = weights / (options_.all_reduce_gradients ? 1 : options_.replicas());
    // It reads only the rows that it looks up.
    Kernel lookup = vector_kernel("GatherV2", "embed-Lookup", rows_of(width), rows_of(width));
    lookup.input_shapes = fmt::format("{},{};{};1", vocabulary, width, fixed("{2},{1}"));
    Kernel update = vector_kernel("ApplyAdamW", "optimizer-AdamW",
                                  fmt::format("{0};{0};{0};{0}", own), fmt::format("{}", own));
    update.growth = Growth::nothing;
    return {.embedding = {{lookup}},
            .forward_layer = forward_layer(),
            .backward_layer = options_.inference ? Tasks{} : backward_layer(),
            .loss = options_.inference ? sampling() : loss(),
            .layer_update = options_.inference ? Tasks{} : Tasks{{update}},
            .activation_bytes = activation_bytes(),
            .layer_gradient_bytes = weights * element_bytes};
  }

 private:
  std::int64_t share(std::int64_t whole) const { return whole / options_.tensor_parallel; }
  std::int64_t activation_bytes() const { return tokens_ * width * element_bytes; }
  std::string filled(const std::string& shapes) const {
    return fill_shapes(shapes, tokens_, options_.batch);
  }
  // Decoding is the same whatever the lengths of the prompts.
  std::string fixed(const std::string& shapes) const { return decode_ ? filled(shapes) : shapes; }

  // It takes as long as the slower of its arithmetic, at `rate` of the peak, and its traffic.
  Kernel timed(Kernel kernel, double rate = 1) const {
    kernel.bytes = element_bytes * (count_elements(filled(kernel.input_shapes)) +
                                    count_elements(filled(kernel.output_shape)));
    const double time = std::max(kernel.flops / (rate * chip_.flop_per_nanosecond()),
                                 kernel.bytes / chip_.bytes_per_nanosecond);
    kernel.duration = std::max(static_cast<Nanoseconds>(time), shortest_kernel);
    kernel.input_shapes = fixed(kernel.input_shapes);
    kernel.output_shape = fixed(kernel.output_shape);
    if (decode_) kernel.growth = Growth::nothing;
    return kernel;
  }

  Kernel vector_kernel(std::string_view type, std::string_view scope, std::string inputs,
                       std::string output) const {
    return timed({type, scope, vector_core, 0, std::move(inputs), std::move(output)});
  }

  Kernel product(const Linear& linear, const std::string& left, const std::string& right,
                 std::string output, double rate = 1) const {
    const auto flops = static_cast<double>(2 * tokens_ * linear.inputs * linear.outputs);
    return timed({"MatMulV2", linear.scope, cube_core, 0, left + ";" + right, std::move(output),
                  Growth::tokens, flops},
                 rate * product_rate);
  }

  static std::string weights_of(const Linear& linear) {
    return fmt::format("{},{}", linear.outputs, linear.inputs);
  }

  Kernel apply(const Linear& linear, double rate = 1) const {
    return product(linear, rows_of(linear.inputs), weights_of(linear), rows_of(linear.outputs),
                   rate);
  }

  void add_gradients(Tasks& tasks, const Linear& linear) const {
    const std::string above = rows_of(linear.outputs);
    tasks.push_back({product(linear, above, weights_of(linear), rows_of(linear.inputs))});
    tasks.push_back({product(linear, above, rows_of(linear.inputs), weights_of(linear))});
  }

  // Without a mask. `products` is 2 forward and 5 backward.
  Kernel attention(std::string_view type, int products) const {
    const std::int64_t heads = share(width) / head_size;
    const std::string query = fmt::format("{{2}},{},{{1}},{}", heads, head_size);
    const std::string cache =
        decode_ ? fmt::format("{{2}},{},{},{}", heads, usual_length, head_size) : query;
    const auto flops = static_cast<double>(tokens_ * usual_length * share(width) * 2 * products);
    return timed({type, "attention-Attention/core-Flash", mixed_cube_core, 0,
                  fmt::format("{0};{1};{1}", query, cache), query, Growth::length_squared, flops},
                 attention_rate);
  }

  Kernel norm(std::string_view type) const {
    return vector_kernel(type, "norm-RMSNorm", fmt::format("{0};{0};{1}", rows_of(width), width),
                         rows_of(width));
  }

  void combine_shares(Tasks& tasks) const {
    if (options_.tensor_parallel == 1) return;
    tasks.push_back({std::nullopt, &all_reduce, Role::tensor, activation_bytes()});
  }

  Tasks forward_layer() const {
    const char* inferring = decode_ ? "IncreFlashAttention" : "PromptFlashAttention";
    Tasks tasks = {{norm("AddRmsNorm")}, {apply(qkv_)}};
    add_planted(tasks, PlantKind::memory_bound);
    tasks.push_back({attention(options_.inference ? inferring : "FlashAttentionScore", 2)});
    add_planted(tasks, PlantKind::conversion);
    add_planted(tasks, PlantKind::aicpu);
    tasks.push_back({apply(out_)});
    combine_shares(tasks);
    add_planted(tasks, PlantKind::slow_matrix);
    tasks.push_back({norm("AddRmsNorm")});
    tasks.push_back({apply(up_)});
    tasks.push_back({vector_kernel("SwiGlu", "feed_forward-FeedForward", rows_of(up_.outputs),
                                   rows_of(down_.inputs))});
    tasks.push_back({apply(down_)});
    combine_shares(tasks);
    return tasks;
  }

  Tasks backward_layer() const {
    Tasks tasks;
    add_gradients(tasks, down_);
    tasks.push_back(
        {vector_kernel("SwiGluGrad", "feed_forward-FeedForward",
                       rows_of(down_.inputs) + ";" + rows_of(up_.outputs), rows_of(up_.outputs))});
    add_gradients(tasks, up_);
    combine_shares(tasks);
    tasks.push_back({norm("RmsNormGrad")});
    add_gradients(tasks, out_);
    tasks.push_back({attention("FlashAttentionScoreGrad", 5)});
    add_gradients(tasks, qkv_);
    combine_shares(tasks);
    tasks.push_back({norm("RmsNormGrad")});
    return tasks;
  }

  // There is no product with the vocabulary, which would unbalance a pipeline's stages.
  Tasks loss() const {
    return {{vector_kernel("SoftmaxCrossEntropyWithLogits", "loss-CrossEntropy",
                           rows_of(width) + ";{0}", "{0}")}};
  }

  // Only each sequence's last token is looked at.
  Tasks sampling() const {
    const std::string logits = fmt::format("{},{}", options_.batch, vocabulary);
    const Kernel head = timed({"MatMulV2", "lm_head-Linear", cube_core, 0,
                               fmt::format("{0},{1};{2},{1}", options_.batch, width, vocabulary),
                               logits, Growth::nothing, 2.0 * options_.batch * width * vocabulary},
                              product_rate);
    Kernel choice = vector_kernel("ArgMaxV2", "sampler", logits, std::to_string(options_.batch));
    choice.growth = Growth::nothing;
    return {{head}, {choice}};
  }

  void add_planted(Tasks& tasks, PlantKind kind) const {
    const Plant* plant = options_.planted(kind);
    if (plant == nullptr) return;
    const auto add = [&](Kernel kernel) {
      tasks.push_back({.kernel = std::move(kernel), .planted = true});
    };
    if (kind == PlantKind::slow_matrix) {
      add(apply({"adapter-Linear", unaligned_width, unaligned_width},
                plant->remedied ? 1 : plant->rate));
    } else if (kind == PlantKind::aicpu) {
      add(index_put(*plant));
    } else if (kind == PlantKind::memory_bound) {
      for (int index = 0; index < (plant->remedied ? 1 : plant->count); ++index) {
        add(elementwise(index));
      }
    } else if (!plant->remedied) {
      for (int index = 0; index < plant->count; ++index) add(conversion(index));
    }
  }

  Kernel index_put(const Plant& plant) const {
    Kernel kernel = vector_kernel("IndexPut", "attention-Attention", rows_of(out_.inputs) + ";{0}",
                                  rows_of(out_.inputs));
    if (!plant.remedied) {
      kernel.core = ai_cpu;
      kernel.duration = std::max(kernel.duration, plant.time);
    }
    return kernel;
  }

  Kernel elementwise(std::size_t index) const {
    constexpr std::array<std::string_view, 5> types = {"Muls", "Exp", "Adds", "Reciprocal", "Neg"};
    return vector_kernel(types.at(index % types.size()), "attention-Attention",
                         rows_of(qkv_.outputs), rows_of(qkv_.outputs));
  }

  Kernel conversion(std::size_t index) const {
    const std::string rows = rows_of(out_.inputs);
    const std::array<Kernel, 3> kinds = {
        vector_kernel("Transpose", "attention-Attention", rows + ";2",
                      fmt::format("{},{{0}}", out_.inputs)),
        vector_kernel("Cast", "attention-Attention", rows, rows),
        vector_kernel("TransData", "attention-Attention", rows,
                      fmt::format("{},{{3}},16,16", out_.inputs / 16))};
    Kernel kernel = kinds.at(index % kinds.size());
    if (kernel.type == "Cast") kernel.output_type = "FLOAT16";
    if (kernel.type == "TransData") kernel.output_format = "FRACTAL_NZ";
    kernel.duration = scaled(kernel.duration, 1 / conversion_rate);
    return kernel;
  }

  const Options& options_;
  const Chip& chip_;
  bool decode_;
  std::int64_t tokens_;
  Linear qkv_;
  Linear out_;
  Linear up_;
  Linear down_;
};

}  // namespace

Model build_chip_model(const Options& options) {
  return ChipModelBuilder(options, false).build();
}

Model build_decode_model(const Options& options) {
  return ChipModelBuilder(options, true).build();
}

}  // namespace tracemill::synth
