// YAML as a plain tree in which every node knows where it was written.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace tracemill::engine {

struct Position {
  std::string file;
  int line = 0;  // 0 for the command line
};

struct ConfigError {
  Position position;
  std::string message;

  /// "file:12: message"
  std::string to_string() const;
};

using ConfigErrors = std::vector<ConfigError>;

struct YamlNode {
  enum class Kind { null, scalar, list, map };

  Kind kind = Kind::null;
  Position position;            // of its key, if it has one
  std::string key;              // if it is in a map
  std::string text;             // of a scalar
  std::vector<YamlNode> items;  // of a list or a map

  const YamlNode* find(std::string_view name) const;
  /// Adds an item to a map, or replaces the one with its key.
  void set(YamlNode item);
  /// A list's items, or the node itself as a list of one.
  std::vector<const YamlNode*> as_list() const;
  /// As JSON, which YAML includes.
  std::string to_json() const;
};

/// Adds to `errors` rather than throwing.
YamlNode parse_yaml(const std::string& text, const std::string& file, ConfigErrors& errors);

/// `--set` has only text to give, so "[a, b]" and "{a: b}" are parsed where structure is wanted.
YamlNode with_structure(const YamlNode& node, ConfigErrors& errors);

}  // namespace tracemill::engine
