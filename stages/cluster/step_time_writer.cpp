#include "stages/cluster/register.hpp"
#include "stages/cluster/step_table.hpp"
#include "tracemill/ascend/steps.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/csv_writer.hpp"

namespace tracemill::cluster {
namespace {

class StepTimeWriter {
 public:
  explicit StepTimeWriter(Context& context)
      : context_(context), table_(context), layout_(declared_layout(context.job())) {}

  void take_groups(const Batch<GroupMember>& members) { groups_.add(members); }

  void take(const Batch<StepTime>& times) { table_.add(times); }

  void finish() {
    table_.choose_steps();
    if (table_.by_rank().empty() || !is_cluster(context_)) return;
    for (const auto& [rank, times] : table_.by_rank()) {
      for (const StepTime& time : times) has_preparing_ = has_preparing_ || time.preparing;
    }
    OutputFile& file = context_.create_file(output_path("cluster_step_trace_time.csv"));
    file.write(header());
    for (const auto& [rank, times] : table_.by_rank()) file.write(rank_rows(rank, times));
    for (const StepTable::Stage& stage : table_.by_stage(groups_)) file.write(stage_rows(stage));
  }

 private:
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
        for (const std::int64_t index : layout_->indices_of(rank)) csv.integer(index);
      }
      csv.end_row();
    }
    return out;
  }

  std::string stage_rows(const StepTable::Stage& stage) const {
    const std::string tuple = as_tuple(stage.ranks);
    std::string out;
    CsvWriter csv(out);
    for (const StepTime& time : stage.maxima) {
      write_metrics(csv.integer(time.step).text("stage").text(tuple), time);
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
  StepTable table_;
  std::optional<Layout> layout_;
  Groups groups_;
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
