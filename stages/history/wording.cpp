#include "stages/history/wording.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::history {
namespace {

constexpr std::size_t most_of_a_kind = 5;
/// Causes below this share of the change are left to the JSON.
constexpr double smallest_share_told = 0.05;

/// Enough for three or four significant digits.
int decimals_for(double time_ms) {
  if (std::abs(time_ms) >= 100) return 1;
  return std::abs(time_ms) >= 1 ? 2 : 3;
}

std::string signed_milliseconds(double time_ms) {
  const int decimals = decimals_for(time_ms);
  return fmt::format("{:+.{}f} ms", round_to(time_ms, decimals) + 0.0, decimals);
}

std::string describe_baseline(const Change& change) {
  const std::string time = milliseconds(change.baseline_ms);
  if (change.baseline_labels.size() == 1) return time + " in " + change.baseline_labels.front();
  return fmt::format("{}, the median of {} nights", time, change.baseline_labels.size());
}

std::string describe(const Parts& parts) {
  return fmt::format("Compute {}, exposed communication {}, waiting {}, idle {}.",
                     signed_milliseconds(parts.compute_ms),
                     signed_milliseconds(parts.communication_ms),
                     signed_milliseconds(parts.waiting_ms), signed_milliseconds(parts.idle_ms));
}

std::string describe(const Cause& cause) {
  const std::string subject = cause.name + " " + signed_milliseconds(cause.change_ms());
  if (cause.baseline_calls == 0) return subject + ": a new operator.";
  if (cause.calls == 0) return subject + ": no longer called.";

  const double matters_ms = smallest_share_told * std::abs(cause.change_ms());
  std::vector<std::string> ways;
  if (std::abs(cause.more_calls_ms) > matters_ms) {
    ways.push_back(fmt::format("{:g} calls a step instead of {:g}", round_to(cause.calls, 1),
                               round_to(cause.baseline_calls, 1)));
  }
  if (std::abs(cause.slower_calls_ms) > matters_ms) {
    const double call_ms = cause.baseline_call_ms + cause.slower_calls_ms / cause.calls;
    ways.push_back(fmt::format("a call takes {} instead of {}", milliseconds(call_ms),
                               milliseconds(cause.baseline_call_ms)));
  }
  return fmt::format("{}: {}.", subject, join(ways, ", and "));
}

std::string describe(const Recurrence& recurrence) {
  return fmt::format("{} {} is in the findings of {} nights ({}), last in {}.",
                     recurrence.is_link ? "Link" : "Host", recurrence.name,
                     recurrence.labels.size(), join(recurrence.findings, ", "),
                     recurrence.labels.back());
}

void describe_change(const Regression& regression, std::vector<std::string>& lines) {
  const Change& change = *regression.change;
  lines.push_back(describe(change.parts));
  for (const Cause& cause :
       std::span(change.causes).first(std::min(most_of_a_kind, change.causes.size()))) {
    if (std::abs(cause.change_ms()) >= smallest_share_told * std::abs(change.ms())) {
      lines.push_back(describe(cause));
    }
  }
  if (change.baseline_labels.size() > 1) {
    lines.push_back(fmt::format("First seen in {}.", regression.since));
  }
}

/// Names from captures must not become links, markup or mentions.
std::string markdown_text(std::string_view text) {
  const std::string plain = printable(text);
  const auto is_word = [&](std::size_t index) {
    return index < plain.size() && std::isalnum(static_cast<unsigned char>(plain[index])) != 0;
  };
  std::string escaped;
  for (std::size_t index = 0; index < plain.size(); ++index) {
    const bool inert = plain[index] == '_' && is_word(index - 1) && is_word(index + 1);
    if (!inert && contains("\\`*_[]<>&|~@#", {&plain[index], 1})) escaped += '\\';
    escaped += plain[index];
  }
  return escaped;
}

}  // namespace

std::string milliseconds(double time_ms) {
  return fmt::format("{:.{}f} ms", time_ms, decimals_for(time_ms));
}

std::string headline(const Regression& regression) {
  if (regression.verdict == Verdict::not_comparable) {
    return fmt::format("Not comparable: {}.", regression.reason);
  }
  const std::string time = milliseconds(*regression.step_time_ms);
  if (regression.verdict == Verdict::baseline) {
    return fmt::format("Baseline: a step takes {}; there is no earlier night to compare with.",
                       time);
  }
  const Change& change = *regression.change;
  const std::string lead =
      regression.verdict == Verdict::unchanged
          ? fmt::format("Unchanged ({:+.1f}%)", round_to(change.pct(), 1) + 0.0)
          : fmt::format("{} by {:.1f}%", change.ms() > 0 ? "Slower" : "Faster",
                        std::abs(change.pct()));
  return fmt::format("{}: a step takes {} against {} (noise {:.1f}%, threshold {:g}%).", lead, time,
                     describe_baseline(change), change.noise_pct, regression.threshold_pct);
}

std::vector<std::string> details(const Regression& regression) {
  std::vector<std::string> lines;
  if (regression.verdict == Verdict::slower || regression.verdict == Verdict::faster) {
    describe_change(regression, lines);
  }
  if (const auto& creep = regression.creep) {
    lines.push_back(fmt::format("Step time has crept up by {:.1f}% over the {} nights since {}.",
                                creep->pct, creep->nights, creep->since));
  }
  if (const auto& memory = regression.memory; memory && memory->grew) {
    lines.push_back(fmt::format("The memory peak grew by {:.1f}%, from {} to {}.", memory->pct,
                                readable_bytes(memory->baseline_bytes),
                                readable_bytes(memory->bytes)));
  }
  const std::size_t told = std::min(most_of_a_kind, regression.recurring.size());
  for (const Recurrence& recurrence : std::span(regression.recurring).first(told)) {
    lines.push_back(describe(recurrence));
  }
  lines.insert(lines.end(), regression.notes.begin(), regression.notes.end());
  return lines;
}

std::vector<std::string> console_lines(const Regression& regression) {
  std::vector<std::string> lines = {printable(headline(regression))};
  for (const std::string& line : details(regression)) lines.push_back("  " + printable(line));
  return lines;
}

std::string to_markdown(std::string_view job, const Night& night, const Regression& regression) {
  std::string text = fmt::format("## {}, {}\n\n**{}**\n", markdown_text(job),
                                 markdown_text(night.label), markdown_text(headline(regression)));
  const auto add_list = [&](std::string_view introduction, const auto& items) {
    if (!items.empty()) text += introduction;
    for (const std::string& item : items) text += fmt::format("- {}\n", markdown_text(item));
  };
  add_list("\n", details(regression));
  add_list("\nProblems:\n\n", night.profile.problems());
  add_list("\nFindings:\n\n", night.profile.findings());
  return text;
}

}  // namespace tracemill::history
