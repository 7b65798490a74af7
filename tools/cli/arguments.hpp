// One command's flags and operands, over Boost.Program_options.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tracemill/discovery.hpp"

namespace tracemill::cli {

using Words = std::vector<std::string>;

class Arguments {
 public:
  /// `usage` follows "tracemill " in the help; `examples` are lines that follow the flags.
  Arguments(std::string usage, std::string description, Words examples = {});
  ~Arguments();

  // `name` is "output", or "output,o" to have a short form too.

  Arguments& flag(const char* name, const char* help);
  Arguments& option(const char* name, const char* value_name, const char* help);
  Arguments& repeatable(const char* name, const char* value_name, const char* help);

  /// False if it printed the help instead. Throws UsageError.
  bool parse(const Words& words);

  bool has(const std::string& name) const;
  std::optional<std::string> value(const std::string& name) const;
  Words values(const std::string& name) const;
  std::string required(const std::string& name) const;
  /// A whole number of at least `least`.
  std::optional<std::int64_t> number(const std::string& name, std::int64_t least) const;

  /// Throws UsageError unless there are from `least` to `most`.
  Words operands(std::size_t least, std::size_t most) const;

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace tracemill::cli
