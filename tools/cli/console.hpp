// What the console says while a run goes on, and when it ends.
#pragma once

#include <chrono>
#include <cstdio>

#include "engine/run/run.hpp"

namespace tracemill::cli {

/// "12 of 64 captures, 412 MB/s, 0:07 left"
std::string progress_text(const engine::Progress& progress, double elapsed_seconds);

/// A bar on a terminal, and otherwise a plain line now and then.
class ProgressDisplay {
 public:
  explicit ProgressDisplay(std::FILE* stream = stderr);
  ~ProgressDisplay() { clear(); }

  void show(const engine::Progress& progress, double elapsed);
  void clear();
  double elapsed_seconds() const;

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::FILE* stream_;
  bool on_terminal_;
  bool bar_showing_ = false;
  double next_line_seconds_;
};

/// On standard error: the damage by rank and, unless `damage_only`, the notes.
void print_problems(const engine::RunReport& report, bool damage_only);

/// On standard output: what was written, what the stages announced, and the status.
void print_results(const engine::RunReport& report, const engine::RunSettings& settings,
                   double seconds);

void print_stats(const engine::RunReport& report);

}  // namespace tracemill::cli
