#include <algorithm>

#include <fmt/core.h>

#include "engine/config/draft.hpp"
#include "tracemill/text.hpp"

namespace tracemill::engine {
namespace {

using Kind = YamlNode::Kind;

class Wiring {
 public:
  Wiring(const std::vector<Draft>& drafts, ConfigErrors& errors)
      : drafts_(&drafts), errors_(&errors) {
    for (const Draft& draft : drafts) names_.push_back(draft.stage.name);
  }

  void wire(Draft& draft) {
    const auto& ports = draft.stage.type->inputs;
    const YamlNode* written = draft.body->find("inputs");
    const YamlNode inputs = written != nullptr ? with_structure(*written, *errors_) : YamlNode();
    if (ports.empty() && !inputs.as_list().empty()) {
      draft.complain(*errors_, inputs.position, draft.stage.type->name + " takes no inputs");
      return;
    }
    const bool by_port = inputs.kind == Kind::map;
    if (by_port) check_port_names(draft, inputs);

    // A plain list is for the last port, or else has a stage for each port in turn.
    const auto list = inputs.as_list();
    const bool in_turn = !by_port && ports.size() > 1 && list.size() == ports.size() &&
                         ports.back().need != Need::one_or_more;
    for (std::size_t port = 0; port < ports.size(); ++port) {
      const YamlNode* producers = port + 1 == ports.size() ? &inputs : nullptr;
      if (by_port) producers = inputs.find(ports[port].name);
      if (in_turn) producers = list[port];
      wire_port(draft, port, producers);
    }
  }

 private:
  void check_port_names(const Draft& draft, const YamlNode& inputs) {
    std::vector<std::string> ports;
    ports.reserve(draft.stage.type->inputs.size());
    for (const auto& port : draft.stage.type->inputs) ports.push_back(port.name);
    for (const YamlNode& item : inputs.items) {
      if (std::ranges::count(ports, item.key) > 0) continue;
      draft.complain(*errors_, item.position,
                     fmt::format("{} has no input '{}', only {}{}", draft.stage.type->name,
                                 item.key, join(ports, ", "), suggestion(item.key, ports)));
    }
  }

  void wire_port(Draft& draft, std::size_t port, const YamlNode* written) {
    const StageType::Input& input = draft.stage.type->inputs[port];
    const auto producers = written != nullptr ? written->as_list() : std::vector<const YamlNode*>();
    if (producers.empty() && input.need != Need::optional) {
      draft.complain(*errors_, draft.body->position,
                     fmt::format("the input '{}' is required ({})", input.name, input.help));
    }
    // Records of one type make one stream, whoever sends them. Tables may differ in their columns.
    if (producers.size() > 1 && input.need != Need::one_or_more && input.type == nullptr) {
      draft.complain(
          *errors_, written->position,
          fmt::format("the input '{}' takes one stage, not {}", input.name, producers.size()));
      return;
    }
    for (const YamlNode* producer : producers) {
      const std::size_t index = std::ranges::find(names_, producer->text) - names_.begin();
      if (index == names_.size()) {
        draft.complain(*errors_, producer->position,
                       fmt::format("there is no stage '{}' to take input from{}", producer->text,
                                   suggestion(producer->text, names_)));
      } else if (const StageType* type = (*drafts_)[index].stage.type;
                 type != nullptr && type->output == StageType::Output::none) {
        draft.complain(
            *errors_, producer->position,
            fmt::format("'{}' is a {}, which has no output", producer->text, type->name));
      } else {
        draft.wires.push_back({{port, index, producer->text}, producer->position});
      }
    }
  }

  const std::vector<Draft>* drafts_;
  ConfigErrors* errors_;
  std::vector<std::string> names_;
};

class Ordering {
 public:
  Ordering(const std::vector<Draft>& drafts, ConfigErrors& errors)
      : drafts_(&drafts), errors_(&errors), seen_(drafts.size()) {}

  void visit(std::size_t index) {
    if (seen_[index]) return;
    seen_[index] = true;
    path_.push_back(index);
    for (const DraftWire& input : (*drafts_)[index].wires) {
      if (std::ranges::count(path_, input.wire.producer) > 0) report_cycle(input);
      visit(input.wire.producer);
    }
    path_.pop_back();
    order_.push_back(index);
  }

  const std::vector<std::size_t>& order() const { return order_; }

 private:
  void report_cycle(const DraftWire& closing) {
    // The path runs from consumers to producers, so backwards is the way that data flows.
    std::vector<std::string> chain = {(*drafts_)[closing.wire.producer].stage.name};
    for (auto at = path_.rbegin();; ++at) {
      chain.push_back((*drafts_)[*at].stage.name);
      if (*at == closing.wire.producer) break;
    }
    errors_->push_back({closing.position, "the stages form a cycle: " + join(chain, " -> ")});
  }

  const std::vector<Draft>* drafts_;
  ConfigErrors* errors_;
  std::vector<bool> seen_;
  std::vector<std::size_t> path_;
  std::vector<std::size_t> order_;
};

}  // namespace

void wire_stages(std::vector<Draft>& drafts, ConfigErrors& errors) {
  Wiring wiring(drafts, errors);
  for (Draft& draft : drafts) {
    if (draft.stage.type != nullptr) wiring.wire(draft);
  }
}

std::vector<std::size_t> order_stages(const std::vector<Draft>& drafts, ConfigErrors& errors) {
  Ordering ordering(drafts, errors);
  for (std::size_t index = 0; index < drafts.size(); ++index) ordering.visit(index);
  return ordering.order();
}

}  // namespace tracemill::engine
