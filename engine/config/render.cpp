// A checked pipeline as text.

#include <map>

#include <fmt/core.h>

#include "engine/config/pipeline.hpp"

namespace tracemill::engine {
namespace {

using Kind = YamlNode::Kind;

YamlNode inputs_of(const PipelineStage& stage, const Pipeline& pipeline) {
  YamlNode inputs{.kind = stage.wires.empty() ? Kind::null : Kind::map, .key = "inputs"};
  for (const Wire& wire : stage.wires) {
    const std::string& port = stage.type->inputs[wire.port].name;
    if (inputs.find(port) == nullptr) inputs.items.push_back({.kind = Kind::list, .key = port});
    inputs.items.back().items.push_back(
        {.kind = Kind::scalar, .text = pipeline.stages[wire.producer].name});
  }
  return inputs;
}

std::string phase_title(Phase phase) {
  if (phase == preparing_phase) return "preparing";
  if (phase <= 1) return phase == 0 ? "each capture" : "the job";
  return is_job_phase(phase) ? "the job again" : "revisit";
}

}  // namespace

std::string to_yaml(const Pipeline& pipeline) {
  std::map<std::string, std::string> sections;
  for (const PipelineStage& stage : pipeline.stages) {
    YamlNode body = to_yaml(*stage.type, stage.options, false);
    body.set({.kind = Kind::scalar, .key = "type", .text = stage.type_name});
    body.set({.kind = Kind::scalar,
              .key = "scope",
              .text = is_job_phase(stage.phase) ? "job" : "capture"});
    body.set(inputs_of(stage, pipeline));
    sections[stage.section] += fmt::format("  \"{}\": {}\n", stage.name, body.to_json());
  }
  std::string text;
  for (const auto& [section, stages] : sections) text += fmt::format("{}:\n{}", section, stages);
  return text;
}

std::string to_mermaid(const Pipeline& pipeline) {
  std::map<Phase, std::string> nodes;
  std::string edges;
  // Nodes go by number, since a stage's name may be a Mermaid keyword such as "end".
  for (std::size_t index = 0; index < pipeline.stages.size(); ++index) {
    const PipelineStage& stage = pipeline.stages[index];
    if (!stage.used) continue;
    nodes[stage.phase] +=
        fmt::format("    s{}[\"{}<br/><i>{}</i>\"]\n", index, stage.name, stage.type->name);
    for (const Wire& wire : stage.wires) {
      const auto& ports = stage.type->inputs;
      const std::string label = ports.size() > 1 ? fmt::format("|{}|", ports[wire.port].name) : "";
      edges += fmt::format("  s{} -->{} s{}\n", wire.producer, label, index);
    }
  }
  std::string text = "flowchart LR\n";
  for (const auto& [phase, lines] : nodes) {
    text += fmt::format("  subgraph phase{}[\"{}\"]\n{}  end\n", phase - preparing_phase,
                        phase_title(phase), lines);
  }
  return text + edges;
}

}  // namespace tracemill::engine
