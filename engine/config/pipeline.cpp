#include "engine/config/pipeline.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/core.h>

#include "engine/config/draft.hpp"
#include "engine/data/record_types.hpp"
#include "tracemill/text.hpp"

namespace tracemill::engine {
namespace {

std::vector<std::string> in_reading_order(ConfigErrors errors) {
  std::ranges::stable_sort(errors, {}, [](const ConfigError& error) {
    return std::tie(error.position.file, error.position.line);
  });
  std::vector<std::string> lines;
  for (const ConfigError& error : errors) lines.push_back(error.to_string());
  return lines;
}

Draft draft_stage(const PipelineDocument::Stage& written, const Registry& registry,
                  ConfigErrors& errors, ConfigErrors& warnings) {
  Draft draft{.written = &written,
              .body = &written.body,
              .stage = {.name = written.body.key, .section = written.section}};
  const YamlNode* type_name = written.body.find("type");
  if (type_name == nullptr) {
    draft.complain(errors, written.body.position,
                   "it needs a 'type'; `tracemill stages` lists them");
    return draft;
  }
  draft.stage.type = registry.find(type_name->text);
  if (draft.stage.type == nullptr) {
    std::vector<std::string> names;
    for (const StageType& type : registry.types()) names.push_back(type.name);
    const std::string hint = suggestion(type_name->text, names);
    draft.complain(errors, type_name->position,
                   fmt::format("unknown type '{}'{}", type_name->text,
                               hint.empty() ? "; `tracemill stages` lists them" : hint));
    return draft;
  }
  const StageType& type = *draft.stage.type;
  const std::string prefixed = std::string(built_in_prefix) + type.name;
  draft.stage.type_name = registry.find(type.name) == &type ? type.name : prefixed;
  if (!type.plugin.empty() && registry.find(prefixed) != nullptr) {
    draft.complain(warnings, type_name->position,
                   fmt::format("'{}' means the type in {}; tracemill's own is '{}'", type.name,
                               type.plugin, prefixed));
  }
  const std::size_t errors_before = errors.size();
  draft.stage.options = resolve_options(*draft.stage.type, written.body, errors);
  draft.options_valid = errors.size() == errors_before;
  return draft;
}

std::vector<PipelineStage> in_order(std::vector<Draft>& drafts,
                                    std::span<const std::size_t> order) {
  std::vector<std::size_t> new_index(drafts.size());
  std::vector<PipelineStage> stages;
  for (const std::size_t index : order) {
    new_index[index] = stages.size();
    PipelineStage& stage = stages.emplace_back(std::move(drafts[index].stage));
    stage.output_type = drafts[index].output_type;
    for (const DraftWire& input : drafts[index].wires) {
      stage.wires.emplace_back(input.wire).producer = new_index[input.wire.producer];
    }
  }
  return stages;
}

void mark_used(std::vector<PipelineStage>& stages) {
  for (auto stage = stages.rbegin(); stage != stages.rend(); ++stage) {
    stage->used |= stage->section == "sinks" || stage->type->output == StageType::Output::none;
    for (const Wire& wire : stage->wires) stages[wire.producer].used |= stage->used;
  }
}

}  // namespace

PipelineError::PipelineError(const ConfigErrors& errors)
    : UsageError(join(in_reading_order(errors), "\n")), lines_(in_reading_order(errors)) {}

void Draft::complain(ConfigErrors& errors, const Position& position,
                     std::string_view message) const {
  errors.push_back({position, fmt::format("stage '{}': {}", stage.name, message)});
}

Pipeline check_pipeline(const PipelineDocument& document, const Registry& registry) {
  ConfigErrors errors = document.errors();
  ConfigErrors warnings = document.warnings();
  std::vector<Draft> drafts;
  for (const auto& written : document.stages())
    drafts.push_back(draft_stage(written, registry, errors, warnings));
  wire_stages(drafts, document, errors);
  const std::vector<std::size_t> order = order_stages(drafts, errors);
  for (const std::size_t index : order) {
    if (drafts[index].stage.type != nullptr) check_flow(drafts[index], drafts, errors, warnings);
  }
  if (!errors.empty()) throw PipelineError(errors);

  Pipeline pipeline{document.name(), in_order(drafts, order), in_reading_order(warnings)};
  mark_used(pipeline.stages);
  if (std::ranges::none_of(pipeline.stages, &PipelineStage::used)) {
    errors.push_back(
        {{document.name(), 1}, "the pipeline has no sinks, so it would write nothing"});
    throw PipelineError(errors);
  }
  return pipeline;
}

}  // namespace tracemill::engine
