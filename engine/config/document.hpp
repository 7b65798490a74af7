// A pipeline as written, with `extends` and the command line applied but no stage yet checked.
#pragma once

#include <map>
#include <set>
#include <span>

#include "engine/config/yaml.hpp"
#include "tracemill/built_in.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::engine {

class PipelineDocument {
 public:
  struct Stage {
    std::string section;                // "readers", "transforms" or "sinks"
    YamlNode body;                      // a map, whose key is the stage's name
    std::vector<YamlNode> input_edits;  // its `inputs+` and `inputs-`, in order
    /// Its file has a list of `replaceable` stages, as the built-in ones do.
    bool is_stock = false;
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

  /// The stage that an item of `inputs` means.
  std::string producer_name(const YamlNode& item) const;
  /// Whether a file that extends the item's has removed the stage that it names.
  bool is_removed(const YamlNode& item) const;
  /// Whether it is a stock stage that is not `replaceable`. Pipelines that extend its file may be
  /// older than it, so it makes way for whatever they do.
  bool makes_way(const Stage& stage) const;

  const std::string& name() const { return name_; }
  const std::vector<Stage>& stages() const { return stages_; }
  const std::vector<std::string>& plugins() const { return plugins_; }
  const ConfigErrors& errors() const { return errors_; }
  const ConfigErrors& warnings() const { return warnings_; }

 private:
  void include(const std::string& name, const Position& from);
  void add_file(const std::string& text, const std::string& file);
  void add_section(const YamlNode& section, std::vector<std::string>& names_in_file);
  void add_stage(const std::string& section, YamlNode body);
  void keep_apart(const YamlNode& body);
  std::vector<const YamlNode*> names_in(const YamlNode* node);
  Stage* find(std::string_view name);
  std::string nearest_stage(std::string_view name) const;

  std::span<const EmbeddedFile> built_in_;
  std::string name_;
  std::vector<Stage> stages_;
  std::vector<std::string> plugins_;
  ConfigErrors errors_;
  ConfigErrors warnings_;
  std::set<std::string> stock_files_;
  std::set<std::string> replaceable_;
  std::set<std::string> set_aside_;             // without the prefix that they got
  std::map<std::string, std::string> removed_;  // by which file
  std::vector<std::string> being_loaded_;
  std::vector<std::string> loaded_;
};

}  // namespace tracemill::engine
