// The host numbers no communication operator. Its name follows from the order of its steps.
#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include "stages/raw/join.hpp"
#include "stages/tasks/transfers.hpp"

namespace tracemill::raw {
namespace {

class OperatorFinder {
 public:
  OperatorFinder(const Context& context, const HostTasks& host, const Dictionaries& names)
      : intern_(context.symbols()), host_(host), names_(names) {}

  /// Takes the steps in the order of their launch.
  void add(JoinedRun& step) {
    const Call& call = *step.host.track->node;
    const Node& node = host_.node_of(step.host);
    const StepInfo* const info = step.host.step_info;
    const std::uint64_t hash =
        info != nullptr ? info->group : node.communication.value_or(OperatorInfo()).group;
    Group& group = groups_[hash];
    if (call.begin_tick > group.last_counted) {
      group.last_counted = call.begin_tick;
      ++group.count;
    }
    if (info != nullptr) group.planes = std::max(group.planes, std::int64_t{info->plane} + 1);

    const auto [entry, is_new] = numbers_.try_emplace(
        {call.item, hash, group.count, step.repetition}, static_cast<std::uint32_t>(found_.size()));
    step.operator_number = entry->second;
    if (is_new) start_operator(step, node, hash, group.count);
    Operator& op = found_[step.operator_number];
    if (info != nullptr && op.run.communication)
      op.run.communication->group_size = info->group_size;
    if (!step.is_master()) return;
    Interval time = step.time;
    if (std::exchange(op.has_master, true)) {
      time = {std::min(time.start, op.run.start),
              std::max(time.end, op.run.start + op.run.duration)};
    }
    op.run.start = time.start;
    op.run.duration = time.length();
  }

  std::vector<Operator> take() {
    std::int64_t next_thread = 0;
    for (auto& [hash, group] : groups_) {
      group.thread = std::exchange(next_thread, next_thread + 1 + group.planes);
    }
    for (Operator& op : found_) {
      std::optional<Communicating>& part = op.run.communication;
      if (part) part->group_thread = groups_[part->group].thread;
    }
    return std::move(found_);
  }

 private:
  struct Group {
    std::int64_t count = -1;
    Tick last_counted = 0;
    std::int64_t planes = 0;
    std::int64_t thread = 0;
  };

  void start_operator(const JoinedRun& step, const Node& node, std::uint64_t hash,
                      std::int64_t count) {
    const Track& track = *step.host.track;
    const std::string digits = std::to_string(hash);
    const std::string name =
        fmt::format("{}_{}_{}_{}", track.node->item_name.view(),
                    digits.substr(digits.size() - std::min<std::size_t>(digits.size(), 3)), count,
                    step.repetition);
    found_.push_back({{.name = intern_(name),
                       .type = node.info ? node.info->type : Symbol(),
                       .connection = track.node->connection,
                       .model = track.model,
                       .is_operator = true,
                       .ends_flow = true,
                       .communication = Communicating{.number = step.operator_number,
                                                      .group = hash,
                                                      .group_name = names_.text(hash),
                                                      .info = node.communication}}});
  }

  /// The node's item, the group, its count and the repetition: all that is in a name.
  using Name = std::tuple<std::uint64_t, std::uint64_t, std::int64_t, std::uint32_t>;

  Interner intern_;
  const HostTasks& host_;
  const Dictionaries& names_;
  std::map<std::uint64_t, Group> groups_;
  absl::flat_hash_map<Name, std::uint32_t> numbers_;
  std::vector<Operator> found_;
};

double per_nanosecond(double bytes, Nanoseconds time) {
  return time <= 0 ? 0 : bytes / static_cast<double>(time);
}

/// A payload only starts a transfer, so its own duration says nothing of the link.
void set_bandwidths(std::span<JoinedRun> runs, std::span<const Operator> operators) {
  std::map<std::uint32_t, std::vector<JoinedRun*>> sending;
  for (JoinedRun& run : runs) {
    if (run.operator_number == none || run.host.step_info == nullptr) continue;
    run.bandwidth =
        per_nanosecond(static_cast<double>(run.host.step_info->bytes), run.time.length());
    if (run.host.step_info->is_payload) sending.try_emplace(run.operator_number);
  }
  for (JoinedRun& run : runs) {
    if (run.host.step_info == nullptr) continue;
    const auto found = sending.find(run.operator_number);
    if (found != sending.end()) found->second.push_back(&run);
  }
  for (const auto& [number, steps] : sending) {
    tasks::CommunicationRun whole{.name = operators[number].run.name};
    whole.tasks.reserve(steps.size());
    for (const JoinedRun* step : steps) {
      whole.tasks.push_back(communication_task(*step->host.step_info, step->time, false));
    }
    for (const tasks::Plane& plane : tasks::planes_of(whole)) {
      for (const tasks::Transfer& transfer : plane.transfers) {
        for (const std::size_t carrier : transfer.carriers) {
          steps[carrier]->bandwidth = per_nanosecond(transfer.bytes, transfer.duration);
        }
      }
    }
  }
}

}  // namespace

std::vector<Operator> find_operators(const Context& context, std::span<JoinedRun> runs,
                                     const HostTasks& host, const Dictionaries& names,
                                     Nanoseconds begin) {
  std::vector<JoinedRun*> steps;
  for (JoinedRun& run : runs) {
    if (run.host.is_step && run.time.start >= begin) steps.push_back(&run);
  }
  context.sort(steps, [](const JoinedRun* a, const JoinedRun* b) {
    return a->host.track->tick < b->host.track->tick;
  });
  OperatorFinder finder(context, host, names);
  for (JoinedRun* step : steps) finder.add(*step);
  std::vector<Operator> operators = finder.take();
  set_bandwidths(runs, operators);
  return operators;
}

}  // namespace tracemill::raw
