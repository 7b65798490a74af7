#include "stages/diagnosis/observation/job_model.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "stages/digest/digest_record.hpp"
#include "tracemill/ascend/intervals.hpp"

namespace tracemill::diagnosis {
namespace {

constexpr std::size_t abbreviation_length = 3;

/// Records of consecutive operators overlap by some microseconds. Taken at their word, they would
/// make the second independent of the first.
class OverlapTrimmer {
 public:
  /// Takes one rank's operators by start, and keeps them in that order.
  Interval trim(Interval time) {
    constexpr Nanoseconds most_overlap = 300'000;
    const Nanoseconds recorded = time.start;
    std::erase_if(under_way_, [&](Interval other) { return other.end <= recorded; });
    time.start = std::max(recorded, latest_start_);
    for (const Interval other : under_way_) {
      if (other.end - recorded <= std::min(most_overlap, other.length() / 4) &&
          time.end > other.end) {
        time.start = std::max(time.start, other.end);
      }
    }
    latest_start_ = time.start;
    time.end = std::max(time.end, time.start + 1);
    return under_way_.emplace_back(time);
  }

 private:
  Intervals under_way_;
  Nanoseconds latest_start_ = std::numeric_limits<Nanoseconds>::min();
};

std::vector<std::int64_t> step_numbers(std::span<const RankInput> inputs) {
  std::set<std::int64_t> numbers;
  for (const RankInput& input : inputs) {
    for (const digest::Step& step : input.digest->steps()) numbers.insert(step.number());
  }
  return {numbers.begin(), numbers.end()};
}

double mean_step_time(std::span<const RankInput> inputs) {
  double total = 0;
  int count = 0;
  for (const RankInput& input : inputs) {
    for (const digest::Step& step : input.digest->steps()) total += step_time(step);
    count += input.digest->steps_size();
  }
  return count == 0 ? 0 : total / count;
}

class ModelBuilder {
 public:
  ModelBuilder(JobModel& job, std::span<const RankInput> inputs) : job_(job) {
    std::size_t operations = 0;
    for (const RankInput& input : inputs) {
      operations += input.digest->communication().type_size();
      for (const digest::Group& group : input.digest->communication().groups()) {
        const std::string& hash = group.hash();
        if (group.abbreviated() || hash.size() < abbreviation_length) continue;
        hashes_ending_in_[hash.substr(hash.size() - abbreviation_length)].insert(hash);
      }
    }
    job_.operations.reserve(operations);
  }

  void add(const RankInput& input) {
    Rank& rank = job_.ranks.emplace_back();
    rank.digest = input.digest;
    rank.number = input.digest->identity().rank();
    rank.incomplete = input.incomplete;
    rank.steps.resize(job_.steps.size());
    for (const digest::Step& step : input.digest->steps()) {
      rank.steps[std::ranges::lower_bound(job_.steps, step.number()) - job_.steps.begin()] = &step;
    }
    for (const std::string& name : input.digest->communication().types()) {
      const auto [entry, is_new] = types_.try_emplace(name, job_.types.size());
      if (is_new) job_.types.push_back({name, hccl::pattern_of(name)});
      rank.types.push_back(entry->second);
    }
    rank.first_operation = job_.operations.size();
    add_operations(rank);
    rank.end_operation = job_.operations.size();
  }

 private:
  void add_operations(const Rank& rank) {
    const digest::Communication& operators = rank.digest->communication();
    const Index rank_index = job_.ranks.size() - 1;
    // A hash that carries both collectives and sends is two groups.
    std::vector<Index> groups(operators.groups_size() * 2, none);
    OverlapTrimmer trimmer;
    Nanoseconds recorded_start = 0;
    Index step = 0;
    for (int i = 0; i < operators.type_size(); ++i) {
      recorded_start += operators.start_delta_ns(i);
      const auto [start, end] =
          trimmer.trim({recorded_start, recorded_start + operators.duration_ns(i)});
      while (step < rank.steps.size() &&
             (rank.steps[step] == nullptr || rank.steps[step]->end_ns() <= start)) {
        ++step;
      }
      const Index type = rank.types[operators.type(i)];
      const bool point_to_point = is_point_to_point(job_.types[type].pattern);
      Index& group = groups[operators.group(i) * 2 + (point_to_point ? 1 : 0)];
      if (group == none) {
        group = join(operators.groups(operators.group(i)), point_to_point, rank_index);
      }
      job_.operations.push_back({.start = start,
                                 .end = end,
                                 .sequence = operators.sequence(i),
                                 .rank = rank_index,
                                 .group = group,
                                 .type = type,
                                 .step = step < rank.steps.size() ? step : none});
    }
  }

  Index join(const digest::Group& named, bool point_to_point, Index rank) {
    Group group{named.hash(), point_to_point, named.abbreviated(), named.anonymous()};
    if (group.abbreviated && hashes_ending_in_[group.hash].size() == 1) {
      group = {*hashes_ending_in_[group.hash].begin(), point_to_point};
    }
    const auto [entry, is_new] =
        groups_.try_emplace({group.hash, point_to_point}, job_.groups.size());
    if (is_new) job_.groups.push_back(std::move(group));
    std::vector<Index>& members = job_.groups[entry->second].members;
    if (members.empty() || members.back() != rank) members.push_back(rank);
    return entry->second;
  }

  JobModel& job_;
  std::map<std::string, Index> types_;
  std::map<std::pair<std::string, bool>, Index> groups_;
  std::map<std::string, std::set<std::string>> hashes_ending_in_;
};

/// The operation's entry in an array of its digest, which is empty if no operation has one.
template <class Number>
Number recorded(const JobModel& job, Index operation,
                const google::protobuf::RepeatedField<Number>& (digest::Communication::*array)()
                    const) {
  const Rank& rank = job.ranks[job.operations[operation].rank];
  const auto& entries = (rank.digest->communication().*array)();
  return entries.empty() ? Number() : entries[operation - rank.first_operation];
}

}  // namespace

JobModel::JobModel(std::span<const RankInput> inputs)
    : steps(step_numbers(inputs)), step_time_ns(mean_step_time(inputs)) {
  ModelBuilder builder(*this, inputs);
  for (const RankInput& input : inputs) builder.add(input);
}

std::span<const Operation> JobModel::operations_of(const Rank& rank) const {
  return std::span(operations)
      .subspan(rank.first_operation, rank.end_operation - rank.first_operation);
}

bool JobModel::is_fused(Index operation) const {
  return recorded(*this, operation, &digest::Communication::fused);
}

Nanoseconds JobModel::transit_of(Index operation) const {
  return recorded(*this, operation, &digest::Communication::transit_ns);
}

std::int64_t JobModel::bytes_of(Index operation) const {
  return recorded(*this, operation, &digest::Communication::bytes);
}

std::vector<int> JobModel::numbers_of(std::span<const Index> some_ranks) const {
  std::vector<int> numbers;
  numbers.reserve(some_ranks.size());
  for (const Index rank : some_ranks) numbers.push_back(ranks[rank].number);
  std::ranges::sort(numbers);
  return numbers;
}

}  // namespace tracemill::diagnosis
