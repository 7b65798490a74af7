#include "tools/cli/arguments.hpp"

#include <sstream>

#include <boost/program_options.hpp>
#include <fmt/core.h>

#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::cli {

namespace po = boost::program_options;

struct Arguments::Parser {
  static constexpr unsigned help_width = 100;

  std::string usage;
  std::string description;
  Words examples;
  po::options_description options{"Options", help_width, help_width * 2 / 3};
  po::variables_map values;
  Words operands;

  void print_help() const {
    std::ostringstream flags;
    flags << options;
    fmt::print("Usage: tracemill {}\n\n{}\n\n{}", usage, description, flags.str());
    if (!examples.empty()) fmt::print("\nExamples:\n  {}\n", join(examples, "\n  "));
  }

  std::string nearest_flag(std::string_view wrong) const {
    Words names;
    for (const auto& option : options.options()) names.push_back("--" + option->long_name());
    return suggestion(wrong.substr(0, wrong.find('=')), names);
  }
};

Arguments::Arguments(std::string usage, std::string description, Words examples)
    : parser_(new Parser{std::move(usage), std::move(description), std::move(examples)}) {}

Arguments::~Arguments() = default;

Arguments& Arguments::flag(const char* name, const char* help) {
  parser_->options.add_options()(name, help);
  return *this;
}

Arguments& Arguments::option(const char* name, const char* value_name, const char* help) {
  parser_->options.add_options()(name, po::value<std::string>()->value_name(value_name), help);
  return *this;
}

Arguments& Arguments::repeatable(const char* name, const char* value_name, const char* help) {
  parser_->options.add_options()(name, po::value<Words>()->value_name(value_name), help);
  return *this;
}

bool Arguments::parse(const Words& words) {
  flag("help,h", "show this help");
  // An abbreviation that works today would stop working when a flag is added.
  const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
  try {
    const auto parsed = po::command_line_parser(words).options(parser_->options).style(style).run();
    po::store(parsed, parser_->values);
    parser_->operands = po::collect_unrecognized(parsed.options, po::include_positional);
  } catch (const po::unknown_option& error) {
    throw UsageError(error.what() + parser_->nearest_flag(error.get_option_name()));
  } catch (const po::error& error) {
    throw UsageError(error.what());
  }
  if (has("help")) parser_->print_help();
  return !has("help");
}

bool Arguments::has(const std::string& name) const {
  return parser_->values.count(name) > 0;
}

std::optional<std::string> Arguments::value(const std::string& name) const {
  if (!has(name)) return std::nullopt;
  return parser_->values[name].as<std::string>();
}

Words Arguments::values(const std::string& name) const {
  return has(name) ? parser_->values[name].as<Words>() : Words();
}

std::string Arguments::required(const std::string& name) const {
  std::string text = value(name).value_or("");
  if (text.empty()) {
    throw UsageError(fmt::format("--{} is required; usage: tracemill {}", name, parser_->usage));
  }
  return text;
}

std::optional<std::int64_t> Arguments::number(const std::string& name, std::int64_t least) const {
  const auto text = value(name);
  if (!text) return std::nullopt;
  const auto parsed = parse_integer(*text);
  if (!parsed || *parsed < least) {
    throw UsageError(
        fmt::format("--{} takes a whole number from {}, not '{}'", name, least, *text));
  }
  return parsed;
}

Words Arguments::operands(std::size_t least, std::size_t most) const {
  const Words& operands = parser_->operands;
  if (operands.size() >= least && operands.size() <= most) return operands;
  throw UsageError(fmt::format("{}; usage: tracemill {}",
                               operands.size() < least
                                   ? "an argument is missing"
                                   : fmt::format("'{}' is one argument too many", operands[most]),
                               parser_->usage));
}

}  // namespace tracemill::cli
