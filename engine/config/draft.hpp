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
  const YamlNode* body = nullptr;
  PipelineStage stage;
  std::vector<DraftWire> wires;
  bool options_valid = false;

  /// What it emits, as far as is known before running.
  bool output_known = false;
  const RecordType* output_type = nullptr;  // null for a table
  std::optional<Columns> output_columns;

  void complain(ConfigErrors& errors, const Position& position, std::string_view message) const;
};

/// Reads each stage's `inputs`.
void wire_stages(std::vector<Draft>& drafts, ConfigErrors& errors);

/// The indexes of the stages, producers first. Reports cycles.
std::vector<std::size_t> order_stages(const std::vector<Draft>& drafts, ConfigErrors& errors);

/// Settles one stage's phase and output, given its producers', and runs its own check.
void check_flow(Draft& draft, const std::vector<Draft>& drafts, ConfigErrors& errors);

}  // namespace tracemill::engine
