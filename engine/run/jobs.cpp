#include "engine/run/jobs.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include <fmt/core.h>
#include <simdjson.h>

#include "engine/files/sources.hpp"
#include "engine/files/staged_file.hpp"
#include "engine/run/outcomes.hpp"
#include "tracemill/json_writer.hpp"

namespace tracemill::engine {
namespace {

constexpr const char* assessment_key = "assessment";

/// States that leave a fault possible come before those that rule one out. Of those, lost input
/// comes first, since a job without steps is often just a helper process beside the real ones.
constexpr auto states_from_worst = std::to_array<std::string_view>(
    {"faults", "incomplete", "not_judged", "inefficient", "healthy"});

/// The greatest is the newest job that has all its ranks or, failing that, the one with most.
using Standing = std::tuple<bool, std::size_t, std::size_t>;

Standing standing_of(const Discovery& discovery, std::size_t job, std::size_t usable,
                     bool all_usable) {
  const FoundJob& found = discovery.jobs[job];
  const bool is_whole = all_usable && found.missing_ranks.empty() && !found.lacks_ranks;
  return {is_whole, is_whole ? 0 : usable, job};
}

std::optional<Assessment> parse_assessment(const std::string& json) {
  simdjson::dom::parser parser;
  const auto root = parser.parse(json);
  std::string_view state;
  std::string_view message;
  if (root["state"].get(state) != simdjson::SUCCESS ||
      root["message"].get(message) != simdjson::SUCCESS) {
    return std::nullopt;
  }
  return Assessment{std::string(state), std::string(message)};
}

void mark_worst(std::span<JobReport> jobs) {
  if (std::ranges::none_of(jobs, [](const JobReport& job) { return job.assessment.has_value(); }))
    return;
  JobReport* worst = nullptr;
  const auto badness = [](const JobReport& job) {
    const auto* state =
        std::ranges::find(states_from_worst, job.assessment.value_or(Assessment()).state);
    return std::pair(states_from_worst.end() - state, job.info.is_main);
  };
  for (JobReport& job : jobs) {
    // Its silence must not let the others speak for the run.
    if (!job.assessment) job.assessment = {"incomplete", "It could not be analysed."};
    if (worst == nullptr || badness(job) >= badness(*worst)) worst = &job;
  }
  worst->is_worst = true;
}

std::string naming_its_job(const Assessment& assessment, const std::string& job) {
  std::string text;
  JsonWriter json(text);
  json.begin_object().key("state").text(assessment.state);
  json.key("message").text(fmt::format("{}: {}", job, assessment.message));
  json.key("job").text(job).end_object();
  return text;
}

}  // namespace

std::string folder_of(const FoundJob& job) {
  return fmt::format("{}/{}", jobs_folder_name, job.name);
}

void supersede_other_jobs(Discovery& discovery) {
  std::vector<std::size_t> usable(discovery.jobs.size());
  std::vector<std::size_t> all(discovery.jobs.size());
  for (const FoundCapture& found : discovery.captures) {
    ++all[found.job];
    usable[found.job] += found.state == FoundCapture::State::unusable ? 0 : 1;
  }
  Standing best;
  for (std::size_t job = 0; job < all.size(); ++job) {
    best = std::max(best, standing_of(discovery, job, usable[job], usable[job] == all[job]));
  }
  for (FoundCapture& found : discovery.captures)
    found.capture.superseded |= found.job != std::get<2>(best);
}

std::vector<std::vector<int>> select_ranks(Discovery& discovery, const NumberSet& ranks) {
  std::vector<std::set<int>> left_out(discovery.jobs.size());
  const auto leave_out = [&](std::size_t job, int rank) {
    if (!ranks.contains(rank)) left_out[job].insert(rank);
    return !ranks.contains(rank);
  };
  std::erase_if(discovery.captures, [&](const FoundCapture& found) {
    return leave_out(found.job, found.capture.rank);
  });
  std::map<std::size_t, std::size_t> new_index;
  for (const FoundCapture& found : discovery.captures) new_index[found.job];

  std::vector<FoundJob> kept;
  std::vector<std::vector<int>> lists;
  for (auto& [old_index, index] : new_index) {
    const std::size_t job = old_index;
    index = kept.size();
    std::erase_if(discovery.jobs[job].missing_ranks,
                  [&](int rank) { return leave_out(job, rank); });
    kept.push_back(std::move(discovery.jobs[job]));
    lists.emplace_back(left_out[job].begin(), left_out[job].end());
  }
  for (FoundCapture& found : discovery.captures) found.job = new_index[found.job];
  discovery.jobs = std::move(kept);
  return lists;
}

Jobs::Jobs(const Discovery& discovery, std::span<const std::vector<int>> ranks_left_out,
           std::span<const CaptureRun> captures, std::vector<CaptureOutcome> outcomes,
           const std::vector<Problem>& problems)
    : results_(discovery.jobs.size()), shared_problems_(problems.size()) {
  for (std::size_t at = 0; at < captures.size(); ++at) {
    const CaptureRun& run = captures[at];
    JobResults& job = results_[run.found->job];
    job.outcomes.push_back(std::move(outcomes[at]));
    if (run.results) job.files[&run.found->capture] = run.results->files;
  }
  for (std::size_t job = 0; job < results_.size(); ++job) {
    const FoundJob& found = discovery.jobs[job];
    add_missing_ranks(results_[job].outcomes, found.missing_ranks);
    results_[job].ranks_left_out = ranks_left_out[job];
    results_[job].problems = problems;
    infos_.push_back({found.name, found.role, results_.size() == 1 ? "." : folder_of(found)});
  }
  choose_leaders(discovery);
}

void Jobs::choose_leaders(const Discovery& discovery) {
  std::map<std::string, Standing> best_by_role;
  for (std::size_t job = 0; job < results_.size(); ++job) {
    const std::vector<CaptureOutcome>& outcomes = results_[job].outcomes;
    const std::size_t usable = std::ranges::count(outcomes, true, &CaptureOutcome::in_job);
    Standing& best = best_by_role[infos_[job].role];
    best = std::max(best, standing_of(discovery, job, usable, usable == outcomes.size()));
  }
  Standing overall;
  for (const auto& [role, best] : best_by_role) {
    infos_[std::get<2>(best)].leads_role = true;
    overall = std::max(overall, best);
  }
  main_ = std::get<2>(overall);
  infos_[main_].is_main = true;
}

void Jobs::run(JobState& state, OutputFolder& out, const std::function<bool()>& phases) {
  state.jobs = infos_;
  const auto take_turn = [&](std::size_t job) {
    JobResults& held = state;
    state.current = job;
    out.enter_job(infos_[job].folder);
    std::swap(held, results_[job]);
    const bool go_on = phases();
    std::swap(held, results_[job]);
    const SummaryKeys& keys = results_[job].summary[nullptr];
    if (const auto found = keys.find(assessment_key); found != keys.end()) {
      state.jobs[job].assessment = infos_[job].assessment = found->second;
    }
    return go_on;
  };
  for (std::size_t job = 0; job < results_.size(); ++job) {
    if (job != main_ && !take_turn(job)) return;
  }
  if (take_turn(main_) && results_.size() > 1) copy_to_top(out);
}

// Running its stages again would be slower, and would repeat whatever they do outside OUT.
void Jobs::copy_to_top(OutputFolder& out) {
  const std::string folder = infos_[main_].folder + '/';
  for (const auto& [capture, files] : results_[main_].files) {
    for (const WrittenFile& file : files) {
      if (!file.path.starts_with(folder) || file.path.starts_with(file.capture + '/')) continue;
      try {
        StagedFile copy(out, {file.path.substr(folder.size()), file.capture, file.stage});
        std::atomic<std::uint64_t> progress = 0;
        const InputFile original{.name = file.path, .path = out.path_of(file.path)};
        copy.copy(InputSource(original, progress), &original.path);
        copies_.push_back(copy.publish());
      } catch (const std::exception& error) {
        copying_problems_.push_back(
            {Severity::damage, "result_not_copied", file.stage, {}, error.what()});
      }
    }
  }
}

std::vector<JobReport> Jobs::reports() const {
  std::vector<JobReport> reports;
  reports.reserve(results_.size());
  for (std::size_t job = 0; job < results_.size(); ++job) {
    const JobResults& results = results_[job];
    const bool wrote_anything = std::ranges::any_of(results.files, [](const auto& entry) {
      return !std::ranges::all_of(entry.second, is_state_file, &WrittenFile::path);
    });
    JobReport& report = reports.emplace_back(
        JobReport{.info = infos_[job],
                  .status = status_of(results.outcomes, results.problems, wrote_anything),
                  .regression = results.regression,
                  .assessment = parse_assessment(infos_[job].assessment),
                  .outcomes = results.outcomes});
    for (const auto& [stage, line] : results.announcements) report.announcements.push_back(line);
  }
  mark_worst(reports);
  return reports;
}

JobResults Jobs::combined(std::span<const JobReport> reports) const {
  JobResults all = results_[main_];
  if (results_.size() == 1) return all;
  all.problems.resize(shared_problems_);
  for (std::size_t job = 0; job < results_.size(); ++job) {
    const JobResults& other = results_[job];
    const JobReport& report = reports[job];
    for (Problem problem : std::span(other.problems).subspan(shared_problems_)) {
      problem.message = fmt::format("in job {}: {}", report.info.name, problem.message);
      all.problems.push_back(std::move(problem));
    }
    if (report.is_worst && report.assessment) {
      all.summary[nullptr][assessment_key] = naming_its_job(*report.assessment, report.info.name);
    }
    if (job == main_) continue;
    all.regression |= other.regression;
    all.outcomes.insert(all.outcomes.end(), other.outcomes.begin(), other.outcomes.end());
    for (const auto& [capture, keys] : other.summary) {
      if (capture != nullptr) all.summary.emplace(capture, keys);
    }
    for (const auto& [capture, files] : other.files) {
      all.files[capture].insert(all.files[capture].end(), files.begin(), files.end());
    }
  }
  std::ranges::stable_sort(all.outcomes, {}, &CaptureOutcome::rank);
  all.files[nullptr].insert(all.files[nullptr].end(), copies_.begin(), copies_.end());
  all.problems.insert(all.problems.end(), copying_problems_.begin(), copying_problems_.end());
  return all;
}

}  // namespace tracemill::engine

namespace tracemill {

std::span<const JobInfo> all_jobs(const Job& job) {
  return dynamic_cast<const engine::JobView&>(job).state().jobs;
}

const JobInfo& this_job(const Job& job) {
  return all_jobs(job)[dynamic_cast<const engine::JobView&>(job).state().current];
}

std::span<const int> ranks_left_out(const Job& job) {
  return dynamic_cast<const engine::JobView&>(job).state().ranks_left_out;
}

}  // namespace tracemill
