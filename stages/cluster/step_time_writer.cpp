#include <array>

#include "stages/cluster/groups.hpp"
#include "stages/cluster/register.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/steps.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/csv_writer.hpp"

namespace tracemill::cluster {
namespace {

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

void keep_maxima(StepTime& maxima, const StepTime& time) {
  for (const Metric& metric : metrics) {
    maxima.*metric.value = std::max(maxima.*metric.value, time.*metric.value);
  }
  maxima.preparing = std::max(maxima.preparing, time.preparing);
}

struct Layout {
  std::int64_t tensor_parallel = 0;
  std::int64_t data_parallel = 0;
};

/// As the first rank whose parallel sizes multiply to its world size declares it.
std::optional<Layout> declared_layout(const Job& job) {
  for (const CaptureOutcome& outcome : job.captures()) {
    if (!outcome.in_job) continue;
    const CaptureInfo info = info_of(*outcome.capture);
    const Layout layout{info.tensor_parallel_size, info.data_parallel_size};
    if (layout.tensor_parallel <= 0 || layout.data_parallel <= 0) continue;
    const std::int64_t stage_size = layout.tensor_parallel * layout.data_parallel;
    if (info.world_size > 0 && info.world_size % stage_size == 0 &&
        info.world_size / stage_size == info.pipeline_parallel_size) {
      return layout;
    }
  }
  return std::nullopt;
}

class StepTimeWriter {
 public:
  explicit StepTimeWriter(Context& context)
      : context_(context),
        chosen_(chosen_steps(context)),
        layout_(declared_layout(context.job())) {}

  void take_groups(const Batch<GroupMember>& members) { groups_.add(members); }

  void take(const Batch<StepTime>& times) {
    std::vector<StepTime>& all = times_[times.origin()->rank];
    all.insert(all.end(), times.begin(), times.end());
  }

  void finish() {
    choose_steps();
    if (times_.empty() || !is_cluster(context_)) return;
    OutputFile& file = context_.create_file(output_path("cluster_step_trace_time.csv"));
    file.write(header());
    for (const auto& [rank, times] : times_) file.write(rank_rows(rank, times));
    const std::vector<RankSet> found = stages();
    for (const RankSet& stage : found) file.write(stage_rows(stage));
  }

 private:
  void choose_steps() {
    for (auto& [rank, times] : times_) {
      // The one step of a capture without markers holds everything, whatever was chosen.
      if (times.size() == 1 && times.front().step == 0) continue;
      std::erase_if(times, [&](const StepTime& time) { return !chosen_.contains(time.step); });
    }
    std::erase_if(times_, [](const auto& entry) { return entry.second.empty(); });
    for (const auto& [rank, times] : times_) {
      for (const StepTime& time : times) has_preparing_ = has_preparing_ || time.preparing;
    }
  }

  std::vector<RankSet> stages() const {
    RankSet ranks;
    for (const CaptureOutcome& outcome : context_.job().captures()) {
      if (outcome.in_job) ranks.push_back(outcome.rank);
    }
    std::vector<RankSet> point_to_point;
    std::vector<RankSet> collective;
    for (const auto& [hash, group] : groups_.all()) {
      if (!group.point_to_point_ranks.empty()) point_to_point.push_back(group.members(true));
      if (!group.collective_ranks.empty()) collective.push_back(group.members(false));
    }
    return model::pipeline_stages(ranks, point_to_point, collective);
  }

  std::string header() const {
    std::string out;
    CsvWriter csv(out);
    csv.text("Step").text("Type").text("Index");
    for (const Metric& metric : metrics) csv.text(metric.header);
    if (has_preparing_) csv.text("Preparing");
    if (layout_) csv.text("DP Index").text("PP Index").text("TP Index");
    csv.end_row();
    return out;
  }

  std::string rank_rows(int rank, const std::vector<StepTime>& times) const {
    std::string out;
    CsvWriter csv(out);
    for (const StepTime& time : times) {
      write_metrics(csv.integer(time.step).text("rank").integer(rank), time);
      if (layout_) {
        const auto [tensor, data] = *layout_;
        csv.integer(rank / tensor % data).integer(rank / (tensor * data)).integer(rank % tensor);
      }
      csv.end_row();
    }
    return out;
  }

  std::string stage_rows(const RankSet& stage) const {
    std::map<std::int64_t, StepTime> maxima;
    for (const int rank : stage) {
      const auto times = times_.find(rank);
      if (times == times_.end()) continue;
      for (const StepTime& time : times->second) {
        keep_maxima(maxima.try_emplace(time.step, time).first->second, time);
      }
    }
    const std::string tuple = as_tuple(stage);
    std::string out;
    CsvWriter csv(out);
    for (const auto& [step, time] : maxima) {
      write_metrics(csv.integer(step).text("stage").text(tuple), time);
      if (layout_) csv.text("NA").text("NA").text("NA");
      csv.end_row();
    }
    return out;
  }

  void write_metrics(CsvWriter& csv, const StepTime& time) const {
    for (const Metric& metric : metrics) csv.microseconds(time.*metric.value);
    if (has_preparing_) time.preparing ? csv.microseconds(*time.preparing) : csv.text("");
  }

  Context& context_;
  NumberSet chosen_;
  std::optional<Layout> layout_;
  Groups groups_;
  std::map<int, std::vector<StepTime>> times_;  // by rank
  bool has_preparing_ = false;
};

}  // namespace

void register_step_time_writer(Registry& registry) {
  registry
      .add<StepTimeWriter>("cluster_step_trace_time_writer", Scope::job,
                           "Writes cluster_step_trace_time.csv: where each step's time went, by "
                           "rank and by pipeline stage.")
      .input("groups", &StepTimeWriter::take_groups,
             "from communication_groups, to tell the pipeline stages", Need::optional)
      .input("times", &StepTimeWriter::take, "each rank's step times")
      .option(steps_option())
      .check(check_steps_option);
}

}  // namespace tracemill::cluster
