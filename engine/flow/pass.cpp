#include "engine/flow/pass.hpp"

#include <algorithm>

#include "engine/data/record_types.hpp"
#include "engine/flow/stage_run.hpp"

namespace tracemill::engine {
namespace {

/// Whether a port has records for a revisit of this capture. Empty if the job does not feed it.
std::optional<bool> port_selects(std::span<const Node> nodes, const Node& node, std::size_t port,
                                 const std::vector<bool>& selected) {
  std::optional<bool> from_job;
  bool from_capture = false;
  for (const Wire& wire : node.wires) {
    if (wire.port != port) continue;
    if (nodes[wire.producer].phase == node.phase) {
      from_job = from_job.value_or(false) || selected[wire.producer];
    } else {
      from_capture = true;
    }
  }
  // The capture's own share of a stream must not be lost because the job adds nothing to it.
  if (from_job && from_capture && is_one_stream(node.type->inputs[port])) return true;
  return from_job;
}

/// In a revisit, a node runs on the captures for which its job-scope inputs have something.
std::vector<bool> selected_nodes(std::span<const Node> nodes, Phase phase, const Capture* capture) {
  const bool revisit = capture != nullptr && phase > 0;
  std::vector<bool> selected(nodes.size());
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const Node& node = nodes[index];
    if (node.phase != phase) continue;
    bool any = !revisit || (node.selects && node.selects(*capture));
    bool all_required = true;
    for (std::size_t port = 0; revisit && port < node.type->inputs.size(); ++port) {
      const std::optional<bool> selects = port_selects(nodes, node, port, selected);
      any = any || selects.value_or(false);
      all_required &= selects.value_or(true) || node.type->inputs[port].need != Need::required;
    }
    selected[index] = any && all_required;
  }
  return selected;
}

bool applies_to_pass(const Node& node, const Capture* capture) {
  const StageType& type = *node.type;
  if (capture != nullptr || type.scope != Scope::job || type.applies_to == nullptr) {
    return applies(type, capture);
  }
  return std::ranges::any_of(node.job->captures(), [&](const CaptureOutcome& outcome) {
    return outcome.in_job && applies(type, outcome.capture);
  });
}

}  // namespace

void Parcel::park(Rows& rows, BatchSpool& backlog) {
  const std::lock_guard lock(mutex_);
  if (!parked_) parked_ = backlog.add(rows);
  rows = {};
}

Pass::Pass(Phase phase, std::shared_ptr<Workspace> workspace, std::uint64_t backlog_limit)
    : phase(phase),
      workspace(std::move(workspace)),
      backlog(this->workspace->create_scratch("waiting batches"), backlog_limit) {}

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
        (needed[index] || (node.is_root && selected[index])) && applies_to_pass(node, capture);
    if (!needed[index]) continue;
    for (const Wire& wire : node.wires) needed[wire.producer] = true;
  }
  return needed;
}

}  // namespace tracemill::engine
