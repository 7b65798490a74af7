// What is known of the job so far, and the view of it that job-scope stages get.
#pragma once

#include <map>
#include <mutex>

#include "engine/files/output_folder.hpp"
#include "tracemill/context.hpp"
#include "tracemill/jobs.hpp"

namespace tracemill::engine {

/// JSON values by key.
using SummaryKeys = std::map<std::string, std::string>;

struct JobResults {
  // Changed only between phases.
  std::vector<int> ranks_left_out;
  std::vector<CaptureOutcome> outcomes;
  std::vector<Problem> problems;
  std::map<const Capture*, std::vector<WrittenFile>> files;  // the job's own are under null

  // Changed by stages, under JobState's mutex.
  std::map<const Capture*, SummaryKeys> summary;          // the top level is under null
  std::multimap<std::size_t, std::string> announcements;  // by stage, whichever ended first
  bool regression = false;
};

/// The plan's stages point at one of these, which holds each job's results during its turn.
struct JobState : JobResults {
  std::string output_folder;
  std::vector<JobInfo> jobs;
  std::size_t current = 0;
  std::mutex mutex;
};

class JobView final : public Job {
 public:
  JobView(JobState& state, std::size_t stage) : state_(&state), stage_(stage) {}

  const JobState& state() const { return *state_; }

  std::span<const CaptureOutcome> captures() const override { return state_->outcomes; }
  std::span<const Problem> problems() const override { return state_->problems; }
  const std::string& output_folder() const override { return state_->output_folder; }

  void summarize(std::string key, std::string json) override {
    const std::lock_guard lock(state_->mutex);
    state_->summary[nullptr][std::move(key)] = std::move(json);
  }
  void summarize(const Capture& capture, std::string key, std::string json) override {
    const std::lock_guard lock(state_->mutex);
    state_->summary[&capture][std::move(key)] = std::move(json);
  }
  void announce(std::string line) override {
    const std::lock_guard lock(state_->mutex);
    state_->announcements.emplace(stage_, std::move(line));
  }
  void flag_regression() override {
    const std::lock_guard lock(state_->mutex);
    state_->regression = true;
  }

 private:
  JobState* state_;
  std::size_t stage_;
};

}  // namespace tracemill::engine
