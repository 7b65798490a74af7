#include "tools/synth/schedule.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>
#include <tuple>

namespace tracemill::synth {
namespace {

// Where two stages swap tensors, the activations go first on both sides, or their blocking sends
// would wait for each other.
Schedule one_forward_one_backward(int stage, int stages, int microbatches) {
  Schedule moves;
  const auto exchange = [&](Action action, Role partner) {
    const int end_of_pipeline = partner == Role::previous_stage ? 0 : stages - 1;
    if (stage != end_of_pipeline) moves.push_back({.action = action, .partner = partner});
  };
  const int warm_up = std::min(stages - 1 - stage, microbatches);
  exchange(Action::receive, Role::previous_stage);
  for (int turn = 0; turn < microbatches + warm_up; ++turn) {
    if (turn < microbatches) {
      moves.push_back({Action::forward, turn});
      exchange(Action::send, Role::next_stage);
    }
    if (turn >= warm_up) {
      exchange(Action::receive, Role::next_stage);
      moves.push_back({Action::backward, turn - warm_up});
    }
    if (turn + 1 < microbatches) exchange(Action::receive, Role::previous_stage);
    if (turn >= warm_up) exchange(Action::send, Role::previous_stage);
  }
  return moves;
}

// The interleaved schedule of Narayanan et al. (2021), in rounds: each stage whose inputs have come
// takes its next turn, and then all hand on what they made. Every stage sees the handovers in one
// order, which is what rules out a deadlock.
class Interleaver {
 public:
  explicit Interleaver(const Options& options)
      : stages_(options.pipeline_stages),
        chunks_(options.chunks),
        passes_(options.microbatches * chunks_),
        turns_(stages_),
        schedules_(stages_) {}

  std::vector<Schedule> build() && {
    for (int left = 2 * passes_ * stages_; left > 0;) {
      std::vector<Handover> made;
      const int before = left;
      // Even stages send first, so that the sends of a round do not queue round the ring.
      for (const int first : {0, 1}) {
        for (int stage = first; stage < stages_; stage += 2) left -= take_turn(stage, made);
      }
      if (left == before) throw std::logic_error("the interleaved schedule is stuck");
      for (const Handover& handover : made) hand_over(handover);
    }
    return std::move(schedules_);
  }

 private:
  // A pass's direction, its microbatch and its place among all stages' chunks.
  using Pass = std::tuple<Action, int, int>;

  struct Handover {
    int from;
    Pass to;
  };

  Move nth_pass(Action action, int index) const {
    const int chunk = index / stages_ % chunks_;
    return {action, index / (stages_ * chunks_) * stages_ + index % stages_,
            action == Action::forward ? chunk : chunks_ - 1 - chunk};
  }

  // Returns how many passes the stage ran.
  int take_turn(int stage, std::vector<Handover>& made) {
    const int warm_up = std::min(2 * (stages_ - 1 - stage) + (chunks_ - 1) * stages_, passes_);
    const int turn = turns_[stage];
    if (turn == passes_ + warm_up) return 0;
    Schedule passes;
    if (turn < passes_) passes.push_back(nth_pass(Action::forward, turn));
    if (turn >= warm_up) passes.push_back(nth_pass(Action::backward, turn - warm_up));

    const int last_place = stages_ * chunks_ - 1;
    for (const Move& pass : passes) {
      const int place = pass.chunk * stages_ + stage;
      const bool needs_input = place != (pass.action == Action::forward ? 0 : last_place);
      if (needs_input && !delivered_.contains({pass.action, pass.microbatch, place})) return 0;
    }
    for (const Move& pass : passes) {
      schedules_[stage].push_back(pass);
      const int next = pass.chunk * stages_ + stage + (pass.action == Action::forward ? 1 : -1);
      if (0 <= next && next <= last_place) {
        made.push_back({stage, {pass.action, pass.microbatch, next}});
      }
    }
    ++turns_[stage];
    return static_cast<int>(passes.size());
  }

  void hand_over(const Handover& handover) {
    const auto [action, microbatch, place] = handover.to;
    const bool onward = action == Action::forward;
    schedules_[handover.from].push_back(
        {.action = Action::send, .partner = onward ? Role::next_stage : Role::previous_stage});
    schedules_[place % stages_].push_back(
        {.action = Action::receive, .partner = onward ? Role::previous_stage : Role::next_stage});
    delivered_.insert(handover.to);
  }

  int stages_;
  int chunks_;
  int passes_;  // Of each stage, in each direction.
  std::vector<int> turns_;
  std::vector<Schedule> schedules_;
  std::set<Pass> delivered_;
};

}  // namespace

std::vector<Schedule> build_schedules(const Options& options) {
  if (options.inference) return {Schedule{{Action::forward}}};
  if (options.chunks > 1) return Interleaver(options).build();
  std::vector<Schedule> schedules;
  schedules.reserve(options.pipeline_stages);
  for (int stage = 0; stage < options.pipeline_stages; ++stage) {
    schedules.push_back(
        one_forward_one_backward(stage, options.pipeline_stages, options.microbatches));
  }
  return schedules;
}

}  // namespace tracemill::synth
