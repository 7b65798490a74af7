#include "engine/config/document.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "engine/data/record_types.hpp"
#include "engine/files/file.hpp"
#include "tracemill/text.hpp"

namespace tracemill::engine {
namespace {

namespace fs = std::filesystem;
using Kind = YamlNode::Kind;

constexpr std::uint64_t max_file_size = 1 << 20;
const std::vector<std::string> sections = {"readers", "transforms", "sinks"};

bool has(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

/// Stage names end up in file names and in `--set`.
bool is_valid_name(std::string_view name) {
  return !name.empty() && name.size() <= 100 && std::ranges::all_of(name, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-' || c >= 0x80;
  });
}

std::string beside(const std::string& file, const std::string& path) {
  return (fs::path(file).parent_path() / path).lexically_normal();
}

std::string with_prefix(const std::string& name) {
  return std::string(built_in_prefix) + name;
}

void change(PipelineDocument::Stage& stage, const std::vector<YamlNode>& items) {
  if (std::ranges::count(items, "inputs", &YamlNode::key) > 0) stage.input_edits.clear();
  for (const YamlNode& item : items) {
    if (item.key == "inputs+" || item.key == "inputs-") {
      stage.input_edits.push_back(item);
    } else {
      stage.body.set(item);
    }
  }
}

}  // namespace

void PipelineDocument::load(const std::string& name) {
  name_ = name;
  include(name, {name});
}

void PipelineDocument::load_text(const std::string& text, const std::string& file) {
  name_ = file;
  add_file(text, file);
}

void PipelineDocument::include(const std::string& name, const Position& from) {
  const auto built_in = std::ranges::find(built_in_, name, &EmbeddedFile::name);
  const std::string file =
      built_in != built_in_.end() || from.line == 0 ? name : beside(from.file, name);
  if (has(being_loaded_, file)) {
    errors_.push_back({from, fmt::format("pipelines extend each other: {} -> {}",
                                         join(being_loaded_, " -> "), file)});
    return;
  }
  // Two parents may share a base, and loading it again would undo the first parent's changes.
  if (has(loaded_, file)) return;
  loaded_.push_back(file);

  if (built_in != built_in_.end()) return add_file(std::string(built_in->content), file);
  try {
    if (File(file, File::Mode::read).stamp().size > max_file_size) {
      errors_.push_back({from, fmt::format("{} is over 1 MiB, so not a pipeline", file)});
      return;
    }
    add_file(read_file(file), file);
  } catch (const std::system_error& error) {
    std::vector<std::string> names;
    for (const EmbeddedFile& pipeline : built_in_) names.emplace_back(pipeline.name);
    errors_.push_back({from, fmt::format("{}, and the built-in pipelines are {}{}", error.what(),
                                         join(names, ", "), suggestion(name, names))});
  }
}

void PipelineDocument::add_file(const std::string& text, const std::string& file) {
  const std::size_t errors_before = errors_.size();
  const YamlNode root = parse_yaml(text, file, errors_);
  if (root.kind != Kind::map) {
    if (errors_.size() == errors_before) {
      errors_.push_back({{file, 1}, "expected a mapping with readers, transforms and sinks"});
    }
    return;
  }
  being_loaded_.push_back(file);
  for (const YamlNode* base : names_in(root.find("extends"))) include(base->text, base->position);
  being_loaded_.pop_back();
  for (const YamlNode* plugin : names_in(root.find("plugins"))) {
    plugins_.push_back(absolute_path(beside(file, plugin->text)));
  }
  if (root.find("replaceable") != nullptr) stock_files_.insert(file);
  for (const YamlNode* name : names_in(root.find("replaceable"))) replaceable_.insert(name->text);

  std::vector<std::string> keys = sections;
  keys.insert(keys.end(), {"extends", "plugins", "replaceable"});
  std::vector<std::string> names_in_file;
  for (const YamlNode& item : root.items) {
    if (has(sections, item.key)) {
      add_section(item, names_in_file);
    } else if (!has(keys, item.key)) {
      errors_.push_back(
          {item.position, fmt::format("unknown key '{}'{}", item.key, suggestion(item.key, keys))});
    }
  }
}

std::vector<const YamlNode*> PipelineDocument::names_in(const YamlNode* node) {
  if (node == nullptr) return {};
  std::vector<const YamlNode*> names = node->as_list();
  if (std::erase_if(names, [](const YamlNode* name) { return name->text.empty(); }) > 0) {
    errors_.push_back(
        {node->position, fmt::format("'{}' takes a name or a list of names", node->key)});
  }
  return names;
}

void PipelineDocument::add_section(const YamlNode& section,
                                   std::vector<std::string>& names_in_file) {
  if (section.kind != Kind::map && section.kind != Kind::null) {
    errors_.push_back(
        {section.position,
         fmt::format("'{}' takes a mapping from stage names to stages", section.key)});
    return;
  }
  for (const YamlNode& body : section.items) {
    if (!is_valid_name(body.key)) {
      errors_.push_back({body.position, fmt::format("'{}' cannot name a stage; use up to 100 "
                                                    "letters, digits, _ and -",
                                                    body.key)});
    } else if (has(names_in_file, body.key)) {
      errors_.push_back({body.position, fmt::format("two stages are named '{}'", body.key)});
    } else {
      names_in_file.push_back(body.key);
      add_stage(section.key, body);
    }
  }
}

void PipelineDocument::add_stage(const std::string& section, YamlNode body) {
  const std::string file = body.position.file;
  const bool is_stock = stock_files_.contains(file);
  const bool has_type = body.find("type") != nullptr;
  if (has_type) keep_apart(body);
  if (is_stock && set_aside_.contains(body.key)) body.key = with_prefix(body.key);
  if (has_type && std::ranges::count(built_in_, file, &EmbeddedFile::name) > 0) {
    YamlNode type = *body.find("type");
    type.text = with_prefix(type.text);
    body.set(std::move(type));
  }

  Stage* stage = find(body.key);
  if (body.kind == Kind::null && stage != nullptr) {
    removed_[stage->body.key] = file;
    stages_.erase(stages_.begin() + (stage - stages_.data()));
  } else if (body.kind == Kind::null) {
    errors_.push_back({body.position, fmt::format("there is no stage '{}' to remove{}", body.key,
                                                  nearest_stage(body.key))});
  } else if (body.kind != Kind::map) {
    errors_.push_back({body.position, fmt::format("stage '{}' must be a mapping, such as "
                                                  "{{type: filter, inputs: [kernels]}}",
                                                  body.key)});
  } else if (stage != nullptr && !has_type) {
    change(*stage, body.items);
  } else {
    const std::string name = stage != nullptr ? stage->body.key : body.key;
    if (stage == nullptr) stage = &stages_.emplace_back();
    *stage = {section, {.kind = Kind::map, .position = body.position, .key = name}, {}, is_stock};
    change(*stage, body.items);
    removed_.erase(name);
  }
}

/// Of a user's stage and a stock one that makes way for its name, renames the stock one.
void PipelineDocument::keep_apart(const YamlNode& body) {
  Stage* other = find(body.key);
  if (other == nullptr || other->body.key != body.key || replaceable_.contains(body.key) ||
      body.key.starts_with(built_in_prefix) || set_aside_.contains(body.key) ||
      other->is_stock == stock_files_.contains(body.position.file)) {
    return;
  }
  warnings_.push_back({other->is_stock ? body.position : other->body.position,
                       fmt::format("stage '{0}' does not replace the built-in stage of that name, "
                                   "which runs as '{1}'; to replace it, call yours '{1}'",
                                   body.key, with_prefix(body.key))});
  set_aside_.insert(body.key);
  if (other->is_stock) other->body.key = with_prefix(body.key);
}

bool PipelineDocument::makes_way(const Stage& stage) const {
  return stage.is_stock && !replaceable_.contains(stage.body.key);
}

std::string PipelineDocument::producer_name(const YamlNode& item) const {
  const bool moved = stock_files_.contains(item.position.file) && set_aside_.contains(item.text);
  return moved ? with_prefix(item.text) : item.text;
}

bool PipelineDocument::is_removed(const YamlNode& item) const {
  const auto removal = removed_.find(producer_name(item));
  return removal != removed_.end() && item.position.line != 0 &&
         item.position.file != removal->second;
}

void PipelineDocument::apply_override(const std::string& assignment) {
  const Position position{"--set " + assignment};
  const std::size_t equals = assignment.find('=');
  const std::size_t dot = assignment.find('.');
  if (equals == std::string::npos || dot > equals) {
    errors_.push_back({position, "expected STAGE.OPTION=VALUE"});
    return;
  }
  const std::string name = assignment.substr(0, dot);
  Stage* stage = find(name);
  if (stage == nullptr) {
    errors_.push_back(
        {position, fmt::format("there is no stage '{}'{}", name, nearest_stage(name))});
    return;
  }
  change(*stage, {{.kind = Kind::scalar,
                   .position = position,
                   .key = assignment.substr(dot + 1, equals - dot - 1),
                   .text = assignment.substr(equals + 1)}});
}

void PipelineDocument::set_everywhere(const Registry& registry, const std::string& option,
                                      const std::string& value, const std::string& flag) {
  bool taken = false;
  for (Stage& stage : stages_) {
    const YamlNode* type_name = stage.body.find("type");
    const StageType* type = type_name != nullptr ? registry.find(type_name->text) : nullptr;
    if (type == nullptr || std::ranges::count(type->options, option, &Option::name) == 0) continue;
    stage.body.set({.kind = Kind::scalar, .position = {flag}, .key = option, .text = value});
    taken = true;
  }
  if (!taken) errors_.push_back({{flag}, fmt::format("no stage has the option '{}'", option)});
}

PipelineDocument::Stage* PipelineDocument::find(std::string_view name) {
  for (Stage& stage : stages_) {
    if (stage.body.key == name) return &stage;
  }
  for (Stage& stage : stages_) {
    if (stage.is_stock && with_prefix(stage.body.key) == name) return &stage;
  }
  return nullptr;
}

std::string PipelineDocument::nearest_stage(std::string_view name) const {
  std::vector<std::string> names;
  names.reserve(stages_.size());
  for (const Stage& stage : stages_) names.push_back(stage.body.key);
  return suggestion(name, names);
}

}  // namespace tracemill::engine
