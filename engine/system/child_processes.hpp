#pragma once

#include <functional>
#include <memory>

#include "tracemill/context.hpp"

namespace boost::asio {
class io_context;
}

namespace tracemill::engine {

/// Runs programs within their limits of number and time. Used only on `io`'s thread.
class ChildProcesses {
 public:
  explicit ChildProcesses(boost::asio::io_context& io);
  ~ChildProcesses();

  void launch(Program program, std::function<void(const ProgramExit&)> on_exit);
  /// Kills those that run, and refuses the rest from now on.
  void stop_all();

 private:
  class Pool;
  std::unique_ptr<Pool> pool_;
};

}  // namespace tracemill::engine
