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
  std::vector<std::size_t> open_seats(runners.size());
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
    Execution execution = runners[rank].run_next();
    if (execution.group == nullptr) continue;
    runnable.pop_back();
    const Execution& collective = blocked_in[rank] = std::move(execution);
    open_seats[rank] = collective.seats.size();
    for (const Seat& seat : collective.seats) {
      if (arrive(rank, collective, seat).arrivals < seat.group->size()) continue;
      for (const int member : seat.group->members) {
        if (--open_seats[member] > 0) continue;
        runners[member].complete(blocked_in[member], outcome(blocked_in[member]));
        runnable.push_back(member);
      }
    }
  }
  if (finished != runners.size()) throw std::logic_error("the simulated ranks are deadlocked");
}

const Meeting& Simulation::arrive(int rank, const Execution& collective, const Seat& seat) {
  std::vector<Meeting>& history = meetings_[seat.group->index];
  if (seat.sequence == std::ssize(history)) history.emplace_back();
  Meeting& meeting = history[seat.sequence];
  ++meeting.arrivals;
  meeting.last_arrival = std::max(meeting.last_arrival, collective.arrival);
  for (const Transfer& transfer : job_.transfers(rank, *collective.operation, seat)) {
    meeting.transfer = std::max(meeting.transfer, transfer.duration);
  }
  return meeting;
}

// Several meetings at once are like one that ends with the last and transfers like the longest.
Meeting Simulation::outcome(const Execution& collective) const {
  Nanoseconds end = 0;
  Nanoseconds transfer = 0;
  for (const Seat& seat : collective.seats) {
    const Meeting& meeting = meetings_[seat.group->index][seat.sequence];
    end = std::max(end, meeting.last_arrival + meeting.transfer);
    transfer = std::max(transfer, meeting.transfer);
  }
  return {end - transfer, transfer};
}

// A send and a receive with one partner use the two directions of one link, which is listed once.
std::vector<Transfer> Simulation::transfers(int rank, const Execution& collective) const {
  std::vector<Transfer> all;
  for (const Seat& seat : collective.seats) {
    for (const Transfer& transfer : job_.transfers(rank, *collective.operation, seat)) {
      if (std::ranges::count(all, transfer.destination, &Transfer::destination) == 0) {
        all.push_back(transfer);
      }
    }
  }
  return all;
}

void Simulation::replay(int rank, const std::function<void(const Step&)>& visit) const {
  RankRunner runner(job_, rank);
  for (int index = 0; index < job_.options().steps; ++index) {
    std::vector<Execution> executions;
    executions.reserve(job_.program(rank, index).size());
    runner.begin_step();
    while (runner.has_next()) {
      Execution& execution = executions.emplace_back(runner.run_next());
      if (execution.group != nullptr) {
        runner.complete(execution, outcome(execution));
        execution.transfers = transfers(rank, execution);
      }
    }
    Step step = runner.end_step();
    step.executions = std::move(executions);
    visit(step);
  }
}

}  // namespace tracemill::synth
