// The passes that turn a document into a Pipeline. Each reports what it can and skips what an
// earlier one found wrong, so that one mistake gives one message.
#pragma once

#include "engine/config/pipeline.hpp"

namespace tracemill::engine {

struct DraftWire {
  Wire wire;
  Position position;
};

/// A stage while it is being checked. `stage.type` is null if the type is unknown.
struct Draft {
  const PipelineDocument::Stage* written = nullptr;
  const YamlNode* body = nullptr;
  PipelineStage stage;
  std::vector<DraftWire> wires;
  bool options_valid = false;

  /// What it emits, as far as is known before running.
  bool output_known = false;
  const RecordType* output_type = nullptr;  // null for a table
  std::optional<Columns> output_columns;
  /// Its records have been stored on their way, and lost some fields.
  bool output_stripped = false;

  void complain(ConfigErrors& errors, const Position& position, std::string_view message) const;
};

/// Checks a stage's settings against its type's options, and fills in the defaults.
Options resolve_options(const StageType& type, const YamlNode& stage, ConfigErrors& errors);

/// Reads each stage's `inputs`, and takes out those that make way for a removal.
void wire_stages(std::vector<Draft>& drafts, const PipelineDocument& document,
                 ConfigErrors& errors);

/// The indexes of the stages, producers first. Reports cycles.
std::vector<std::size_t> order_stages(const std::vector<Draft>& drafts, ConfigErrors& errors);

/// Settles one stage's phase and output, given its producers', and runs its own check.
void check_flow(Draft& draft, const std::vector<Draft>& drafts, ConfigErrors& errors,
                ConfigErrors& warnings);

}  // namespace tracemill::engine
