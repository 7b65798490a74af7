// The option `steps`, which --steps sets.
#pragma once

#include "tracemill/numbers.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::timeline {

inline void check_steps_option(Check& check) {
  const std::string& text = check.options().text("steps");
  if (!NumberSet::parse(text)) {
    check.error("steps", "'" + text + "' is not a list of steps such as 3-5,8");
  }
}

inline NumberSet chosen_steps(const Context& context) {
  return NumberSet::parse(context.options().text("steps")).value();
}

}  // namespace tracemill::timeline
