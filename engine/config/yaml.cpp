#include "engine/config/yaml.hpp"

#include <map>
#include <optional>
#include <sstream>
#include <utility>

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "tracemill/json_writer.hpp"
#include "tracemill/text.hpp"

namespace tracemill::engine {
namespace {

using Kind = YamlNode::Kind;

// Far above any real pipeline. Aliases of aliases could otherwise fill the memory.
constexpr std::size_t max_depth = 32;
constexpr std::size_t max_bytes = 16 << 20;

std::size_t footprint(const YamlNode& node) {
  std::size_t bytes = sizeof node + node.key.size() + node.text.size();
  for (const YamlNode& item : node.items) bytes += footprint(item);
  return bytes;
}

class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(const std::string& file, ConfigErrors& errors) : file_(&file), errors_(&errors) {}

  YamlNode take_root() { return std::exchange(root_, {}); }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add(make(Kind::null, mark), anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& text) override {
    YamlNode node = make(Kind::scalar, mark);
    node.text = text;
    add(std::move(node), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end()) throw YAML::ParserException(mark, "an alias refers to itself");
    bytes_ += footprint(found->second);
    if (bytes_ > max_bytes) throw YAML::ParserException(mark, "aliases expand past 16 MiB");
    add(found->second, YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Kind::list, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Kind::map, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    YamlNode node;
    YAML::anchor_t anchor;
    std::optional<YamlNode> key;
  };

  YamlNode make(Kind kind, const YAML::Mark& mark) {
    // yaml-cpp yields empty items for ever on some unbalanced brackets.
    bytes_ += sizeof(YamlNode);
    if (bytes_ > max_bytes) throw YAML::ParserException(mark, "too many items");
    return {.kind = kind, .position = {*file_, mark.line + 1}};
  }

  void open(Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (open_.size() == max_depth) throw YAML::ParserException(mark, "nested over 32 deep");
    open_.push_back({make(kind, mark), anchor});
  }

  void close() {
    Open finished = std::move(open_.back());
    open_.pop_back();
    add(std::move(finished.node), finished.anchor);
  }

  void add(YamlNode node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchored_[anchor] = node;
    if (open_.empty()) {
      root_ = std::move(node);
    } else if (Open& parent = open_.back(); parent.node.kind == Kind::list) {
      parent.node.items.push_back(std::move(node));
    } else if (!parent.key) {
      parent.key = std::move(node);
    } else {
      add_to_map(parent.node, *std::exchange(parent.key, {}), std::move(node));
    }
  }

  void add_to_map(YamlNode& map, const YamlNode& key, YamlNode value) {
    if (key.kind != Kind::scalar) {
      errors_->push_back({key.position, "a key must be a plain name"});
    } else if (const YamlNode* first = map.find(key.text)) {
      errors_->push_back({key.position, fmt::format("'{}' is given twice; the first is on line {}",
                                                    key.text, first->position.line)});
    } else {
      value.key = key.text;
      value.position = key.position;
      map.items.push_back(std::move(value));
    }
  }

  const std::string* file_;
  ConfigErrors* errors_;
  YamlNode root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, YamlNode> anchored_;
  std::size_t bytes_ = 0;
};

void write_json(const YamlNode& node, JsonWriter& json) {
  switch (node.kind) {
    case Kind::null:
      json.null();
      break;
    case Kind::scalar:
      json.text(node.text);
      break;
    case Kind::list:
      json.begin_array();
      for (const YamlNode& item : node.items) write_json(item, json);
      json.end_array();
      break;
    case Kind::map:
      json.begin_object();
      for (const YamlNode& item : node.items) write_json(item, json.key(item.key));
      json.end_object();
      break;
  }
}

void move_to(YamlNode& node, const Position& position) {
  node.position = position;
  for (YamlNode& item : node.items) move_to(item, position);
}

}  // namespace

std::string ConfigError::to_string() const {
  if (position.line == 0) return fmt::format("{}: {}", position.file, message);
  return fmt::format("{}:{}: {}", position.file, position.line, message);
}

const YamlNode* YamlNode::find(std::string_view name) const {
  for (const YamlNode& item : items) {
    if (kind == Kind::map && item.key == name) return &item;
  }
  return nullptr;
}

void YamlNode::set(YamlNode item) {
  const YamlNode* existing = find(item.key);
  (existing != nullptr ? items[existing - items.data()] : items.emplace_back()) = std::move(item);
}

std::vector<const YamlNode*> YamlNode::as_list() const {
  if (kind == Kind::null) return {};
  if (kind != Kind::list) return {this};
  std::vector<const YamlNode*> list;
  list.reserve(items.size());
  for (const YamlNode& item : items) list.push_back(&item);
  return list;
}

std::string YamlNode::to_json() const {
  std::string text;
  JsonWriter json(text);
  write_json(*this, json);
  return text;
}

YamlNode parse_yaml(const std::string& text, const std::string& file, ConfigErrors& errors) {
  std::istringstream stream(text);
  TreeBuilder builder(file, errors);
  try {
    YAML::Parser parser(stream);
    parser.HandleNextDocument(builder);
    YamlNode root = builder.take_root();
    parser.HandleNextDocument(builder);
    if (const YamlNode second = builder.take_root(); second.kind != Kind::null) {
      errors.push_back({second.position, "a second YAML document starts here; a pipeline is one"});
    }
    return root;
  } catch (const YAML::Exception& error) {
    const char* hint = contains(text, "\n\t") ? " (indent with spaces, not tabs)" : "";
    errors.push_back(
        {{file, error.mark.line + 1}, fmt::format("not valid YAML: {}{}", error.msg, hint)});
    return {};
  }
}

YamlNode with_structure(const YamlNode& node, ConfigErrors& errors) {
  const bool bracketed = node.text.starts_with('[') || node.text.starts_with('{');
  if (node.position.line != 0 || !bracketed) return node;
  YamlNode parsed = parse_yaml(node.text, node.position.file, errors);
  parsed.key = node.key;
  move_to(parsed, node.position);
  return parsed;
}

}  // namespace tracemill::engine
