#include <algorithm>
#include <cstdio>

#include <fmt/core.h>
#include <sys/resource.h>

#include "tools/cli/console.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::cli {
namespace {

constexpr std::size_t max_damage_lines = 40;
constexpr std::size_t max_note_lines = 10;
constexpr std::size_t max_job_lines = 12;

/// Names come from captures, and must not steer the terminal. A closed pipe is no reason to fail.
void print_line(std::FILE* stream, std::string_view line) {
  std::fputs((printable(line) + '\n').c_str(), stream);
}

std::string ranks_text(std::span<const int> ranks, const engine::JobReport& job) {
  return fmt::format("rank{} {}{}", ranks.front() == ranks.back() ? "" : "s", as_ranges(ranks),
                     job.info.folder == "." ? "" : " of " + job.info.name);
}

/// One line for all the ranks that have the very same problem.
std::vector<std::string> problem_lines(const engine::RunReport& report, Severity severity) {
  std::vector<std::string> lines;
  for (const Problem& problem : report.problems) {
    if (problem.severity == severity) lines.push_back(problem.to_string());
  }
  for (const engine::JobReport& job : report.jobs) {
    std::vector<std::string> texts;
    std::map<std::string, std::vector<int>> ranks_by_text;
    for (const CaptureOutcome& outcome : job.outcomes) {
      for (const Problem& problem : outcome.problems) {
        if (problem.severity != severity) continue;
        const auto [entry, is_new] = ranks_by_text.try_emplace(problem.to_string());
        if (is_new) texts.push_back(entry->first);
        entry->second.push_back(outcome.rank);
      }
    }
    for (const std::string& text : texts) {
      lines.push_back(fmt::format("{}: {}", ranks_text(ranks_by_text[text], job), text));
    }
  }
  return lines;
}

void print_some(const std::vector<std::string>& lines, std::string_view label, std::size_t most) {
  for (std::size_t at = 0; at < std::min(lines.size(), most); ++at) {
    print_line(stderr, fmt::format("{}: {}", label, lines[at]));
  }
  if (lines.size() > most) {
    print_line(stderr,
               fmt::format("{}: and {} more, listed in summary.json", label, lines.size() - most));
  }
}

void print_files(const engine::RunReport& report, const std::string& output) {
  std::uint64_t bytes = 0;
  std::vector<std::string> job_wide;
  for (const engine::WrittenFile& file : report.files) {
    bytes += file.stamp.size;
    const std::size_t slash = file.path.find('/');
    const std::string top = slash == std::string::npos ? file.path : file.path.substr(0, slash + 1);
    const bool in_own_folder = file.capture == "." || file.path.starts_with(file.capture + '/');
    if (!in_own_folder && !top.empty() && std::ranges::count(job_wide, top) == 0)
      job_wide.push_back(top);
  }
  std::ranges::sort(job_wide);
  print_line(stdout, fmt::format("Wrote {} ({}) for {} to {}", counted(report.files.size(), "file"),
                                 readable_bytes(bytes),
                                 counted(report.captures_finished, "capture"), output));
  if (!job_wide.empty()) print_line(stdout, "  including " + join(job_wide, ", "));
}

std::string troubled_ranks(const engine::JobReport& job) {
  std::string text;
  for (const CaptureStatus status :
       {CaptureStatus::degraded, CaptureStatus::failed, CaptureStatus::missing}) {
    std::vector<int> ranks;
    for (const CaptureOutcome& outcome : job.outcomes) {
      if (outcome.status == status) ranks.push_back(outcome.rank);
    }
    if (ranks.empty()) continue;
    text += fmt::format("; {} {}", ranks_text(ranks, job), to_string(status));
  }
  return text;
}

void print_announcements(const engine::JobReport& job) {
  for (const std::string& announcement : job.announcements) {
    for (const std::string_view line : split(announcement, '\n')) print_line(stdout, line);
  }
}

/// The worst job and any that became slower in full, and then a line for each job.
void print_jobs(std::span<const engine::JobReport> jobs) {
  const bool any_assessed = std::ranges::any_of(jobs, &engine::JobReport::is_worst);
  std::vector<std::string> lines;
  for (const engine::JobReport& job : jobs) {
    const bool leads = any_assessed ? job.is_worst : job.info.is_main;
    if ((leads || job.regression) && !job.announcements.empty()) {
      print_line(stdout, fmt::format("Job {}:", job.info.name));
      print_announcements(job);
    }
    const std::string state =
        job.assessment ? job.assessment->state : std::string(to_string(job.status));
    lines.push_back(
        fmt::format("  {}: {}, {}", job.info.name, counted(job.outcomes.size(), "rank"), state));
  }
  const auto main = std::ranges::find_if(jobs, [](const auto& job) { return job.info.is_main; });
  print_line(stdout, fmt::format("{}, each in {}/; the top-level results are those of {}",
                                 counted(jobs.size(), "job"), jobs_folder_name, main->info.name));
  for (std::size_t at = 0; at < std::min(lines.size(), max_job_lines); ++at)
    print_line(stdout, lines[at]);
  if (lines.size() > max_job_lines) {
    print_line(stdout,
               fmt::format("  and {} more, listed in summary.json", lines.size() - max_job_lines));
  }
}

}  // namespace

void print_problems(const engine::RunReport& report, bool damage_only) {
  if (!damage_only) print_some(problem_lines(report, Severity::note), "note", max_note_lines);
  print_some(problem_lines(report, Severity::damage), "damage", max_damage_lines);
  if (report.interrupted_by != 0) {
    print_line(stderr, fmt::format("Interrupted. Kept {}; the same command goes on from there.",
                                   counted(report.captures_finished, "finished capture")));
  }
}

void print_results(const engine::RunReport& report, const engine::RunSettings& settings,
                   double seconds) {
  if (report.interrupted_by != 0) return;
  print_files(report, settings.output);
  if (report.captures_reused > 0 && !settings.merge) {
    print_line(stdout,
               fmt::format("  skipped {}", counted(report.captures_reused, "unchanged capture")));
  }
  if (report.jobs.size() == 1) {
    print_announcements(report.jobs.front());
  } else if (!settings.shard) {
    print_jobs(report.jobs);
  }
  std::string troubles;
  for (const engine::JobReport& job : report.jobs) troubles += troubled_ranks(job);
  const std::string subject =
      settings.shard ? fmt::format("Shard {} of {}", settings.shard->index, settings.shard->count)
                     : "Status";
  print_line(stdout, fmt::format("{}: {} in {:.1f} s{}", subject, to_string(report.status), seconds,
                                 troubles));
}

void print_stats(const engine::RunReport& report) {
  constexpr std::string_view row = "{:<36}{:>9}{:>11}{:>11}{:>13}{:>13}\n";
  std::vector<engine::StageCost> costs = report.costs;
  std::ranges::stable_sort(costs, std::greater(), &engine::StageCost::busy_seconds);
  fmt::print(row, "stage", "time (s)", "read", "written", "records", "peak memory");
  for (const engine::StageCost& cost : costs) {
    fmt::print(row, printable(cost.stage), fmt::format("{:.3f}", cost.busy_seconds),
               readable_bytes(cost.bytes_read), readable_bytes(cost.bytes_written),
               with_thousands(cost.records), readable_bytes(cost.peak_heap_bytes));
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("Peak resident memory: {}\n", readable_bytes(usage.ru_maxrss * 1024));
}

}  // namespace tracemill::cli
