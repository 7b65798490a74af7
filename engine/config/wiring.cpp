#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "engine/config/draft.hpp"
#include "engine/data/record_types.hpp"
#include "tracemill/text.hpp"

namespace tracemill::engine {
namespace {

using Kind = YamlNode::Kind;

/// The items that name a stage's producers, port by port.
using Producers = std::vector<std::vector<YamlNode>>;

/// Reads one stage's `inputs`, `inputs+` and `inputs-`.
class InputsReader {
 public:
  InputsReader(const Draft& draft, ConfigErrors& errors)
      : draft_(&draft), type_(draft.stage.type), errors_(&errors) {}

  Producers read() const {
    const YamlNode* inputs = draft_->body->find("inputs");
    Producers all = by_port(inputs != nullptr ? *inputs : YamlNode());
    for (const YamlNode& edit : draft_->written->input_edits) {
      const Producers named = by_port(edit);
      for (std::size_t port = 0; port < all.size(); ++port) {
        for (const YamlNode& item : named[port]) {
          const auto is_it = [&](const YamlNode& other) { return other.text == item.text; };
          if (edit.key == "inputs+") {
            all[port].push_back(item);
          } else if (std::erase_if(all[port], is_it) == 0) {
            draft_->complain(*errors_, item.position,
                             fmt::format("'{}' does not feed the input '{}', so cannot be dropped",
                                         item.text, type_->inputs[port].name));
          }
        }
      }
    }
    return all;
  }

 private:
  Producers by_port(const YamlNode& written) const {
    const auto& ports = type_->inputs;
    const YamlNode inputs = with_structure(written, *errors_);
    const auto list = inputs.as_list();
    Producers producers(ports.size());
    if (ports.empty()) {
      if (!list.empty())
        draft_->complain(*errors_, inputs.position, type_->name + " takes no inputs");
      return producers;
    }
    const bool by_name = inputs.kind == Kind::map;
    if (by_name) check_port_names(inputs);

    // A plain list is for the last port, or else has a stage for each port in turn.
    const bool in_turn = written.key == "inputs" && !by_name && ports.size() > 1 &&
                         list.size() == ports.size() && ports.back().need != Need::one_or_more;
    for (std::size_t port = 0; port < ports.size(); ++port) {
      const YamlNode* items = port + 1 == ports.size() ? &inputs : nullptr;
      if (by_name) items = inputs.find(ports[port].name);
      if (in_turn) items = list[port];
      if (items == nullptr) continue;
      for (const YamlNode* item : items->as_list()) producers[port].push_back(*item);
    }
    return producers;
  }

  void check_port_names(const YamlNode& inputs) const {
    std::vector<std::string> ports;
    ports.reserve(type_->inputs.size());
    for (const auto& port : type_->inputs) ports.push_back(port.name);
    for (const YamlNode& item : inputs.items) {
      if (std::ranges::count(ports, item.key) > 0) continue;
      draft_->complain(*errors_, item.position,
                       fmt::format("{} has no input '{}', only {}{}", type_->name, item.key,
                                   join(ports, ", "), suggestion(item.key, ports)));
    }
  }

  const Draft* draft_;
  const StageType* type_;
  ConfigErrors* errors_;
};

class Wiring {
 public:
  Wiring(std::vector<Draft>& drafts, const PipelineDocument& document, ConfigErrors& errors)
      : drafts_(&drafts), document_(&document), errors_(&errors) {}

  void wire() {
    for (const Draft& draft : *drafts_) {
      if (draft.stage.type != nullptr)
        inputs_[draft.stage.name] = InputsReader(draft, *errors_).read();
    }
    for (const Draft& draft : *drafts_) seat_by_type(draft);
    while (std::erase_if(*drafts_, [this](const Draft& draft) { return follow_removals(draft); }) >
           0) {
    }
    for (const Draft& draft : *drafts_) names_.push_back(draft.stage.name);
    for (Draft& draft : *drafts_) {
      const Producers& producers = inputs_[draft.stage.name];
      for (std::size_t port = 0; port < producers.size(); ++port)
        wire_port(draft, port, producers[port]);
    }
  }

