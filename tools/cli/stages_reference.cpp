// The `stages` command: the stage reference, made from the stages' own declarations.
#include <algorithm>
#include <array>
#include <map>

#include <fmt/core.h>

#include "engine/plugins/loader.hpp"
#include "stages/builtin.hpp"
#include "stages/generic/values.hpp"
#include "tools/cli/commands.hpp"
#include "tracemill/text.hpp"

namespace tracemill::cli {
namespace {

constexpr std::size_t reference_width = 100;
constexpr std::array<std::string_view, 3> families{"Readers", "Transforms", "Sinks"};

/// A name, what it holds, and its help.
using Entry = std::array<std::string, 3>;
using Entries = std::vector<Entry>;

/// How a record type is mentioned.
using Mention = std::string (*)(const RecordType&);

std::vector<const StageType*> types_in(const Registry& registry, std::string_view family) {
  std::vector<const StageType*> types;
  for (const StageType& type : registry.types()) {
    const bool is_sink = type.output == StageType::Output::none;
    const std::string_view its_family =
        is_sink ? "Sinks" : (type.inputs.empty() ? "Readers" : "Transforms");
    if (its_family == family && !type.is_alias()) types.push_back(&type);
  }
  std::ranges::sort(types, {}, &StageType::name);
  return types;
}

std::string first_sentence(const std::string& help) {
  const std::size_t stop = help.find(". ");
  return stop == std::string::npos ? help : help.substr(0, stop + 1);
}

std::string scope_of(const StageType& type) {
  if (type.scope == Scope::job) return "job";
  const std::string scope = type.scope == Scope::batch ? "batch" : "capture";
  return type.allows_job_scope ? scope + ", or job with `scope: job`" : scope;
}

/// Empty if it has none.
std::string former_names(const StageType& type, const Registry& registry) {
  std::vector<std::string> names;
  for (const StageType& alias : registry.types()) {
    if (alias.is_alias() && registry.find(alias.name) == &type) names.push_back(alias.name);
  }
  return join(names, ", ");
}

std::string_view name_of(OptionKind kind) {
  switch (kind) {
    case OptionKind::flag:
      return "true or false";
    case OptionKind::integer:
      return "integer";
    case OptionKind::real:
      return "number";
    case OptionKind::bytes:
      return "size";
    case OptionKind::list:
      return "list";
    case OptionKind::pairs:
      return "mapping";
    case OptionKind::text:
      break;
  }
  return "text";
}

Entries options_of(const StageType& type) {
  Entries entries;
  for (const Option& option : type.options) {
    std::string values(name_of(option.kind));
    std::string help = option.help;
    if (option.required) values += ", required";
    if (!option.fallback.empty()) values += ", default " + option.fallback;
    if (!option.choices.empty()) help += fmt::format(" (of: {})", join(option.choices, ", "));
    if (option.minimum) help += fmt::format(" (at least {})", *option.minimum);
    entries.push_back({option.name, values, help});
  }
  return entries;
}

Entries inputs_of(const StageType& type, Mention mention) {
  Entries entries;
  for (const StageType::Input& input : type.inputs) {
    std::string takes = input.type != nullptr ? mention(*input.type) : "any type";
    if (input.need == Need::optional) takes += ", optional";
    if (input.need == Need::one_or_more) takes += ", one or more";
    entries.push_back({input.name, takes, input.help});
  }
  return entries;
}

Entries columns_of(const RecordType& record) {
  Entries entries;
  for (const Column& column : record.columns) {
    entries.push_back({column.name, std::string(generic::kind_name(column.kind)), column.help});
  }
  return entries;
}

/// Empty for a sink.
std::string output_of(const StageType& type, Mention mention) {
  if (type.output == StageType::Output::none) return "";
  std::string rows = type.output == StageType::Output::table ? "a table" : "the input's type";
  if (type.output_type != nullptr) rows = mention(*type.output_type);
  return fmt::format("{} ({})", type.output_help, rows);
}

/// Appends `text` to `lead`, breaking lines between words and indenting them as far as `lead`.
std::string wrapped(const std::string& lead, std::string_view text) {
  std::string lines;
  std::string line = lead;
  const auto end_line = [&] {
    lines += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
    line.assign(lead.size(), ' ');
  };
  for (const std::string_view word : split(text, ' ')) {
    if (line.size() > lead.size() && line.size() + word.size() > reference_width) end_line();
    line.append(word) += ' ';
  }
  end_line();
  return lines;
}

std::string text_table(std::string_view title, const Entries& entries) {
  if (entries.empty()) return "";
  std::size_t name_width = 0;
  std::size_t kind_width = 0;
  for (const auto& [name, kind, help] : entries) {
    name_width = std::max(name_width, name.size());
    if (!kind.empty()) kind_width = std::max(kind_width, kind.size() + 2);
  }
  std::string text = fmt::format("\n{}\n", title);
  for (const auto& [name, kind, help] : entries) {
    text += wrapped(fmt::format("  {:{}}  {:{}}", name, name_width, kind, kind_width), help);
  }
  return text;
}

/// Keeps a placeholder such as <rank> from being taken for HTML, and a bar from ending a cell.
std::string markdown(std::string_view text, bool in_table = false) {
  std::string escaped;
  bool in_code = false;
  for (const char c : text) {
    if (c == '`') in_code = !in_code;
    if ((c == '|' && in_table) || (!in_code && (c == '<' || c == '*'))) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string markdown_table(std::string_view heads, const Entries& entries) {
  if (entries.empty()) return "";
  std::string text = fmt::format("\n| {} |\n|---|---|---|\n", heads);
  for (const auto& [name, kind, help] : entries) {
    text += fmt::format("| `{}` | {} | {} |\n", name, markdown(kind, true), markdown(help, true));
  }
  return text;
}

std::string plain_name(const RecordType& record) {
  return record.name;
}

std::string link_to(const RecordType& record) {
  return fmt::format("[{}](#{}-rows)", record.name, to_lower(record.name));
}

std::string markdown_section(const StageType& type, const Registry& registry) {
  std::string text =
      fmt::format("\n### {}\n\n{}\n\nScope: {}.", type.name, markdown(type.help), scope_of(type));
  if (const std::string output = output_of(type, link_to); !output.empty()) {
    text += fmt::format(" Output: {}.", markdown(output));
  }
  if (const std::string names = former_names(type, registry); !names.empty()) {
    text += fmt::format(" Former name, still accepted: `{}`.", names);
  }
  return text + '\n' + markdown_table("Input | Takes | Meaning", inputs_of(type, link_to)) +
         markdown_table("Option | Value | Meaning", options_of(type));
}

std::string record_sections(const Registry& registry) {
  std::map<std::string, const RecordType*> records;
  for (const StageType& type : registry.types()) {
    if (type.output_type != nullptr) records[type.output_type->name] = type.output_type;
    for (const StageType::Input& input : type.inputs) {
      if (input.type != nullptr) records[input.type->name] = input.type;
    }
  }
  std::string text =
      "\n## Columns\n\nWhat [generic stages](generic-stages.md) see of each record type. Times are "
      "in microseconds.\n";
  for (const auto& [name, record] : records) {
    text += fmt::format("\n### {} rows\n", name) +
            markdown_table("Column | Kind | Meaning", columns_of(*record));
  }
  return text;
}

std::string list_stages(const Registry& registry) {
  std::string text = "For a type's options, inputs and columns: tracemill stages TYPE\n";
  for (const std::string_view family : families) {
    Entries entries;
    for (const StageType* type : types_in(registry, family)) {
      const std::string origin = type->plugin.empty() ? "" : " (plugin)";
      entries.push_back({type->name, "", first_sentence(type->help) + origin});
    }
    text += text_table(family, entries);
  }
  return text;
}

std::string describe_stage(const StageType& type, const Registry& registry) {
  std::string text = wrapped(type.name + ": ", type.help) + "\nScope: " + scope_of(type) + '\n';
  if (!type.plugin.empty()) text += "Plugin: " + type.plugin + '\n';
  if (const std::string names = former_names(type, registry); !names.empty()) {
    text += "Former name, still accepted: " + names + '\n';
  }
  text += text_table("Options", options_of(type));
  text += text_table("Inputs", inputs_of(type, plain_name));
  if (const std::string output = output_of(type, plain_name); !output.empty()) {
    text += '\n' + wrapped("Output: ", output);
  }
  if (type.output_type != nullptr) text += text_table("Columns", columns_of(*type.output_type));
  return text;
}

std::string stages_page(const Registry& registry) {
  std::string index =
      "# Stage reference\n\nMade by `tracemill stages --markdown` from the stages' declarations. "
      "`tracemill stages TYPE` shows\none entry.\n\n";
  std::string sections;
  for (const std::string_view family : families) {
    std::vector<std::string> links;
    sections += fmt::format("\n## {}\n", family);
    for (const StageType* type : types_in(registry, family)) {
      links.push_back(fmt::format("[{}](#{})", type->name, to_lower(type->name)));
      sections += markdown_section(*type, registry);
    }
    index += fmt::format("- **{}**: {}\n", family, join(links, ", "));
  }
  return index + sections + record_sections(registry);
}

const StageType& require_type(const Registry& registry, const std::string& name) {
  if (const StageType* type = registry.find(name)) return *type;
  Words names;
  for (const StageType& type : registry.types()) names.push_back(type.name);
  const std::string hint = suggestion(name, names);
  throw UsageError(fmt::format("there is no stage type '{}'{}", name,
                               hint.empty() ? "; tracemill stages lists them" : hint));
}

}  // namespace

int stages_command(const Words& words) {
  Arguments arguments("stages [TYPE]",
                      "Lists the stage types, or shows one's options, inputs and columns.",
                      {"tracemill stages op_summary_reader"});
  arguments.repeatable("plugin", "FILE", "include this plugin's stages")
      .flag("markdown", "print the whole reference as Markdown");
  if (!arguments.parse(words)) return 0;
  const Words types = arguments.operands(0, arguments.has("markdown") ? 0 : 1);

  Registry registry;
  register_builtin_stages(registry);
  Plugins plugins(registry);
  plugins.load_from_environment();
  for (const std::string& file : arguments.values("plugin")) plugins.load(file);

  if (arguments.has("markdown")) {
    fmt::print("{}", stages_page(registry));
  } else if (types.empty()) {
    fmt::print("{}", list_stages(registry));
  } else {
    fmt::print("{}", describe_stage(require_type(registry, types.front()), registry));
  }
  return 0;
}

}  // namespace tracemill::cli
