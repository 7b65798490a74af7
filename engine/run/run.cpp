#include "engine/run/run.hpp"

#include <filesystem>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "engine/base/meter.hpp"
#include "engine/files/staged_file.hpp"
#include "engine/run/jobs.hpp"
#include "engine/run/outcomes.hpp"
#include "engine/run/plan.hpp"
#include "engine/store/manifest.hpp"
#include "engine/system/event_loop.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::engine {
namespace {

WrittenFile summary_file(const std::string& folder) {
  return {.path = folder == "." ? "summary.json" : folder + "/summary.json", .stage = "(summary)"};
}

class Run {
 public:
  // Discovery comes first, so that a run with no input leaves no OUT behind, and so that a signal
  // simply ends the program while there is nothing to tidy up.
  Run(const Pipeline& pipeline, const CaptureSource& source, const RunSettings& settings)
      : pipeline_(pipeline),
        source_(source),
        settings_(settings),
        discovery_(discover()),
        loop_(settings.catch_signals),
        out_(std::make_shared<OutputFolder>(
            settings.output, settings.shard ? std::optional(settings.shard->index) : std::nullopt,
            settings.force)),
        plan_(pipeline, job_),
        runtime_{out_.get(), &loop_, settings.threads, settings.memory, settings.piece_size},
        graph_(plan_.nodes(), runtime_) {
    job_.output_folder = settings.output;
    out_->watch_for(settings.foreign_caches);
    if (settings.keep_alive) settings.keep_alive(out_);
    if (settings.on_progress) {
      loop_.tick_every(std::chrono::milliseconds(200),
                       [this] { settings_.on_progress(graph_.progress()); });
    }
  }

  ~Run() { loop_.stop_ticking(); }

  RunReport execute() {
    std::optional<HeapTracking> heap_tracking;
    if (settings_.track_heap) heap_tracking.emplace();

    if (!settings_.shard) withdraw_summaries();
    Jobs jobs = run_capture_phase();
    if (!settings_.shard && !interrupted()) jobs.run(job_, *out_, [this] { return run_job(); });
    const bool finished = !settings_.shard && !interrupted();
    remove_stale_files(*out_, plan_.nodes(), captures_,
                       finished ? jobs.infos() : std::span<const JobInfo>());

    std::vector<JobReport> reports = jobs.reports();
    JobResults all = jobs.combined(reports);
    for (Problem& note : out_->outdated_caches()) all.problems.push_back(std::move(note));
    RunReport report = make_report(all, std::move(reports));
    if (finished) write_summaries(jobs, all, report);
    return report;
  }

 private:
  bool interrupted() const { return loop_.interrupted() != 0; }

  std::shared_ptr<Discovery> discover() {
    auto found = std::make_shared<Discovery>(source_.discover(settings_.inputs, settings_.output));
    std::set<int> all;
    for (const FoundCapture& capture : found->captures) all.insert(capture.capture.rank);
    for (FoundJob& job : found->jobs) {
      const auto lost = settings_.lost_ranks.find(job.name);
      if (lost == settings_.lost_ranks.end()) continue;
      job.missing_ranks.insert(job.missing_ranks.end(), lost->second.begin(), lost->second.end());
      std::ranges::sort(job.missing_ranks);
    }
    supersede_other_jobs(*found);
    ranks_left_out_ = select_ranks(*found, NumberSet::parse(settings_.ranks).value());
    if (found->captures.empty()) {
      throw UsageError(fmt::format("--ranks {} selects no capture; the input has ranks {}",
                                   settings_.ranks,
                                   as_ranges(std::vector(all.begin(), all.end()))));
    }
    // Missing ranks are for the merge to report.
    for (FoundJob& job : found->jobs) {
      if (settings_.shard) job.missing_ranks.clear();
    }
    return found;
  }

  /// Until the new summaries are there, none must vouch for a folder that is changing.
  void withdraw_summaries() {
    const auto withdraw = [this](const WrittenFile& summary) {
      out_->claim(summary);
      remove_quietly(out_->path_of(summary.path));
    };
    withdraw(summary_file("."));
    if (discovery_->jobs.size() == 1) return;
    for (const FoundJob& job : discovery_->jobs) withdraw(summary_file(folder_of(job)));
  }

  bool run_job() {
    source_.review(job_.outcomes);
    for (CaptureOutcome& outcome : job_.outcomes) add_problems(outcome, {});
    run_later_phases(graph_, plan_.last_phase(), runtime_, settings_, job_);
    plan_.end_job();
    return !interrupted();
  }

  void write_summaries(const Jobs& jobs, const JobResults& all, RunReport& report) {
    const auto write = [&](const std::string& folder, const std::string& text) {
      StagedFile summary(*out_, summary_file(folder));
      summary.write(text);
      report.files.push_back(summary.publish());
    };
    for (std::size_t at = 0; report.jobs.size() > 1 && at < report.jobs.size(); ++at) {
      // As if it were the run's only job.
      JobReport job = report.jobs[at];
      const std::string folder = std::exchange(job.info.folder, ".");
      job.info.is_main = true;
      write(folder, summary_json(pipeline_, settings_, job.status, jobs.results(at), {&job, 1}));
    }
    write(".", summary_json(pipeline_, settings_, report.status, all, report.jobs));
  }

