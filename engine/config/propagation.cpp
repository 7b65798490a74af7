// Follows record types, columns and phases along the wires.

#include <algorithm>

#include <fmt/core.h>

#include "engine/config/draft.hpp"
#include "engine/data/record_types.hpp"

namespace tracemill::engine {
namespace {

bool runs_on_job(const Draft& draft, const std::vector<Draft>& drafts, ConfigErrors& errors) {
  const StageType& type = *draft.stage.type;
  const YamlNode* scope = draft.body->find("scope");
  if (scope == nullptr) {
    // A generic stage that is fed by the job alone has no capture to run on.
    const auto from_job = [&](const DraftWire& input) {
      return is_job_phase(drafts[input.wire.producer].stage.phase);
    };
    return type.scope == Scope::job || (type.allows_job_scope && !draft.wires.empty() &&
                                        std::ranges::all_of(draft.wires, from_job));
  }
  const bool job = scope->text == "job";
  if (!job && scope->text != "capture") {
    draft.complain(errors, scope->position,
                   fmt::format("'scope' takes capture or job, not '{}'", scope->text));
  } else if (job ? type.scope != Scope::job && !type.allows_job_scope : type.scope == Scope::job) {
    draft.complain(errors, scope->position,
                   fmt::format("{} cannot run in {} scope", type.name, scope->text));
  }
  return job;
}

Phase phase_of(const Draft& draft, const std::vector<Draft>& drafts, bool job) {
  if (draft.stage.type->prepares_captures) return preparing_phase;
  Phase phase = job ? 1 : 0;
  for (const DraftWire& input : draft.wires) {
    const Phase before = drafts[input.wire.producer].stage.phase;
    phase = std::max(phase, is_job_phase(before) == job ? before : before + 1);
  }
  return phase;
}

void check_port(const Draft& draft, const DraftWire& input, const Draft& producer,
                ConfigErrors& errors) {
  const StageType::Input& port = draft.stage.type->inputs[input.wire.port];
  if (port.type == nullptr || !producer.output_known) return;
  const RecordType* given = producer.output_type;
  if (given == nullptr || given->name != port.type->name) {
    draft.complain(errors, input.position,
                   fmt::format("the input '{}' takes {} records, but '{}' gives {}", port.name,
                               port.type->name, producer.stage.name,
                               given != nullptr ? given->name + " records" : "a table"));
  } else if (!is_same_type(*given, *port.type)) {
    draft.complain(errors, input.position,
                   fmt::format("two different record types are named '{}'; rename the plugin's, or "
                               "rebuild it against this tracemill",
                               given->name));
  }
}

bool give_the_same(const RecordType* a, const RecordType* b) {
  return a != nullptr && b != nullptr ? is_same_type(*a, *b) : a == b;
}

/// Records of one type make one stream, whoever sends them. Tables may differ in their columns.
void check_neighbours(const Draft& draft, const DraftWire& earlier, const DraftWire& later,
                      const std::vector<Draft>& drafts, ConfigErrors& errors) {
  const StageType::Input& port = draft.stage.type->inputs[later.wire.port];
  const Draft& a = drafts[earlier.wire.producer];
  const Draft& b = drafts[later.wire.producer];
  if (earlier.wire.port != later.wire.port || port.type != nullptr || !is_one_stream(port)) return;
  if (!a.output_known || !b.output_known) return;
  if (a.output_type != nullptr && give_the_same(a.output_type, b.output_type)) return;
  draft.complain(errors, later.position,
                 fmt::format("the input '{}' takes one stage, or several of one record type, which "
                             "'{}' and '{}' are not",
                             port.name, a.stage.name, b.stage.name));
}

/// Whether the records on a wire have lost fields on their way. That is no mistake where they are
/// seen as a table, which stays whole. A typed port may do without those fields too, so only its
/// author can tell.
bool check_crossing(const Draft& draft, const DraftWire& input, const Draft& producer,
                    ConfigErrors& warnings) {
  const RecordType* type = producer.output_type;
  if (type == nullptr) return false;
  const bool is_stored = is_job_phase(draft.stage.phase) && !is_job_phase(producer.stage.phase);
  if (!producer.output_stripped && (!is_stored || is_stored_whole(*type))) return false;
  if (draft.stage.type->inputs[input.wire.port].type != nullptr) {
    draft.complain(warnings, input.position,
                   fmt::format("the {} records from '{}' keep only their columns on the way to the "
                               "job, and their other fields are reset; give the type a codec",
                               type->name, producer.stage.name));
  }
  return true;
}

class StageCheck final : public Check {
 public:
  StageCheck(Draft& draft, ConfigErrors& errors) : draft_(&draft), errors_(&errors) {}

  const Options& options() const override { return draft_->stage.options; }
  Scope scope() const override {
    return is_job_phase(draft_->stage.phase) ? Scope::job : draft_->stage.type->scope;
  }
  const Columns* input_columns(std::string_view port) const override {
    const auto found = draft_->stage.input_columns.find(port);
    return found != draft_->stage.input_columns.end() ? &found->second : nullptr;
  }
  void error(std::string_view option, std::string message) override {
    const YamlNode* written = draft_->body->find(option);
    draft_->complain(*errors_, (written != nullptr ? written : draft_->body)->position, message);
  }
  void set_output_columns(Columns columns) override { draft_->output_columns = std::move(columns); }

 private:
  Draft* draft_;
  ConfigErrors* errors_;
};

}  // namespace

void check_flow(Draft& draft, const std::vector<Draft>& drafts, ConfigErrors& errors,
                ConfigErrors& warnings) {
  const StageType& type = *draft.stage.type;
  const bool job = runs_on_job(draft, drafts, errors);
  draft.stage.phase = phase_of(draft, drafts, job);

  draft.output_known = type.output != StageType::Output::like_input;
  draft.output_type = type.output_type;
  if (type.output_type != nullptr) draft.output_columns = type.output_type->columns;

  for (std::size_t at = 0; at < draft.wires.size(); ++at) {
    const DraftWire& input = draft.wires[at];
    const Draft& producer = drafts[input.wire.producer];
    check_port(draft, input, producer, errors);
    if (at > 0) check_neighbours(draft, draft.wires[at - 1], input, drafts, errors);
    const bool stripped = check_crossing(draft, input, producer, warnings);

    std::optional<Columns> columns = producer.output_columns;
    if (columns && job && !is_job_phase(producer.stage.phase)) columns = with_rank_column(*columns);
    if (columns) draft.stage.input_columns.emplace(type.inputs[input.wire.port].name, *columns);
    if (type.output == StageType::Output::like_input && input.wire.port + 1 == type.inputs.size()) {
      if (!is_one_stream(type.inputs.back()) && draft.output_known && producer.output_known &&
          !give_the_same(draft.output_type, producer.output_type)) {
        draft.complain(errors, input.position, "its inputs must all be of one type");
      }
      draft.output_known = producer.output_known;
      draft.output_type = producer.output_type;
      draft.output_columns = columns;
      draft.output_stripped |= stripped;
    }
  }

  if (type.check == nullptr || !draft.options_valid) return;
  StageCheck check(draft, errors);
  try {
    type.check(check);
  } catch (const std::exception& error) {
    check.error("", error.what());
  }
}

}  // namespace tracemill::engine
