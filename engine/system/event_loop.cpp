#include "engine/system/event_loop.hpp"

#include <csignal>
#include <future>
#include <thread>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>

#include "engine/system/child_processes.hpp"

namespace tracemill::engine {

namespace asio = boost::asio;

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
    thread_->children().launch(program, on_exit);
  });
}

}  // namespace tracemill::engine
