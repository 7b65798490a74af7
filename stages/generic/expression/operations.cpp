#include "stages/generic/expression/operations.hpp"

#include <fmt/core.h>

#include "stages/generic/mistakes.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::generic {
namespace {

const Operation& require_name(const std::string& name) {
  for (const Operation& operation : operators()) {
    if (operation.name == name) return operation;
  }
  std::vector<std::string> names;
  for (const Operation& function : functions()) {
    if (function.name == name) return function;
    names.emplace_back(function.name);
  }
  std::string hint = suggestion(name, names);
  if (hint.empty()) {
    hint = fmt::format("; the functions are {}, and a column name with brackets needs backticks",
                       join(names, ", "));
  }
  throw Mistake(fmt::format("there is no function '{}'{}", name, hint));
}

}  // namespace

const Operation& require_operation(const Expression& call) {
  const Operation& operation = require_name(call.name);
  const std::size_t given = call.operands.size();
  if (given >= operation.min_operands && given <= operation.max_operands) return operation;
  const bool too_few = given < operation.min_operands;
  throw Mistake(
      fmt::format("in {}, {} takes at {} {}", call.source, call.name, too_few ? "least" : "most",
                  counted(too_few ? operation.min_operands : operation.max_operands, "argument")));
}

}  // namespace tracemill::generic
