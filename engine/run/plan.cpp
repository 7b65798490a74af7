#include "engine/run/plan.hpp"

namespace tracemill::engine {

Plan::Plan(const Pipeline& pipeline, JobState& job) : job_(&job) {
  for (const PipelineStage& stage : pipeline.stages) {
    if (!stage.used) continue;
    std::vector<Wire> wires;
    for (const Wire& wire : stage.wires) {
      const PipelineStage& producer = pipeline.stages[wire.producer];
      const bool direct = producer.phase == stage.phase ||
                          (!is_job_phase(producer.phase) && !is_job_phase(stage.phase));
      wires.emplace_back(wire).producer =
          direct ? index_.at(producer.name) : bridge(producer, stage.phase);
    }
    add({.name = stage.name,
         .type = stage.type,
         .options = stage.options,
         .wires = std::move(wires),
         .input_columns = stage.input_columns,
         .phase = stage.phase,
         .is_root = stage.section == "sinks" || stage.type->output == StageType::Output::none});
  }
}

std::size_t Plan::add(Node node) {
  const std::size_t index = nodes_.size();
  node.meter = &meters_[node.name];
  node.job = &job_views_.emplace_back(*job_, index);
  index_[node.name] = index;
  nodes_.push_back(std::move(node));
  return index;
}

// A producer has one sending end, and each consumer a receiving end of its own.
std::size_t Plan::bridge(const PipelineStage& producer, Phase consumer_phase) {
  const bool from_job = is_job_phase(producer.phase);
  HeldRows& held = held_[producer.name];

  const std::string sender = producer.name + " (sending)";
  if (!index_.contains(sender)) {
    add({.name = sender,
         .type =
             &bridge_types_.emplace_back(from_job ? hold_type(held) : store_type(producer.name)),
         .wires = {{0, index_.at(producer.name)}},
         .phase = producer.phase,
         .is_root = true});
  }
  Node receiver{
      .name = producer.name + " (receiving)",
      .type = &bridge_types_.emplace_back(
          from_job ? recall_type(held) : replay_type(producer.name, producer.output_type, *job_)),
      .phase = consumer_phase,
      .on_demand = true};
  if (from_job)
    receiver.selects = [&held](const Capture& capture) { return held.has_any_for(capture); };
  return add(std::move(receiver));
}

bool Plan::has_phase(Phase phase) const {
  return std::ranges::count(nodes_, phase, &Node::phase) > 0;
}

Phase Plan::last_phase() const {
  return std::ranges::max(nodes_, {}, &Node::phase).phase;
}

}  // namespace tracemill::engine
