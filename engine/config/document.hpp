// A pipeline as written, with `extends` and the command line applied but no stage yet checked.
#pragma once

#include <span>

#include "engine/config/yaml.hpp"
#include "tracemill/built_in.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::engine {

class PipelineDocument {
 public:
  struct Stage {
    std::string section;  // "readers", "transforms" or "sinks"
    YamlNode body;        // a map, whose key is the stage's name
  };

  explicit PipelineDocument(std::span<const EmbeddedFile> built_in = {}) : built_in_(built_in) {}

  /// Adds a built-in pipeline or a file.
  void load(const std::string& name);
  void load_text(const std::string& text, const std::string& file);

  /// Applies "STAGE.OPTION=VALUE".
  void apply_override(const std::string& assignment);
  /// Sets the option on every stage whose type has it. `flag` is what the user typed.
  void set_everywhere(const Registry& registry, const std::string& option, const std::string& value,
                      const std::string& flag);

  const std::string& name() const { return name_; }
  const std::vector<Stage>& stages() const { return stages_; }
  const std::vector<std::string>& plugins() const { return plugins_; }
  const ConfigErrors& errors() const { return errors_; }

 private:
  void include(const std::string& name, const Position& from);
  void add_file(const std::string& text, const std::string& file);
  void add_section(const YamlNode& section, std::vector<std::string>& names_in_file);
  void add_stage(const std::string& section, const YamlNode& body);
  std::vector<const YamlNode*> names_in(const YamlNode* node);
  Stage* find(std::string_view name);
  std::string nearest_stage(std::string_view name) const;

  std::span<const EmbeddedFile> built_in_;
  std::string name_;
  std::vector<Stage> stages_;
  std::vector<std::string> plugins_;
  ConfigErrors errors_;
  std::vector<std::string> being_loaded_;
  std::vector<std::string> loaded_;
};

}  // namespace tracemill::engine
