// The rows of the job's table of step times.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "stages/cluster/groups.hpp"
#include "tracemill/ascend/timeline.hpp"

namespace tracemill::cluster {

struct Metric {
  std::string_view header;
  Nanoseconds StepTime::*value;
};

/// "Preparing", which may be absent, follows these.
constexpr std::array<Metric, 8> metrics = {{
    {"Computing", &StepTime::computing},
    {"Communication(Not Overlapped)", &StepTime::not_overlapped},
    {"Overlapped", &StepTime::overlapped},
    {"Communication", &StepTime::communication},
    {"Free", &StepTime::free},
    {"Stage", &StepTime::stage},
    {"Bubble", &StepTime::bubble},
    {"Communication(Not Overlapped and Exclude Receive)",
     &StepTime::not_overlapped_excluding_receive},
}};

struct Layout {
  std::int64_t tensor_parallel = 0;
  std::int64_t data_parallel = 0;

  /// The rank's data-parallel, pipeline and tensor-parallel index.
  std::array<std::int64_t, 3> indices_of(int rank) const {
    return {rank / tensor_parallel % data_parallel, rank / (tensor_parallel * data_parallel),
            rank % tensor_parallel};
  }
};

/// As the first rank whose parallel sizes multiply to its world size declares it.
std::optional<Layout> declared_layout(const Job& job);

/// For a stage that has the option `steps`.
class StepTable {
 public:
  struct Stage {
    RankSet ranks;
    std::vector<StepTime> maxima;  // by step
  };

  explicit StepTable(const Context& context) : context_(&context) {}

  void add(const Batch<StepTime>& times);
  /// Call this after the last `add`.
  void choose_steps();

  const std::map<int, std::vector<StepTime>>& by_rank() const { return times_; }
  std::vector<Stage> by_stage(const Groups& groups) const;

 private:
  std::vector<StepTime> maxima_of(const RankSet& stage) const;

  const Context* context_;
  std::map<int, std::vector<StepTime>> times_;
};

}  // namespace tracemill::cluster
