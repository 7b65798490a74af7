// A regression in words, for the console, mail and the index page.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "stages/history/regression.hpp"
#include "stages/history/run_profile.hpp"

namespace tracemill::history {

/// "812.4 ms", with more decimals for short times.
std::string milliseconds(double time_ms);

/// The verdict and its figures, in one sentence.
std::string headline(const Regression& regression);

/// What else is worth saying, a sentence each.
std::vector<std::string> details(const Regression& regression);

/// The headline and the indented details, safe for a terminal.
std::vector<std::string> console_lines(const Regression& regression);

std::string to_markdown(std::string_view job, const Night& night, const Regression& regression);

/// A night in Prometheus's text format. `job` must be a safe name.
std::string to_prometheus(std::string_view job, const RunProfile& profile,
                          const Regression& regression);

}  // namespace tracemill::history
