#include "engine/run/outcomes.hpp"
#include "engine/run/plan.hpp"
#include "engine/system/event_loop.hpp"
#include "engine/system/pager.hpp"

namespace tracemill::engine {
namespace {

void revisit(Graph& graph, Phase phase, const RunSettings& settings, JobState& job) {
  std::vector<CaptureOutcome*> outcomes;
  std::vector<const Capture*> captures;
  for (CaptureOutcome& outcome : job.outcomes) {
    if (!outcome.in_job) continue;
    outcomes.push_back(&outcome);
    captures.push_back(outcome.capture);
  }
  graph.run_captures(phase, captures, [&](std::size_t index, const auto& workspace) {
    const Results results = workspace->results();
    add_problems(*outcomes[index], results.problems);
    std::vector<WrittenFile>& files = job.files.at(captures[index]);
    files.insert(files.end(), results.files.begin(), results.files.end());
    if (settings.keep_alive) settings.keep_alive(workspace);
  });
}

}  // namespace

void run_later_phases(Graph& graph, Phase last_phase, const Runtime& runtime,
                      const RunSettings& settings, JobState& job) {
  // One workspace for all job phases, since later ones get records that point into it.
  const std::atomic<int>& interrupted = runtime.loop->interrupted();
  const auto workspace = std::make_shared<Workspace>(nullptr, *runtime.out, interrupted);
  if (settings.keep_alive) settings.keep_alive(workspace);

  Pager pager(runtime.memory, [&] { return runtime.out->new_staging_path(); });
  const std::size_t earlier_problems = job.problems.size();
  for (Phase phase = 1; phase <= last_phase && interrupted == 0; ++phase) {
    if (!is_job_phase(phase)) {
      revisit(graph, phase, settings, job);
      continue;
    }
    graph.run_job(phase, workspace);
    Results so_far = workspace->results();
    job.files[nullptr] = std::move(so_far.files);
    job.problems.resize(earlier_problems);
    job.problems.insert(job.problems.end(), so_far.problems.begin(), so_far.problems.end());
  }
}

}  // namespace tracemill::engine
