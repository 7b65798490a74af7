#include "engine/flow/pass.hpp"

#include "engine/flow/stage_run.hpp"

namespace tracemill::engine {
namespace {

/// In a revisit, a node runs on the captures for which its job-scope inputs have something.
std::vector<bool> selected_nodes(std::span<const Node> nodes, Phase phase, const Capture* capture) {
  const bool revisit = capture != nullptr && phase > 0;
  std::vector<bool> selected(nodes.size());
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const Node& node = nodes[index];
    if (node.phase != phase) continue;
    bool any = !revisit || (node.selects && node.selects(*capture));
    bool all_required = true;
    for (const Wire& wire : node.wires) {
      if (!revisit || nodes[wire.producer].phase != phase) continue;
      any = any || selected[wire.producer];
      all_required &=
          selected[wire.producer] || node.type->inputs[wire.port].need != Need::required;
    }
    selected[index] = any && all_required;
  }
  return selected;
}

}  // namespace

Pass::Pass(Phase phase, std::shared_ptr<Workspace> workspace, std::uint64_t backlog_limit)
    : phase(phase), workspace(std::move(workspace)), backlog(*this->workspace, backlog_limit) {}

Pass::~Pass() = default;

bool applies(const StageType& type, const Capture* capture) noexcept {
  try {
    return capture == nullptr || type.applies_to == nullptr || type.applies_to(*capture);
  } catch (...) {
    return true;
  }
}

std::vector<bool> nodes_taking_part(std::span<const Node> nodes, Phase phase,
                                    const Capture* capture) {
  const std::vector<bool> selected = selected_nodes(nodes, phase, capture);
  std::vector<bool> needed(nodes.size());
  for (std::size_t index = nodes.size(); index-- > 0;) {
    const Node& node = nodes[index];
    needed[index] =
        (needed[index] || (node.is_root && selected[index])) && applies(*node.type, capture);
    if (!needed[index]) continue;
    for (const Wire& wire : node.wires) needed[wire.producer] = true;
  }
  return needed;
}

}  // namespace tracemill::engine
