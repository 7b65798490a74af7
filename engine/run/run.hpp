// A whole run: discovery, the phases, cleaning up and summary.json.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "engine/config/pipeline.hpp"
#include "engine/flow/graph.hpp"
#include "tracemill/jobs.hpp"

namespace tracemill::engine {

struct Shard {
  int index = 0;
  int count = 1;
};

struct RunSettings {
  std::vector<std::string> inputs;
  std::string output;
  std::string ranks;  // a NumberSet; empty for all
  /// By job name, ranks that are missing although discovery cannot tell.
  std::map<std::string, std::vector<int>> lost_ranks;
  std::vector<std::string> plugins;
  std::size_t threads = 1;
  std::uint64_t memory = std::uint64_t{1} << 30;
  std::size_t piece_size = 512 << 10;
  /// Replace other people's files, and redo captures that an earlier run finished.
  bool force = false;

  /// Run the capture phase alone, on this share of the captures.
  std::optional<Shard> shard;
  /// Run the later phases alone, on what shards have left.
  bool merge = false;

  /// The flags that shaped the CaptureSource, which shards record so that `merge` can repeat them.
  std::vector<std::string> source_flags;
  std::vector<ForeignCache> foreign_caches;

  bool catch_signals = false;
  bool track_heap = false;
  /// Called a few times a second, from another thread.
  std::function<void(const Progress&)> on_progress;
  /// JSON values that summary.json has unless a stage gives better: at the top, and for each rank.
  std::map<std::string, std::string> summary_defaults;
  std::map<std::string, std::string> rank_summary_defaults;
  /// Gets what records point into, for a caller that looks at records after the run.
  std::function<void(std::shared_ptr<void>)> keep_alive;
};

enum class RunStatus { complete, partial, failed };

std::string_view to_string(RunStatus status);

struct StageCost {
  std::string stage;
  double busy_seconds = 0;
  std::uint64_t bytes_read = 0;
  std::uint64_t bytes_written = 0;
  std::uint64_t records = 0;
  std::uint64_t peak_heap_bytes = 0;
};

/// What a job's stages concluded, as they summarised it under "assessment".
struct Assessment {
  std::string state;
  std::string message;
};

struct JobReport {
  JobInfo info;
  RunStatus status = RunStatus::complete;
  bool regression = false;
  std::optional<Assessment> assessment;
  bool is_worst = false;
  std::vector<CaptureOutcome> outcomes;
  std::vector<std::string> announcements;
};

struct RunReport {
  RunStatus status = RunStatus::complete;
  int interrupted_by = 0;  // a signal
  bool regression = false;

  std::shared_ptr<const Discovery> discovery;  // owns the captures
  std::vector<JobReport> jobs;
  std::vector<CaptureOutcome> outcomes;  // of all jobs
  std::vector<Problem> problems;
  std::vector<std::string> announcements;  // the main job's
  std::vector<WrittenFile> files;          // results, new or kept; not the engine's own
  std::size_t captures_finished = 0;
  std::size_t captures_reused = 0;
  std::vector<StageCost> costs;

  int exit_status() const;
};

/// Throws if the run cannot start: UsageError if the caller is to blame.
RunReport run_pipeline(const Pipeline& pipeline, const CaptureSource& source,
                       const RunSettings& settings);

}  // namespace tracemill::engine
