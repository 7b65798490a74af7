// A Boost.Asio thread that does all the waiting: signals, a timer and child processes.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>

#include "tracemill/context.hpp"

namespace tracemill::engine {

class EventLoop {
 public:
  /// With `catch_signals`, the first SIGINT or SIGTERM sets `interrupted` and stops child
  /// processes, and the second ends the program at once.
  explicit EventLoop(bool catch_signals);
  ~EventLoop();

  /// The signal's number, or 0.
  const std::atomic<int>& interrupted() const { return interrupted_; }

  /// Calls `tick` on the loop's thread until `stop_ticking` returns.
  void tick_every(std::chrono::milliseconds period, std::function<void()> tick);
  void stop_ticking();

  /// `on_exit` is called exactly once, on the loop's thread.
  void launch(Program program, std::function<void(const ProgramExit&)> on_exit);

 private:
  class Thread;
  std::atomic<int> interrupted_ = 0;
  std::unique_ptr<Thread> thread_;
};

}  // namespace tracemill::engine
