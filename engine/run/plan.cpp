#include "engine/run/plan.hpp"

#include <algorithm>
#include <ranges>

#include "engine/data/record_types.hpp"
#include "tracemill/text.hpp"

namespace tracemill::engine {

namespace {

bool reads_spans(const Node& node, std::size_t port) {
  const StageType& type = *node.type;
  const bool ignores = port < 32 && (type.ports_ignoring_spans >> port & 1U) != 0;
  const bool may_pass_on =
      type.output == StageType::Output::like_input || type.output_type == type.inputs[port].type;
  return !ignores || (may_pass_on && node.spans_are_read);
}

}  // namespace

Plan::Plan(const Pipeline& pipeline, JobState& job) : job_(&job) {
  for (const PipelineStage& stage : pipeline.stages) {
    if (!stage.used) continue;
    add({.name = stage.name,
         .type = stage.type,
         .options = stage.options,
         .wires = wires_of(stage, pipeline),
         .input_columns = stage.input_columns,
         .phase = stage.phase,
         .is_root = stage.section == "sinks" || stage.type->output == StageType::Output::none});
  }
  for (const Node& node : std::views::reverse(nodes_)) {
    for (const Wire& wire : node.wires) {
      if (reads_spans(node, wire.port)) nodes_[wire.producer].spans_are_read = true;
    }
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

std::vector<Wire> Plan::wires_of(const PipelineStage& stage, const Pipeline& pipeline) {
  const auto is_stored = [&](const Wire& wire) {
    return is_job_phase(stage.phase) && !is_job_phase(pipeline.stages[wire.producer].phase);
  };
  std::vector<Wire> wires;
  for (const Wire& wire : stage.wires) {
    const PipelineStage& producer = pipeline.stages[wire.producer];
    if (producer.phase == stage.phase ||
        (!is_job_phase(producer.phase) && !is_job_phase(stage.phase))) {
      wires.push_back({wire.port, index_.at(producer.name), wire.producer_name});
      continue;
    }
    // One stream is in rank order as a whole, so its producers share a bridge.
    std::vector<const PipelineStage*> together;
    for (const Wire& other : stage.wires) {
      const bool joins = other.port == wire.port && is_stored(wire) && is_stored(other) &&
                         is_one_stream(stage.type->inputs[wire.port]);
      if (joins || &other == &wire) together.push_back(&pipeline.stages[other.producer]);
    }
    if (together.front() == &producer) wires.push_back(bridge(together, wire.port, stage.phase));
  }
  return wires;
}

// A producer has one sending end, and each consumer a receiving end of its own.
Wire Plan::bridge(std::span<const PipelineStage* const> producers, std::size_t port, Phase phase) {
  const PipelineStage& first = *producers.front();
  const bool from_job = is_job_phase(first.phase);
  HeldRows& held = held_[first.name];

  std::vector<std::string> names;
  for (const PipelineStage* producer : producers) {
    names.push_back(producer->name);
    const std::string sender = producer->name + " (sending)";
    if (index_.contains(sender)) continue;
    add({.name = sender,
         .type =
             &bridge_types_.emplace_back(from_job ? hold_type(held) : store_type(producer->name)),
         .wires = {{0, index_.at(producer->name)}},
         .phase = producer->phase,
         .is_root = true});
  }
  Node receiver{
      .name = join(names, "+") + " (receiving)",
      .type = &bridge_types_.emplace_back(
          from_job ? recall_type(held) : replay_type(names, first.output_type, *job_, decoded_)),
      .phase = phase,
      .on_demand = true};
  if (from_job)
    receiver.selects = [&held](const Capture& capture) { return held.has_any_for(capture); };
  return {port, add(std::move(receiver)), join(names, "+")};
}

bool Plan::has_phase(Phase phase) const {
  return std::ranges::count(nodes_, phase, &Node::phase) > 0;
}

Phase Plan::last_phase() const {
  return std::ranges::max(nodes_, {}, &Node::phase).phase;
}

}  // namespace tracemill::engine
