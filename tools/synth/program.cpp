#include "tools/synth/program.hpp"

#include <cstdlib>

#include <fmt/core.h>

namespace tracemill::synth {
namespace {

constexpr std::int64_t norm_bytes = 4;
constexpr std::int64_t small_tensor_bytes = 8 * kibibyte;
constexpr std::string_view network = "Default/network-WithLossCell/_backbone-Llama";

class ProgramBuilder {
 public:
  ProgramBuilder(const Options& options, const Model& model, int stage, double load)
      : options_(options), model_(model), stage_(stage), load_(load) {}

  Program build(const Schedule& schedule) && {
    for (const Move& move : schedule) {
      if (!move.is_pass()) {
        exchange(move);
        continue;
      }
      microbatch_ = move.microbatch;
      move.action == Action::forward ? forward(move.chunk) : backward(move.chunk);
    }
    if (!options_.inference) update();
    return std::move(program_);
  }

 private:
  int chunk_layers() const { return options_.layers / options_.chunks; }
  int first_layer(int chunk) const {
    return (chunk * options_.pipeline_stages + stage_) * chunk_layers();
  }
  bool has_replicas() const { return options_.replicas() > 1; }

  void forward(int chunk) {
    enter(Phase::forward);
    const int first = first_layer(chunk);
    const int end = first + chunk_layers();
    if (first == 0) run(model_.embedding, network);
    for (int layer = first; layer < end; ++layer) run_layer(model_.forward_layer, layer);
    if (end == options_.layers * options_.pipeline_stages) run(model_.loss, network);
  }

  void backward(int chunk) {
    enter(Phase::backward);
    const int first = first_layer(chunk);
    for (int layer = first + chunk_layers() - 1; layer >= first; --layer) {
      run_layer(model_.backward_layer, layer);
      if (has_replicas()) reduce_gradients();
    }
  }

  void reduce_gradients() {
    const Plant* exposed = options_.planted(PlantKind::exposed_communication);
    if (exposed == nullptr && microbatch_ < options_.microbatches - 1) return;
    const Collective& collective = options_.all_reduce_gradients ? all_reduce : reduce_scatter;
    communicate(collective, Role::data, model_.layer_gradient_bytes).overlapped =
        exposed == nullptr || exposed->remedied;
  }

  void reduce_small_tensors(const Plant& plant) {
    const int messages = plant.remedied ? 1 : plant.count;
    planting_ = true;
    for (int message = 0; message < messages; ++message) {
      communicate(all_reduce, Role::data, small_tensor_bytes * plant.count / messages);
    }
    planting_ = false;
  }

  void update() {
    enter(Phase::update);
    if (const Plant* plant = options_.planted(PlantKind::small_messages))
      reduce_small_tensors(*plant);
    if (options_.ranks > 1) communicate(all_reduce, Role::world, norm_bytes);
    run(model_.overflow_check, network);
    for (int layer = 0; layer < options_.layers; ++layer) run(model_.layer_update, network);
    if (has_replicas() && !options_.all_reduce_gradients) {
      communicate(all_gather, Role::data, model_.layer_gradient_bytes * options_.layers);
    }
  }

  void run_layer(const Tasks& tasks, int layer) {
    const std::string scope =
        fmt::format("{}{}/{}-Block", phase_ == Phase::backward ? "Gradients/" : "", network, layer);
    layer_ = layer;
    const Nanoseconds total = run(tasks, scope);
    layer_ = no_layer;
    // Built either way, so that later operations keep their keys and names.
    Operation& extra = compute(model_.adapter, scope);
    extra.duration = scaled(total, load_ - 1);
    if (extra.duration <= 0) program_.pop_back();
  }

  // Returns how long their kernels take.
  Nanoseconds run(const Tasks& tasks, std::string_view scope) {
    Nanoseconds total = 0;
    for (const Task& task : tasks) {
      if (!task.kernel) {
        communicate(*task.collective, task.role, task.bytes);
        continue;
      }
      planting_ = task.planted;
      Operation& operation = compute(*task.kernel, scope);
      planting_ = false;
      total += operation.duration;
      if (task.collective != nullptr) join(operation, *task.collective, task.role, task.bytes);
    }
    return total;
  }

  void exchange(const Move& move) {
    const bool batched = options_.sends == Sends::batched;
    if (batched && !program_.empty() && program_.back().collective == &send_and_receive) {
      program_.back().meetings.push_back(move.partner);
      return;
    }
    const Collective& single = move.action == Action::send ? send : receive;
    Operation& operation =
        communicate(batched ? send_and_receive : single, move.partner, model_.activation_bytes);
    if (options_.sends != Sends::pairs) operation.role = Role::pipeline;
  }

  // What is planted counts down, so that the rest has the same noise with and without it.
  std::int64_t take_key() { return planting_ ? --planted_key_ : next_key_++; }

  // Microbatches run one graph, so each phase numbers its kernels afresh.
  void enter(Phase phase) {
    phase_ = phase;
    next_number_ = 0;
  }

  Operation& compute(const Kernel& kernel, std::string_view scope) {
    Operation operation{.key = take_key(),
                        .phase = phase_,
                        .microbatch = microbatch_,
                        .layer = layer_,
                        .kernel = &kernel};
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
    Operation operation{.key = take_key(), .phase = phase_};
    operation.host_name = options_.eager ? std::string(collective.primitive)
                                         : fmt::format("{}/{}-op{}", network, collective.primitive,
                                                       std::abs(operation.key));
    join(operation, collective, role, bytes);
    return program_.emplace_back(std::move(operation));
  }

  static void join(Operation& operation, const Collective& collective, Role role,
                   std::int64_t bytes) {
    operation.collective = &collective;
    operation.role = role;
    operation.meetings = {role};
    operation.bytes = bytes;
  }

  const Options& options_;
  const Model& model_;
  int stage_;
  double load_;
  Program program_;
  Phase phase_ = Phase::forward;
  int microbatch_ = 0;
  int layer_ = no_layer;
  bool planting_ = false;
  std::int64_t planted_key_ = 0;
  std::int64_t next_key_ = 0;
  int next_number_ = 0;
};

}  // namespace

Program build_program(const Options& options, const Model& model, const Schedule& schedule,
                      int stage, double load) {
  return ProgramBuilder(options, model, stage, load).build(schedule);
}

}  // namespace tracemill::synth