  Jobs run_capture_phase() {
    const CapturePhase phase(graph_, *out_, settings_);
    if (settings_.merge) {
      shards_ = load_shard_plan(settings_.output).value();
      choose_captures();
      phase.reuse(captures_, shards_.recipe);
    } else {
      const std::string recipe = recipe_fingerprint(pipeline_, settings_.plugins);
      if (settings_.shard) plan_shards(recipe);
      choose_captures();
      prepare_captures();
      if (!settings_.force) phase.reuse(captures_, recipe);
      phase.run(captures_, recipe);
    }

    std::vector<CaptureOutcome> outcomes = outcomes_of(captures_);
    std::vector<Problem> problems;
    if (settings_.merge) problems = mark_unfinished(captures_, shards_, outcomes);
    problems.insert(problems.end(), discovery_->problems.begin(), discovery_->problems.end());
    return {*discovery_, ranks_left_out_, captures_, std::move(outcomes), problems};
  }

  void plan_shards(const std::string& recipe) {
    std::vector<const Capture*> all;
    for (const FoundCapture& found : discovery_->captures) all.push_back(&found.capture);
    shards_ = {.count = settings_.shard->count,
               .ranks = settings_.ranks,
               .pipeline_name = pipeline_.name,
               .pipeline = to_yaml(pipeline_),
               .plugins = settings_.plugins,
               .recipe = recipe,
               .owners = share_out(all, settings_.shard->count, *out_),
               .source_flags = settings_.source_flags};
    for (const std::string& input : settings_.inputs)
      shards_.inputs.push_back(std::filesystem::weakly_canonical(absolute_path(input)));
    save_shard_plan(*out_, settings_.shard->index, shards_);
  }

  void choose_captures() {
    captures_.clear();
    for (const FoundCapture& found : discovery_->captures) {
      if (!settings_.shard || shards_.owner_of(found.capture) == settings_.shard->index)
        captures_.push_back({&found});
    }
  }

  void prepare_captures() {
    std::vector<const Capture*> unprepared;
    for (const CaptureRun& run : captures_) {
      using enum FoundCapture::State;
      if (run.found->state == needs_preparing || run.found->state == may_be_prepared)
        unprepared.push_back(&run.found->capture);
    }
    if (unprepared.empty() || !plan_.has_phase(preparing_phase)) return;

    std::vector<Results> results(unprepared.size());
    graph_.run_captures(preparing_phase, unprepared, [&](std::size_t index, const auto& workspace) {
      results[index] = workspace->results();
    });
    const std::shared_ptr<Discovery> before = std::exchange(discovery_, discover());
    for (std::size_t index = 0; index < unprepared.size(); ++index) {
      logs_.insert(logs_.end(), results[index].files.begin(), results[index].files.end());
      for (FoundCapture& found : discovery_->captures) {
        if (found.capture.path != unprepared[index]->path) continue;
        const std::vector<Problem>& problems = results[index].problems;
        found.problems.insert(found.problems.begin(), problems.begin(), problems.end());
      }
    }
    choose_captures();
  }

  RunReport make_report(const JobResults& all, std::vector<JobReport> jobs) const {
    RunReport report{.interrupted_by = loop_.interrupted(),
                     .regression = all.regression,
                     .discovery = discovery_,
                     .jobs = std::move(jobs),
                     .outcomes = all.outcomes,
                     .problems = all.problems,
                     .files = logs_};
    for (const auto& [stage, line] : all.announcements) report.announcements.push_back(line);
    for (const auto& [capture, files] : all.files) {
      for (const WrittenFile& file : files) {
        if (!is_state_file(file.path)) report.files.push_back(file);
      }
    }
    for (const CaptureRun& run : captures_) {
      report.captures_finished += run.results ? 1 : 0;
      report.captures_reused += run.reused ? 1 : 0;
    }
    for (const auto& [stage, meter] : plan_.meters()) {
      report.costs.push_back({stage, static_cast<double>(meter.busy_ns) / 1e9, meter.bytes_read,
                              meter.bytes_written, meter.records_emitted, meter.peak_heap_bytes});
    }
    // What a shard leaves for the merge may all be under .tracemill/.
    const bool wrote_anything = settings_.shard || !report.files.empty();
    report.status = status_of(all.outcomes, all.problems, wrote_anything);
    return report;
  }

  const Pipeline& pipeline_;
  const CaptureSource& source_;
  const RunSettings& settings_;
  std::vector<std::vector<int>> ranks_left_out_;  // by job
  std::shared_ptr<Discovery> discovery_;
  EventLoop loop_;
  std::shared_ptr<OutputFolder> out_;
  JobState job_;
  Plan plan_;
  Runtime runtime_;
  Graph graph_;
  ShardPlan shards_;
  std::vector<CaptureRun> captures_;
  std::vector<WrittenFile> logs_;  // what preparing stages wrote
};

}  // namespace

RunReport run_pipeline(const Pipeline& pipeline, const CaptureSource& source,
                       const RunSettings& settings) {
  return Run(pipeline, source, settings).execute();
}

}  // namespace tracemill::engine
