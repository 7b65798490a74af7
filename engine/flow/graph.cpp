#include "engine/flow/graph.hpp"

#include <algorithm>
#include <deque>
#include <limits>
#include <set>

#include <tbb/flow_graph.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "engine/flow/admission.hpp"
#include "engine/flow/stage_run.hpp"
#include "engine/system/event_loop.hpp"

namespace tracemill::engine {

namespace flow = tbb::flow;

/// Each stage is an inlet and an outlet, and each wire an edge. No node ever refuses a message, and
/// no body throws: order, credit and failure are StageRun's business.
class Graph::Flow final : public Scheduler {
 public:
  Flow(std::span<const Node> nodes, const Runtime& runtime)
      : nodes_(nodes),
        runtime_(runtime),
        workers_(graph_, flow::unlimited, [](const Work& work) { (*work)(); }) {
    for (std::size_t index = 0; index < nodes.size(); ++index) {
      outlets_.emplace_back(graph_);
      inlets_.emplace_back(graph_, flow::unlimited, [index](const Message& message) {
        if (const auto& stage = message.pass->stages[index]) stage->receive(message);
      });
      std::set<std::size_t> producers;
      for (const Wire& wire : nodes[index].wires) producers.insert(wire.producer);
      for (const std::size_t producer : producers)
        flow::make_edge(outlets_[producer], inlets_[index]);
    }
  }

  void run_captures(Phase phase, std::span<const Capture* const> captures, const OnEnd& on_end) {
    phase_ = phase;
    on_end_ = &on_end;
    // Preparing is waiting for child processes, which have a limit of their own.
    const bool unlimited = phase == preparing_phase;
    constexpr auto any = std::numeric_limits<std::size_t>::max();
    admission_.begin(captures, unlimited ? any : runtime_.threads,
                     unlimited ? any : runtime_.memory);
    admit_captures();
    wait();
  }

  void run_job(Phase phase, const std::shared_ptr<Workspace>& workspace) {
    phase_ = phase;
    start_pass(workspace);
    wait();
  }

  Progress progress() const { return admission_.progress(); }

  void broadcast(const Message& message) override { outlets_[message.producer].try_put(message); }

  void wake(const std::shared_ptr<Pass>& pass, std::size_t node) override {
    inlets_[node].try_put(Message{pass});
  }

  void spawn(std::function<void()> work) override {
    workers_.try_put(std::make_shared<std::function<void()>>(std::move(work)));
  }

  std::function<void()> await_outside() override {
    graph_.reserve_wait();
    return [this] { graph_.release_wait(); };
  }

  std::size_t window() const override {
    // Enough for one capture's reader to keep every thread busy, shared out among the captures.
    return 2 + 2 * runtime_.threads / std::max<std::size_t>(1, admission_.running());
  }

 private:
  using Work = std::shared_ptr<std::function<void()>>;

  void admit_captures() {
    while (const std::shared_ptr<Workspace> workspace = admission_.admit(runtime_)) {
      if (!start_pass(workspace)) end_capture(workspace);
    }
  }

  void end_capture(const std::shared_ptr<Workspace>& workspace) {
    if (runtime_.loop->interrupted() == 0) (*on_end_)(admission_.index_of(*workspace), workspace);
    admission_.release(*workspace);
  }

  /// False if no stage has anything to do.
  bool start_pass(const std::shared_ptr<Workspace>& workspace) {
    const Capture* capture = workspace->capture();
    const std::vector<bool> taking_part = nodes_taking_part(nodes_, phase_, capture);
    if (std::ranges::count(taking_part, true) == 0) return false;

    ++open_passes_;
    const std::shared_ptr<Pass> pass(
        new Pass(phase_, workspace, backlog_limit(capture, runtime_.memory)),
        [this](Pass* ended) { end_pass(std::unique_ptr<Pass>(ended)); });
    pass->stages.resize(nodes_.size());
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
      if (!taking_part[index]) continue;
      pass->stages[index] =
          std::make_unique<StageRun>(nodes_[index], index, *pass, *this, runtime_);
      pass->stages[index]->connect();
      ++pass->unfinished;
    }
    for (std::size_t index = nodes_.size(); index-- > 0;) {
      if (taking_part[index]) wake(pass, index);
    }
    return true;
  }

  /// Runs when the last message of a pass has gone, rather than when its last stage ends. A worker
  /// takes its newest task first, so messages left under the next capture's would keep this one in
  /// memory until the end of the run.
  void end_pass(std::unique_ptr<Pass> pass) {
    if (pass->unfinished != 0) return;
    --open_passes_;
    std::shared_ptr<Workspace> workspace = pass->workspace;
    pass.reset();
    if (workspace->capture() == nullptr) return;
    end_capture(std::exchange(workspace, {}));
    admit_captures();
  }

  void wait() {
    graph_.wait_for_all();
    // A graph that has stalled returns just like one that has finished.
    if (open_passes_ != 0 && runtime_.loop->interrupted() == 0) {
      throw std::logic_error("the flow graph stalled; this is a bug in tracemill");
    }
  }

  std::span<const Node> nodes_;
  Runtime runtime_;
  Admission admission_;
  Phase phase_ = 0;
  const OnEnd* on_end_ = nullptr;
  std::atomic<std::size_t> open_passes_ = 0;

  flow::graph graph_;
  flow::function_node<Work> workers_;
  std::deque<flow::function_node<Message>> inlets_;
  std::deque<flow::broadcast_node<Message>> outlets_;
};

/// Both are needed to have more threads than cores.
struct Graph::Threads {
  explicit Threads(std::size_t count)
      : limit(tbb::global_control::max_allowed_parallelism, count),
        arena(static_cast<int>(count)) {}

  tbb::global_control limit;
  tbb::task_arena arena;
};

Graph::Graph(std::span<const Node> nodes, const Runtime& runtime)
    : threads_(std::make_unique<Threads>(runtime.threads)) {
  // A flow graph belongs to the arena in which it is constructed.
  threads_->arena.execute([&] { flow_ = std::make_unique<Flow>(nodes, runtime); });
}

Graph::~Graph() = default;

void Graph::run_captures(Phase phase, std::span<const Capture* const> captures,
                         const OnEnd& on_end) {
  threads_->arena.execute([&] { flow_->run_captures(phase, captures, on_end); });
}

void Graph::run_job(Phase phase, const std::shared_ptr<Workspace>& workspace) {
  threads_->arena.execute([&] { flow_->run_job(phase, workspace); });
}

Progress Graph::progress() const {
  return flow_->progress();
}

void Graph::parallel_for(std::size_t count, const std::function<void(std::size_t)>& body) {
  threads_->arena.execute([&] { tbb::parallel_for(std::size_t{0}, count, body); });
}

}  // namespace tracemill::engine
