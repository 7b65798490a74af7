#include "tools/synth/simulation.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace tracemill::synth {

Simulation::Simulation(const Job& job) : job_(job), meetings_(job.layout().groups().size()) {
  const int ranks = job.layout().ranks();
  std::vector<RankRunner> runners;
  runners.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank) runners.emplace_back(job, rank);

  for (int step = 0; step < job.options().steps; ++step) {
    for (RankRunner& runner : runners) runner.begin_step();
    run_step(runners);
    for (RankRunner& runner : runners) {
      step_time_ms_ += to_milliseconds(runner.end_step().window.duration());
    }
  }
  step_time_ms_ /= static_cast<double>(ranks) * job.options().steps;
}

// A rank runs until it reaches a collective, and the last member to get there releases them all.
void Simulation::run_step(std::vector<RankRunner>& runners) {
  std::vector<Execution> blocked_in(runners.size());
  std::vector<int> runnable(runners.size());
  std::iota(runnable.begin(), runnable.end(), 0);
  std::size_t finished = 0;

  while (!runnable.empty()) {
    const int rank = runnable.back();
    if (!runners[rank].has_next()) {
      runnable.pop_back();
      ++finished;
      continue;
    }
    const Execution execution = runners[rank].run_next();
    if (execution.group == nullptr) continue;
    runnable.pop_back();
    blocked_in[rank] = execution;
    const Meeting& meeting = arrive(rank, execution);
    if (meeting.arrivals < execution.group->size()) continue;
    for (const int member : execution.group->members) {
      runners[member].complete(blocked_in[member], meeting);
      runnable.push_back(member);
    }
  }
  if (finished != runners.size()) throw std::logic_error("the simulated ranks are deadlocked");
}

const Meeting& Simulation::arrive(int rank, const Execution& collective) {
  std::vector<Meeting>& history = meetings_[collective.group->index];
  history.resize(collective.sequence + 1);
  Meeting& meeting = history.back();
  ++meeting.arrivals;
  meeting.last_arrival = std::max(meeting.last_arrival, collective.device.start);
  for (const Transfer& transfer :
       job_.transfers(rank, *collective.operation, collective.sequence)) {
    meeting.transfer = std::max(meeting.transfer, transfer.duration);
  }
  return meeting;
}

void Simulation::replay(int rank, const std::function<void(const Step&)>& visit) const {
  RankRunner runner(job_, rank);
  for (int index = 0; index < job_.options().steps; ++index) {
    std::vector<Execution> executions;
    executions.reserve(job_.program(rank).size());
    runner.begin_step();
    while (runner.has_next()) {
      Execution& execution = executions.emplace_back(runner.run_next());
      if (execution.group != nullptr) {
        runner.complete(execution, meetings_[execution.group->index][execution.sequence]);
      }
    }
    Step step = runner.end_step();
    step.executions = std::move(executions);
    visit(step);
  }
}

}  // namespace tracemill::synth
