#include "engine/run/capture_phase.hpp"

#include "engine/store/manifest.hpp"

namespace tracemill::engine {
namespace {

bool is_ready(const CaptureRun& run) {
  return run.found->is_ready();
}

}  // namespace

void CapturePhase::reuse(std::span<CaptureRun> captures, const std::string& recipe) const {
  graph_->parallel_for(captures.size(), [&](std::size_t index) {
    CaptureRun& run = captures[index];
    if (!is_ready(run)) return;
    const Capture& capture = run.found->capture;
    run.fingerprint = input_fingerprint(capture, *out_);
    auto results = load_manifest(*out_, capture, recipe + run.fingerprint);
    if (!results && settings_->merge) {
      // Shards of version 0.1 took no host from a folder's name.
      Capture hostless = capture;
      hostless.host.clear();
      results = load_manifest(*out_, capture, recipe + input_fingerprint(hostless, *out_));
    }
    // A failed stage deserves another try, which only a run can give it.
    if (!results || (results->stage_failed && !settings_->merge)) return;
    if (!out_->keep_if_intact(results->files)) return;
    run.results = std::move(results);
    run.reused = true;
  });
}

void CapturePhase::run(std::span<CaptureRun> captures, const std::string& recipe) const {
  std::vector<CaptureRun*> runs;
  std::vector<const Capture*> pending;
  for (CaptureRun& run : captures) {
    if (!is_ready(run) || run.results) continue;
    runs.push_back(&run);
    pending.push_back(&run.found->capture);
    remove_manifest(*out_, run.found->capture);
  }
  graph_->run_captures(0, pending,
                       [&](std::size_t index, const std::shared_ptr<Workspace>& workspace) {
                         const Capture& capture = *pending[index];
                         CaptureRun& run = *runs[index];
                         Results& results = run.results.emplace(workspace->results());
                         try {
                           // Results that are written in place may have replaced some of the input.
                           if (run.fingerprint.empty() || out_->overlaps(capture.path)) {
                             run.fingerprint = input_fingerprint(capture, *out_);
                           }
                           save_manifest(*out_, capture, recipe + run.fingerprint, results);
                         } catch (const std::exception& error) {
                           results.problems.push_back(
                               {Severity::damage, "manifest_not_written", {}, {}, error.what()});
                         }
                         if (settings_->keep_alive) settings_->keep_alive(workspace);
                       });
}

}  // namespace tracemill::engine
