#pragma once

#include <chrono>

#include "engine/flow/graph.hpp"

namespace tracemill::cli {

/// "12 of 64 captures, 412 MB/s, 0:07 left"
std::string progress_text(const engine::Progress& progress, double elapsed_seconds);

/// On standard error: a bar on a terminal, and otherwise a plain line now and then.
class ProgressDisplay {
 public:
  ProgressDisplay();
  ~ProgressDisplay() { clear(); }

  void show(const engine::Progress& progress);
  void clear();
  double elapsed_seconds() const;

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool on_terminal_;
  bool bar_showing_ = false;
  double next_line_seconds_;
};

}  // namespace tracemill::cli
