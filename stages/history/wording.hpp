// A regression in words and metrics, for the console, mail, the index page and alerts.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "stages/history/comparison.hpp"

namespace tracemill::history {

/// "812.4 ms", with more decimals for short times.
std::string milliseconds(double time_ms);
std::string signed_milliseconds(double time_ms);
/// "3.24 GiB"
std::string gibibytes(double bytes);
/// "23 days old", or "under a day old".
std::string age_in_words(std::int64_t captured_ns, std::int64_t now_ns);

/// The verdict and its figures, in one sentence.
std::string headline(const Regression& regression);

/// What else is worth saying, a sentence each.
std::vector<std::string> details(const Regression& regression);

/// The headline and the details, a line each.
std::string sentences_of(const Regression& regression);

/// The least that explains the night: its main cause or its failure, and what it lacks.
std::string remark(const Judgement& judgement);

/// The headline and the indented details, safe for a terminal.
std::vector<std::string> console_lines(const Regression& regression);

std::string to_markdown(std::string_view job, const Judgement& judgement, std::int64_t now_ns);

/// In Prometheus's text format. `job` must be a safe name.
std::string to_prometheus(std::string_view job, const Judgement& judgement, std::int64_t now_ns);

}  // namespace tracemill::history
