#include "stages/history/wording.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "stages/history/names.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::history {
namespace {

constexpr std::size_t most_of_a_kind = 5;
constexpr std::size_t most_of_a_finer_kind = 3;
/// Causes below this share of the change are left to the JSON.
constexpr double smallest_share_told = 0.05;
/// Of the step, where changes have cancelled out.
constexpr double smallest_share_if_unchanged = 0.01;
constexpr std::int64_t nanoseconds_per_day = 86'400'000'000'000;

/// Enough for three or four significant digits.
int decimals_for(double time_ms) {
  if (std::abs(time_ms) >= 100) return 1;
  return std::abs(time_ms) >= 1 ? 2 : 3;
}

std::string_view unit_of(const Regression& regression) {
  if (regression.steps_from == from_markers) return "a step";
  if (regression.steps_from == from_iterations) return "an iteration";
  return regression.steps_from == from_nothing ? "the whole capture" : "an inferred pass";
}

std::string describe_baseline(const Change& change) {
  const std::string time = milliseconds(change.baseline_ms());
  if (change.baseline_labels.size() == 1) return time + " in " + change.baseline_labels.front();
  return fmt::format("{}, the median of {} nights", time, change.baseline_labels.size());
}

std::string describe(const Parts& parts) {
  return fmt::format("Compute {}, exposed communication {}, waiting {}, idle {}.",
                     signed_milliseconds(parts.compute_ms),
                     signed_milliseconds(parts.communication_ms),
                     signed_milliseconds(parts.waiting_ms), signed_milliseconds(parts.idle_ms));
}

std::string operator_name(const Item& item) {
  if (item.detail.empty()) return item.name;
  return fmt::format("{} [{}]{}{}", item.name, item.detail, item.data_types.empty() ? "" : " ",
                     item.data_types);
}

std::string collective_name(const Item& item) {
  return fmt::format("{} ({})", item.name, item.detail);
}

std::string gap_name(const Item& item) {
  return "Idle during " + (item.name.empty() ? item.detail : item.name);
}

std::string how_it_changed(const Cause& cause) {
  if (cause.before.calls == 0) return cause.item.detail.empty() ? "a new operator" : "new";
  if (cause.after.calls == 0) return "no longer called";
  const double matters_ms = smallest_share_told * std::abs(cause.change_ms());
  std::vector<std::string> ways;
  if (std::abs(cause.more_calls_ms()) > matters_ms) {
    ways.push_back(fmt::format("{:g} calls instead of {:g}", round_to(cause.after.calls, 1),
                               round_to(cause.before.calls, 1)));
  }
  if (std::abs(cause.slower_calls_ms()) > matters_ms) {
    ways.push_back(fmt::format("a call takes {} instead of {}", milliseconds(cause.after.call_ms()),
                               milliseconds(cause.before.call_ms())));
  }
  return join(ways, ", and ");
}

/// "MatMulV2 +1.07 ms": the largest item in the part that moved most the way the whole did.
std::string main_cause(const Change& change) {
  struct Part {
    const char* name;
    double ms;
    const Causes* causes;
    std::string (*name_of)(const Item&);
  };
  const std::array parts = {
      Part{"compute", change.parts.compute_ms, &change.causes, operator_name},
      Part{"communication", change.parts.communication_ms, &change.collectives, collective_name},
      Part{"waiting", change.parts.waiting_ms, nullptr, nullptr},
      Part{"idle", change.parts.idle_ms, &change.host_gaps, gap_name}};
  const Part& part =
      *std::ranges::max_element(parts, {}, [&](const Part& one) { return one.ms * change.ms(); });
  if (part.causes != nullptr) {
    const auto cause = std::ranges::find_if(
        *part.causes, [&](const Cause& one) { return one.change_ms() * part.ms > 0; });
    if (cause != part.causes->end() && cause->change_ms() / part.ms > 1.0 / 3) {
      return part.name_of(cause->item) + " " + signed_milliseconds(cause->change_ms());
    }
  }
  return fmt::format("{} {}", part.name, signed_milliseconds(part.ms));
}

void describe_change(const Regression& regression, std::vector<std::string>& lines) {
  const Change& change = *regression.change;
  const bool unchanged = regression.verdict == Verdict::unchanged;
  const double smallest_ms = unchanged ? smallest_share_if_unchanged * change.baseline_ms()
                                       : smallest_share_told * std::abs(change.ms());
  std::vector<std::string> told;
  const auto tell = [&](const Causes& causes, std::size_t most, auto name_of, bool has_calls) {
    for (const Cause& cause : std::span(causes).first(std::min(most, causes.size()))) {
      if (std::abs(cause.change_ms()) < smallest_ms) break;
      told.push_back(fmt::format("{} {}{}.", name_of(cause.item),
                                 signed_milliseconds(cause.change_ms()),
                                 has_calls ? ": " + how_it_changed(cause) : ""));
    }
  };
  tell(change.causes, most_of_a_kind, operator_name, true);
  tell(change.shapes, most_of_a_finer_kind, operator_name, true);
  tell(change.collectives, most_of_a_finer_kind, collective_name, true);
  tell(change.host_gaps, most_of_a_finer_kind, gap_name, false);
  if (unchanged && told.empty()) return;
  lines.push_back(describe(change.parts));
  lines.insert(lines.end(), told.begin(), told.end());
  const bool standing_dates_it =
      regression.standing && regression.standing->since != regression.since &&
      regression.standing->change.baseline_labels == change.baseline_labels;
  if (regression.has_moved() && change.baseline_labels.size() > 1 && !standing_dates_it) {
    lines.push_back(fmt::format("First seen in {}.", regression.since));
  }
}

/// Whether the standing regression is just the verdict over again.
bool verdict_tells_standing(const Regression& regression) {
  return regression.verdict == Verdict::slower && regression.since == regression.standing->since &&
         regression.standing->change.ms() == regression.change->ms();
}

std::string finding_in_words(std::string kind) {
  static const std::map<std::string, std::string> words = {{"slow_compute", "slow computation"},
                                                           {"host_bound", "slow kernel launches"},
                                                           {"data_wait", "waiting for data"},
                                                           {"stall", "pauses"},
                                                           {"slow_link", "slow transfers"}};
  if (const auto found = words.find(kind); found != words.end()) return found->second;
  std::ranges::replace(kind, '_', ' ');
  return kind;
}

std::string describe(const Recurrence& recurrence) {
  std::vector<std::string> findings = recurrence.findings;
  for (std::string& kind : findings) kind = finding_in_words(kind);
  return fmt::format("{} {} is in the findings of {} nights, for {}: {}.",
                     recurrence.is_link ? "Link" : "Host", recurrence.name,
                     recurrence.labels.size(), join(findings, " and "),
                     join(recurrence.labels, ", "));
}

std::string as_sentence(const std::string& text) {
  return text.ends_with('.') ? text : text + '.';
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

std::string signed_milliseconds(double time_ms) {
  const int decimals = decimals_for(time_ms);
  return fmt::format("{:+.{}f} ms", round_to(time_ms, decimals) + 0.0, decimals);
}

std::string gibibytes(double bytes) {
  return fmt::format("{:.2f} GiB", bytes / (1 << 30));
}

std::string age_in_words(std::int64_t captured_ns, std::int64_t now_ns) {
  const std::int64_t days = (now_ns - std::max<std::int64_t>(captured_ns, 0)) / nanoseconds_per_day;
  return days < 1 ? "under a day old" : counted(days, "day") + " old";
}

std::string headline(const Regression& regression) {
  if (regression.verdict == Verdict::not_comparable) {
    const char* lead = regression.failed ? "Failed: " : "Not comparable: ";
    return as_sentence((regression.repeats.empty() ? lead : "Nothing new arrived: ") +
                       regression.reason);
  }
  const std::string time =
      fmt::format("{} takes {}", unit_of(regression), milliseconds(*regression.step_time_ms));
  if (regression.verdict == Verdict::baseline) {
    return fmt::format("Baseline: {}; there is no earlier night to compare with.", time);
  }
  const Change& change = *regression.change;
  const std::string lead =
      regression.verdict == Verdict::unchanged
          ? fmt::format("Unchanged ({:+.1f}%)", round_to(change.pct(), 1) + 0.0)
          : fmt::format("{} by {:.1f}%", change.ms() > 0 ? "Slower" : "Faster",
                        std::abs(change.pct()));
  return fmt::format("{}: {} against {} (noise {:.1f}%, threshold {:g}%).", lead, time,
                     describe_baseline(change), change.noise_pct, regression.threshold_pct);
}

std::vector<std::string> details(const Regression& regression) {
  std::vector<std::string> lines;
  if (regression.change && !regression.was_judged()) {
    lines.push_back(fmt::format("Without a verdict: {} takes {} against {}.", unit_of(regression),
                                milliseconds(*regression.step_time_ms),
                                describe_baseline(*regression.change)));
  }
  if (regression.change) describe_change(regression, lines);
  if (const auto& standing = regression.standing; standing && !verdict_tells_standing(regression)) {
    lines.push_back(
        fmt::format("Standing regression: {:.1f}% slower since {}, mostly {}. It stays until the "
                    "job recovers or you run "
                    "'tracemill accept'.",
                    standing->change.pct(), standing->since, main_cause(standing->change)));
  }
  if (const auto& creep = regression.creep) {
    lines.push_back(fmt::format("Step time has crept up by {:.1f}% over the {} nights since {}.",
                                creep->pct, creep->nights, creep->since));
  }
  if (const auto& memory = regression.memory;
      memory && std::abs(memory->pct) > regression.threshold_pct) {
    lines.push_back(fmt::format("The memory peak {} by {:.1f}%, from {} to {}.",
                                memory->grew ? "grew" : "fell", std::abs(memory->pct),
                                gibibytes(static_cast<double>(memory->baseline_bytes)),
                                gibibytes(static_cast<double>(memory->bytes))));
  }
  if (const auto& mfu = regression.mfu;
      mfu && 100 * std::abs(mfu->pct / mfu->baseline_pct - 1) > regression.threshold_pct) {
    lines.push_back(fmt::format("MFU went from {:.1f}% to {:.1f}%.", mfu->baseline_pct, mfu->pct));
  }
  const std::size_t told = std::min(most_of_a_kind, regression.recurring.size());
  for (const Recurrence& recurrence : std::span(regression.recurring).first(told)) {
    lines.push_back(describe(recurrence));
  }
  lines.insert(lines.end(), regression.notes.begin(), regression.notes.end());
  return lines;
}

std::string sentences_of(const Regression& regression) {
  std::string text = printable(headline(regression));
  for (const std::string& line : details(regression)) text += "\n" + printable(line);
  return text;
}

std::string remark(const Judgement& judgement) {
  const auto& [night, regression] = judgement;
  const auto first_sentence = [](const std::string& text) {
    return as_sentence(text.substr(0, text.find(". ")));
  };
  std::vector<std::string> sentences;
  if (regression.verdict == Verdict::not_comparable) {
    sentences.push_back(first_sentence(regression.reason));
  } else if (regression.verdict == Verdict::slower && !regression.new_findings.empty()) {
    sentences.push_back(first_sentence(regression.new_findings.front()));
  } else if (regression.has_moved()) {
    sentences.push_back(as_sentence(main_cause(*regression.change)));
  }
  if (!regression.incomplete_ranks.empty()) {
    const bool is_one = regression.incomplete_ranks.size() == 1;
    sentences.push_back(fmt::format("{} {} {} missing or damaged.", is_one ? "Rank" : "Ranks",
                                    as_ranges(regression.incomplete_ranks), is_one ? "is" : "are"));
  } else if (!regression.failed && !night.profile.problems().empty()) {
    sentences.push_back(first_sentence(night.profile.problems(0)));
  }
  if (night.accepted) sentences.emplace_back("Accepted as the normal pace.");
  return printable(join(sentences, " "));
}

std::vector<std::string> console_lines(const Regression& regression) {
  std::vector<std::string> lines = {printable(headline(regression))};
  for (const std::string& line : details(regression)) lines.push_back("  " + printable(line));
  return lines;
}

std::string to_markdown(std::string_view job, const Judgement& judgement, std::int64_t now_ns) {
  const auto& [night, regression] = judgement;
  std::string text = fmt::format("## {}, {}\n\n**{}**\n", markdown_text(job),
                                 markdown_text(night.label), markdown_text(headline(regression)));
  const auto add_list = [&](std::string_view introduction, const auto& items) {
    if (!items.empty()) text += introduction;
    for (const std::string& item : items) text += fmt::format("- {}\n", markdown_text(item));
  };
  const auto add_paragraph = [&](std::string_view lead, const std::string& sentence) {
    if (!sentence.empty()) text += fmt::format("\n{}{}\n", lead, markdown_text(sentence));
  };
  add_list("\n", details(regression));
  if (const auto& captured = regression.captured_ns) {
    text += fmt::format("\nThe latest captures are from {}, {}.\n", utc_date(*captured),
                        age_in_words(*captured, now_ns));
  }
  add_paragraph("Assessment: ", night.profile.assessment());
  add_list("\nProblems:\n\n", night.profile.problems());
  add_list("\nFindings:\n\n", night.profile.findings());
  add_paragraph("Top opportunity: ", night.profile.top_opportunity().message());
  return text;
}

}  // namespace tracemill::history
