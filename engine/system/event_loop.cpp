#include "engine/system/event_loop.hpp"

#include <csignal>
#include <deque>
#include <future>
#include <list>
#include <thread>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/process/args.hpp>
#include <boost/process/child.hpp>
#include <boost/process/exe.hpp>
#include <boost/process/group.hpp>
#include <boost/process/io.hpp>
#include <fmt/core.h>

namespace tracemill::engine {

namespace asio = boost::asio;
namespace process = boost::process;

namespace {

struct Request {
  Program program;
  std::function<void(const ProgramExit&)> on_exit;
};

struct Child {
  Child(Request request, asio::io_context& io) : request(std::move(request)), deadline(io) {}

  Request request;
  asio::steady_timer deadline;
  process::group group;  // so that a kill reaches the child's own children
  process::child handle;
  std::string killed_because;
};

void start(Child& child) {
  const Program& program = child.request.program;
  const std::string path = program.log_path.empty() ? "/dev/null" : program.log_path;
  const std::unique_ptr<FILE, int (*)(FILE*)> log(std::fopen(path.c_str(), "ae"), std::fclose);
  if (!log) throw std::system_error(errno, std::generic_category(), "cannot write " + path);
  const std::vector<std::string>& words = program.arguments;
  child.handle = process::child(
      process::exe = words.at(0), process::args = std::vector(words.begin() + 1, words.end()),
      process::std_in<process::null, (process::std_out & process::std_err)> log.get(), child.group);
}

void kill(Child& child, std::string reason) {
  child.killed_because = std::move(reason);
  std::error_code already_gone;
  child.group.terminate(already_gone);
}

ProgramExit exit_of(const Child& child) {
  const int status = child.handle.native_exit_code();
  if (!child.killed_because.empty()) return {false, child.killed_because};
  if (WIFSIGNALED(status)) return {false, fmt::format("was killed by signal {}", WTERMSIG(status))};
  return {WEXITSTATUS(status) == 0, fmt::format("exited with status {}", WEXITSTATUS(status))};
}

/// Runs programs within their limits of number and time. Used only on `io`'s thread.
class ChildProcesses {
 public:
  explicit ChildProcesses(asio::io_context& io) : io_(&io), exits_(io) {}

  void launch(Request request) {
    if (!std::exchange(listening_, true)) {
      exits_.add(SIGCHLD);
      await_exit();
    }
    queue_.push_back(std::move(request));
    start_queued();
  }

  /// Kills those that run, and refuses the rest from now on.
  void stop_all() {
    stopped_ = true;
    for (Child& child : running_) kill(child, "was interrupted");
    start_queued();
  }

 private:
  void start_queued() {
    while (!queue_.empty() &&
           (stopped_ || running_.empty() || running_.size() < queue_.front().program.max_at_once)) {
      Child& child = running_.emplace_back(std::move(queue_.front()), *io_);
      queue_.pop_front();
      try {
        if (stopped_) throw std::runtime_error("the run was interrupted");
        start(child);
        set_deadline(child);
      } catch (const std::exception& error) {
        child.request.on_exit({false, fmt::format("could not start: {}", error.what())});
        running_.pop_back();
      }
    }
  }

  void set_deadline(Child& child) {
    constexpr double a_year = 365 * 24 * 3600;
    const double seconds = child.request.program.timeout_seconds;
    if (seconds <= 0 || seconds > a_year) return;
    child.deadline.expires_after(
        std::chrono::milliseconds(static_cast<std::int64_t>(seconds * 1000)));
    // By pid, since the child may be gone by the time that an expired timer is served.
    child.deadline.async_wait([this, seconds, pid = child.handle.id()](const auto& cancelled) {
      for (Child& late : running_) {
        if (!cancelled && late.handle.id() == pid)
          kill(late, fmt::format("timed out after {} s", seconds));
      }
    });
  }

  void await_exit() {
    exits_.async_wait([this](const boost::system::error_code& error, int /*signal*/) {
      if (error) return;
      // One SIGCHLD may stand for several children.
      std::erase_if(running_, [](Child& child) {
        std::error_code ignored;
        if (child.handle.running(ignored)) return false;
        child.request.on_exit(exit_of(child));
        return true;
      });
      start_queued();
      await_exit();
    });
  }

  asio::io_context* io_;
  asio::signal_set exits_;
  bool listening_ = false;
  bool stopped_ = false;
  std::deque<Request> queue_;
  std::list<Child> running_;
};

}  // namespace

class EventLoop::Thread {
 public:
  Thread(bool catch_signals, std::atomic<int>& interrupted) : interrupted_(&interrupted) {
    if (catch_signals) {
      signals_.add(SIGINT);
      signals_.add(SIGTERM);
      await_signal();
    }
    thread_ = std::thread([this] { io_.run(); });
  }

  ~Thread() {
    io_.stop();
    thread_.join();
  }

  void post(std::function<void()> action) { asio::post(io_, std::move(action)); }

  // The rest runs on the thread.

  void set_tick(std::chrono::milliseconds period, std::function<void()> tick) {
    period_ = period;
    tick_ = std::move(tick);
    await_tick();
  }

  ChildProcesses& children() { return children_; }

 private:
  void await_signal() {
    signals_.async_wait([this](const boost::system::error_code& error, int signal) {
      if (error) return;
      if (interrupted_->exchange(signal) != 0) std::_Exit(128 + signal);
      children_.stop_all();
      await_signal();
    });
  }

  void await_tick() {
    timer_.expires_after(period_);
    timer_.async_wait([this](const boost::system::error_code& error) {
      if (error || !tick_) return;
      tick_();
      await_tick();
    });
  }

  std::atomic<int>* interrupted_;
  asio::io_context io_;
  asio::executor_work_guard<asio::io_context::executor_type> keep_running_{io_.get_executor()};
  asio::signal_set signals_{io_};
  asio::steady_timer timer_{io_};
  std::chrono::milliseconds period_{};
  std::function<void()> tick_;
  ChildProcesses children_{io_};
  std::thread thread_;
};

EventLoop::EventLoop(bool catch_signals)
    : thread_(std::make_unique<Thread>(catch_signals, interrupted_)) {}

EventLoop::~EventLoop() = default;

void EventLoop::tick_every(std::chrono::milliseconds period, std::function<void()> tick) {
  thread_->post([this, period, tick = std::move(tick)] { thread_->set_tick(period, tick); });
}

void EventLoop::stop_ticking() {
  const auto stopped = std::make_shared<std::promise<void>>();
  thread_->post([this, stopped] {
    thread_->set_tick({}, {});
    stopped->set_value();
  });
  stopped->get_future().wait();
}

void EventLoop::launch(Program program, std::function<void(const ProgramExit&)> on_exit) {
  thread_->post([this, program = std::move(program), on_exit = std::move(on_exit)] {
    thread_->children().launch({program, on_exit});
  });
}

}  // namespace tracemill::engine