 private:
  /// Null if it is a table, or unknown.
  const RecordType* record_type_of(const YamlNode& item, std::size_t depth = 0) const {
    const std::string name = document_->producer_name(item);
    const auto draft =
        std::ranges::find_if(*drafts_, [&](const Draft& one) { return one.stage.name == name; });
    if (draft == drafts_->end() || draft->stage.type == nullptr) return nullptr;
    if (draft->stage.type->output != StageType::Output::like_input)
      return draft->stage.type->output_type;
    const Producers& own = inputs_.at(name);
    const bool is_fed = !own.empty() && !own.back().empty() && depth < drafts_->size();
    return is_fed ? record_type_of(own.back().front(), depth + 1) : nullptr;
  }

  /// A stage may have gained ports since a plain list was written for it. If the list does not fit
  /// as it stands, each of its stages takes the first free port of its type.
  void seat_by_type(const Draft& draft) {
    const YamlNode* written = draft.body->find("inputs");
    if (draft.stage.type == nullptr || written == nullptr || written->kind == Kind::map ||
        written->as_list().size() < 2 || !draft.written->input_edits.empty()) {
      return;
    }
    const auto& ports = draft.stage.type->inputs;
    const auto fits = [&](const YamlNode& item, std::size_t port) {
      const RecordType* type = record_type_of(item);
      return ports[port].type == nullptr ||
             (type != nullptr && type->name == ports[port].type->name);
    };
    Producers& producers = inputs_[draft.stage.name];
    Producers seated(ports.size());
    bool all_fit = true;
    for (std::size_t own = 0; own < producers.size(); ++own) {
      for (const YamlNode& item : producers[own]) {
        all_fit &= fits(item, own);
        std::size_t port = 0;
        while (port < ports.size() && !(seated[port].empty() && fits(item, port))) ++port;
        if (port == ports.size()) return;
        seated[port].push_back(item);
      }
    }
    if (!all_fit) producers = std::move(seated);
  }

  /// Takes removed stages off the ports that can do without them. True if the stage must go too.
  bool follow_removals(const Draft& draft) {
    const auto is_gone = [&](const YamlNode& item) {
      return document_->is_removed(item) || gone_.contains(document_->producer_name(item));
    };
    Producers& producers = inputs_[draft.stage.name];
    for (std::size_t port = 0; port < producers.size(); ++port) {
      std::vector<YamlNode>& items = producers[port];
      if (items.empty()) continue;
      if (draft.stage.type->inputs[port].need == Need::optional ||
          !std::ranges::all_of(items, is_gone)) {
        std::erase_if(items, is_gone);
      } else if (document_->makes_way(*draft.written)) {
        gone_.insert(draft.stage.name);
        return true;
      }
    }
    return false;
  }

  void wire_port(Draft& draft, std::size_t port, const std::vector<YamlNode>& items) {
    const StageType::Input& input = draft.stage.type->inputs[port];
    if (items.empty() && input.need != Need::optional) {
      draft.complain(*errors_, draft.body->position,
                     fmt::format("the input '{}' is required ({})", input.name, input.help));
    }
    std::set<std::string> seen;
    for (const YamlNode& item : items) {
      const std::string name = document_->producer_name(item);
      const std::size_t index = std::ranges::find(names_, name) - names_.begin();
      std::string mistake;
      if (gone_.contains(name)) {
        mistake = fmt::format("its input '{}' needs a stage that has been removed", name);
      } else if (index == names_.size()) {
        mistake = fmt::format("there is no stage '{}' to take input from{}", name,
                              suggestion(name, names_));
      } else if (const StageType* type = (*drafts_)[index].stage.type;
                 type != nullptr && type->output == StageType::Output::none) {
        mistake = fmt::format("'{}' is a {}, which has no output", name, type->name);
      } else if (!seen.insert(name).second && is_one_stream(input)) {
        mistake = fmt::format("'{}' feeds the input '{}' twice", name, input.name);
      } else {
        draft.wires.push_back({{port, index, name}, item.position});
      }
      if (!mistake.empty()) draft.complain(*errors_, item.position, mistake);
    }
  }

  std::vector<Draft>* drafts_;
  const PipelineDocument* document_;
  ConfigErrors* errors_;
  std::map<std::string, Producers> inputs_;  // by stage
  std::set<std::string> gone_;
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

void wire_stages(std::vector<Draft>& drafts, const PipelineDocument& document,
                 ConfigErrors& errors) {
  Wiring(drafts, document, errors).wire();
}

std::vector<std::size_t> order_stages(const std::vector<Draft>& drafts, ConfigErrors& errors) {
  Ordering ordering(drafts, errors);
  for (std::size_t index = 0; index < drafts.size(); ++index) ordering.visit(index);
  return ordering.order();
}

}  // namespace tracemill::engine
