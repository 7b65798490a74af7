#include "tools/synth/program.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace tracemill::synth {
namespace {

constexpr std::int64_t activation_bytes = 8 * megabyte;
constexpr std::int64_t layer_gradient_bytes = 32 * megabyte;
constexpr std::int64_t norm_bytes = 4;
constexpr std::string_view network = "Default/network-WithLossCell/_backbone-Llama";

class ProgramBuilder {
 public:
  ProgramBuilder(const Options& options, const Layout& layout, int stage, double load)
      : options_(options), layout_(layout), stage_(stage), load_(load) {}

  // The one-forward-one-backward schedule. Where two stages swap tensors, the activations go first
  // on both sides, or their blocking sends would wait for each other.
  Program build() && {
    const int microbatches = options_.microbatches;
    const int warm_up = std::min(layout_.stages() - 1 - stage_, microbatches);
    exchange(receive, Role::previous_stage);
    for (int turn = 0; turn < microbatches + warm_up; ++turn) {
      if (turn < microbatches) {
        forward();
        exchange(send, Role::next_stage);
      }
      if (turn >= warm_up) {
        exchange(receive, Role::next_stage);
        backward(turn == microbatches + warm_up - 1);
      }
      if (turn + 1 < microbatches) exchange(receive, Role::previous_stage);
      if (turn >= warm_up) exchange(send, Role::previous_stage);
    }
    update();
    return std::move(program_);
  }

 private:
  void forward() {
    enter(Phase::forward);
    if (stage_ == 0) compute(embedding, network);
    for (int layer = 0; layer < options_.layers; ++layer) run_layer(forward_layer, layer);
    if (stage_ == layout_.stages() - 1) compute(loss, network);
  }

  void backward(bool last_microbatch) {
    enter(Phase::backward);
    for (int layer = options_.layers - 1; layer >= 0; --layer) {
      run_layer(backward_layer, layer);
      if (last_microbatch && layout_.data_parallel() > 1) {
        communicate(reduce_scatter, Role::data, layer_gradient_bytes).overlapped = true;
      }
    }
  }

  void update() {
    enter(Phase::update);
    if (layout_.ranks() > 1) communicate(all_reduce, Role::world, norm_bytes);
    compute(overflow_check, network);
    for (int layer = 0; layer < options_.layers; ++layer) compute(optimizer, network);
    if (layout_.data_parallel() > 1) {
      communicate(all_gather, Role::data, layer_gradient_bytes * options_.layers);
    }
  }

  void run_layer(const Layer& kernels, int layer) {
    const std::string scope =
        fmt::format("{}{}/{}-Block", phase_ == Phase::backward ? "Gradients/" : "", network,
                    stage_ * options_.layers + layer);
    Nanoseconds total = 0;
    for (const HalfLayer& half : kernels) {
      for (const Kernel& kernel : half) total += compute(kernel, scope).duration;
      if (options_.tensor_parallel > 1) communicate(all_reduce, Role::tensor, activation_bytes);
    }
    // Built either way, so that later operations keep their keys and names.
    Operation& extra = compute(adapter, scope);
    extra.duration = scaled(total, load_ - 1);
    if (extra.duration <= 0) program_.pop_back();
  }

  void exchange(const Collective& direction, Role role) {
    const int end_of_pipeline = role == Role::previous_stage ? 0 : layout_.stages() - 1;
    if (stage_ != end_of_pipeline) communicate(direction, role, activation_bytes);
  }

  // Microbatches run one graph, so each phase numbers its kernels afresh.
  void enter(Phase phase) {
    phase_ = phase;
    next_number_ = 0;
  }

  Operation& compute(const Kernel& kernel, std::string_view scope) {
    Operation operation{.key = next_key_++, .phase = phase_, .kernel = &kernel};
    operation.duration = kernel.duration;
    if (options_.eager) {
      operation.host_name = kernel.type;
      operation.device_name = fmt::format("aclnn{0}_{0}", kernel.type);
    } else {
      operation.host_name =
          fmt::format("{}/{}/{}-op{}", scope, kernel.scope, kernel.type, next_number_++);
      operation.device_name = operation.host_name;
    }
    return program_.emplace_back(std::move(operation));
  }

  Operation& communicate(const Collective& collective, Role role, std::int64_t bytes) {
    const std::int64_t key = next_key_++;
    return program_.emplace_back(Operation{
        .key = key,
        .phase = phase_,
        .host_name = options_.eager ? std::string(collective.primitive)
                                    : fmt::format("{}/{}-op{}", network, collective.primitive, key),
        .collective = &collective,
        .role = role,
        .bytes = bytes});
  }

  const Options& options_;
  const Layout& layout_;
  int stage_;
  double load_;
  Program program_;
  Phase phase_ = Phase::forward;
  std::int64_t next_key_ = 0;
  int next_number_ = 0;
};

}  // namespace

Program build_program(const Options& options, const Layout& layout, int stage, double load) {
  return ProgramBuilder(options, layout, stage, load).build();
}

}  // namespace tracemill::synth
