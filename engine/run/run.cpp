#include "engine/run/run.hpp"

#include <filesystem>
#include <set>

#include <fmt/core.h>

#include "engine/base/meter.hpp"
#include "engine/files/staged_file.hpp"
#include "engine/run/outcomes.hpp"
#include "engine/run/plan.hpp"
#include "engine/store/manifest.hpp"
#include "engine/system/event_loop.hpp"
#include "tracemill/jobs.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::engine {
namespace {

const WrittenFile summary_file{.path = "summary.json", .stage = "(summary)"};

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

    const bool whole_job = !settings_.shard;
    if (whole_job) {
      // Until the new summary is there, none must vouch for a folder that is changing.
      out_->claim(summary_file);
      remove_quietly(out_->path_of(summary_file.path));
    }
    run_capture_phase();
    if (whole_job && !interrupted()) {
      source_.review(job_.outcomes);
      for (CaptureOutcome& outcome : job_.outcomes) add_problems(outcome, {});
      run_later_phases(graph_, plan_.last_phase(), runtime_, settings_, job_);
    }
    remove_stale_files(*out_, plan_.nodes(), captures_, whole_job && !interrupted());
    for (Problem& note : out_->outdated_caches()) job_.problems.push_back(std::move(note));

    RunReport report = make_report();
    if (whole_job && !interrupted()) {
      StagedFile summary(*out_, summary_file);
      summary.write(summary_json(pipeline_, settings_, report.status, job_));
      report.files.push_back(summary.publish());
    }
    return report;
  }

 private:
  bool interrupted() const { return loop_.interrupted() != 0; }

  std::shared_ptr<Discovery> discover() {
    const NumberSet ranks = NumberSet::parse(settings_.ranks).value();
    auto found = std::make_shared<Discovery>(source_.discover(settings_.inputs, settings_.output));
    std::vector<int> all;
    for (const FoundCapture& capture : found->captures) all.push_back(capture.capture.rank);
    std::set<int> known(all.begin(), all.end());
    known.insert(found->missing_ranks.begin(), found->missing_ranks.end());
    std::erase_if(known, [&](int rank) { return ranks.contains(rank); });
    ranks_left_out_.assign(known.begin(), known.end());

    std::erase_if(found->captures,
                  [&](const FoundCapture& c) { return !ranks.contains(c.capture.rank); });
    std::erase_if(found->missing_ranks, [&](int rank) { return !ranks.contains(rank); });
    if (found->captures.empty()) {
      throw UsageError(fmt::format("--ranks {} selects no capture; the input has ranks {}",
                                   settings_.ranks, as_ranges(all)));
    }
    return found;
  }

  void run_capture_phase() {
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

    job_.outcomes =
        outcomes_of(captures_, settings_.shard ? std::vector<int>() : discovery_->missing_ranks);
    job_.ranks_left_out = ranks_left_out_;
    if (settings_.merge) job_.problems = mark_unfinished(captures_, shards_, job_.outcomes);
    job_.problems.insert(job_.problems.end(), discovery_->problems.begin(),
                         discovery_->problems.end());
    for (const CaptureRun& run : captures_) {
      if (run.results) job_.files[&run.found->capture] = run.results->files;
    }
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
      if (run.found->state == FoundCapture::State::needs_preparing)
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

  RunReport make_report() const {
    RunReport report{.interrupted_by = loop_.interrupted(),
                     .regression = job_.regression,
                     .discovery = discovery_,
                     .outcomes = job_.outcomes,
                     .problems = job_.problems,
                     .files = logs_};
    for (const auto& [stage, line] : job_.announcements) report.announcements.push_back(line);
    for (const auto& [capture, files] : job_.files) {
      for (const WrittenFile& file : files) {
        if (!file.path.starts_with(state_folder_name)) report.files.push_back(file);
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
    report.status = status_of(job_.outcomes, job_.problems, wrote_anything);
    return report;
  }

  const Pipeline& pipeline_;
  const CaptureSource& source_;
  const RunSettings& settings_;
  std::vector<int> ranks_left_out_;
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

std::span<const int> tracemill::ranks_left_out(const Job& job) {
  return dynamic_cast<const engine::JobView&>(job).state().ranks_left_out;
}
