// A stage's options, from YAML and back.

#include <algorithm>

#include <fmt/core.h>

#include "engine/config/draft.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::engine {
namespace {

using Kind = YamlNode::Kind;

/// What is wrong with a value, worded to follow "option 'x' ".
using Complaint = std::optional<std::string>;

Complaint read_flag(Options::Entry& entry) {
  const std::string word = to_lower(entry.text);
  entry.integer = word == "true" || word == "yes" || word == "on" || word == "1" ? 1 : 0;
  if (entry.integer == 1 || word == "false" || word == "no" || word == "off" || word == "0")
    return {};
  return fmt::format("takes true or false, not '{}'", entry.text);
}

Complaint read_number(const Option& option, Options::Entry& entry) {
  if (option.kind == OptionKind::real) {
    const auto number = parse_real(entry.text);
    if (!number) return fmt::format("takes a number, not '{}'", entry.text);
    entry.real = *number;
  } else if (option.kind == OptionKind::bytes) {
    const auto size = parse_byte_size(entry.text);
    if (!size) return fmt::format("takes a size such as 512M, not '{}'", entry.text);
    entry.real = static_cast<double>(entry.integer = static_cast<std::int64_t>(*size));
  } else {
    const auto number = parse_integer(entry.text);
    if (!number) return fmt::format("takes a whole number, not '{}'", entry.text);
    entry.real = static_cast<double>(entry.integer = *number);
  }
  if (!option.minimum || entry.real >= *option.minimum) return {};
  return fmt::format("must be at least {}, not {}", *option.minimum, entry.text);
}

Complaint check_choice(const Option& option, const std::string& text) {
  if (option.choices.empty() || std::ranges::count(option.choices, text) > 0) return {};
  return fmt::format("takes one of {}, not '{}'{}", join(option.choices, ", "), text,
                     suggestion(text, option.choices));
}

Complaint read_list(const Option& option, const YamlNode& node, Options::Entry& entry) {
  for (const YamlNode* item : node.as_list()) {
    if (item->kind != Kind::scalar) return "takes a list of plain values";
    if (Complaint complaint = check_choice(option, item->text)) return complaint;
    entry.list.push_back(item->text);
  }
  return {};
}

Complaint read_pairs(const YamlNode& node, Options::Entry& entry) {
  if (node.kind != Kind::map) return "takes a mapping, such as {name: value}";
  for (const YamlNode& item : node.items) {
    if (item.kind != Kind::scalar) return fmt::format("takes a plain value for '{}'", item.key);
    entry.pairs.emplace_back(item.key, item.text);
  }
  return {};
}

Complaint read_value(const Option& option, const YamlNode& node, Options::Entry& entry,
                     ConfigErrors& errors) {
  if (option.kind == OptionKind::list)
    return read_list(option, with_structure(node, errors), entry);
  if (option.kind == OptionKind::pairs) return read_pairs(with_structure(node, errors), entry);
  if (node.kind != Kind::scalar) return "takes one value";
  entry.text = node.text;
  if (option.kind == OptionKind::text) return check_choice(option, entry.text);
  return option.kind == OptionKind::flag ? read_flag(entry) : read_number(option, entry);
}

void check_keys(const StageType& type, const YamlNode& stage, ConfigErrors& errors) {
  std::vector<std::string> options;
  options.reserve(type.options.size());
  for (const Option& option : type.options) options.push_back(option.name);
  std::vector<std::string> keys = options;
  keys.insert(keys.end(), {"type", "inputs", "scope"});

  for (const YamlNode& item : stage.items) {
    if (std::ranges::count(keys, item.key) > 0) continue;
    std::string hint = suggestion(item.key, keys);
    if (hint.empty()) hint = options.empty() ? "; it has none" : "; it has " + join(options, ", ");
    errors.push_back({item.position, fmt::format("stage '{}': {} has no option '{}'{}", stage.key,
                                                 type.name, item.key, hint)});
  }
}

YamlNode scalar(std::string key, std::string text) {
  return {.kind = Kind::scalar, .key = std::move(key), .text = std::move(text)};
}

}  // namespace

Options resolve_options(const StageType& type, const YamlNode& stage, ConfigErrors& errors) {
  check_keys(type, stage, errors);
  std::vector<Options::Entry> entries;
  for (const Option& option : type.options) {
    const YamlNode* given = stage.find(option.name);
    Options::Entry& entry = entries.emplace_back();
    entry.name = option.name;
    entry.given = given != nullptr;

    Complaint complaint;
    if (given != nullptr) {
      complaint = read_value(option, *given, entry, errors);
    } else if (option.required) {
      complaint = fmt::format("is required ({})", option.help);
    } else if (!option.fallback.empty()) {
      complaint = read_value(option, scalar(option.name, option.fallback), entry, errors);
    }
    if (complaint) {
      errors.push_back(
          {given != nullptr ? given->position : stage.position,
           fmt::format("stage '{}': option '{}' {}", stage.key, option.name, *complaint)});
    }
  }
  return Options(std::move(entries));
}

YamlNode to_yaml(const StageType& type, const Options& options, bool with_defaults) {
  YamlNode map{.kind = Kind::map};
  for (std::size_t index = 0; index < type.options.size(); ++index) {
    const Options::Entry& entry = options.entries()[index];
    if (!entry.given && !with_defaults) continue;
    YamlNode& node = map.items.emplace_back(scalar(entry.name, entry.text));
    if (type.options[index].kind == OptionKind::list) node.kind = Kind::list;
    if (type.options[index].kind == OptionKind::pairs) node.kind = Kind::map;
    for (const std::string& item : entry.list) node.items.push_back(scalar("", item));
    for (const auto& [key, value] : entry.pairs) node.items.push_back(scalar(key, value));
  }
  return map;
}

}  // namespace tracemill::engine
