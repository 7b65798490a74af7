#include <deque>

#include <fmt/core.h>

#include "stages/minddata/operators.hpp"
#include "stages/minddata/register.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/csv_writer.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::minddata {
namespace {

class RawWriter {
 public:
  explicit RawWriter(Context& context) : context_(context) {}

  void take(const Batch<DataOperator>& operators) {
    operators_.insert(operators_.end(), operators.begin(), operators.end());
  }

  void finish() {
    const DataOperator* root = find_operator(operators_, 0);
    if (root == nullptr) return;
    std::string text;
    CsvWriter csv(text);
    csv.row({"op_id", "op_type", "num_workers", "output_queue_size", "output_queue_average_size",
             "output_queue_length", "output_queue_usage_rate", "sample_interval", "parent_id",
             "children_id"});
    for (std::deque<Row> rows{{root}}; !rows.empty(); rows.pop_front()) {
      Row& row = rows.front();
      add_queued_children(*row.shown, row.children);
      write(csv, row);
      for (const std::int64_t id : row.children) {
        rows.push_back({find_operator(operators_, id), Value::of_integer(row.shown->id)});
      }
    }
    context_.create_file(result_path("raw", context_.capture().rank, "csv")).write(text);
  }

 private:
  struct Row {
    const DataOperator* shown;
    Value parent;
    std::vector<std::int64_t> children;
  };

  /// An operator without a queue runs inside its parent, so its children stand in for it.
  void add_queued_children(const DataOperator& parent, std::vector<std::int64_t>& ids) const {
    for (const std::int64_t id : parent.children) {
      const DataOperator* child = find_operator(operators_, id);
      if (child == nullptr) continue;
      if (child->queue_length) {
        ids.push_back(id);
      } else {
        add_queued_children(*child, ids);
      }
    }
  }

  static void write(CsvWriter& csv, const Row& row) {
    const DataOperator& one = *row.shown;
    const std::optional<double> average = average_queue_size(one);
    const std::optional<std::int64_t> length = one.queue_length;
    csv.integer(one.id).text(one.type).integer(one.workers);
    csv.text(length ? as_list(one.queue_samples) : "");
    csv.value(average ? Value::of_real(*average) : Value());
    csv.value(length ? Value::of_integer(*length) : Value());
    csv.value(average && length ? Value::of_real(*average / *length) : Value());
    csv.raw(fmt::format("{}", one.sampling_interval_ms));
    csv.value(row.parent).text(row.children.empty() ? "" : as_list(row.children)).end_row();
  }

  Context& context_;
  std::vector<DataOperator> operators_;
};

}  // namespace

void register_raw_writer(Registry& registry) {
  registry
      .add<RawWriter>("minddata_raw_writer", Scope::capture,
                      "Writes minddata_pipeline_raw_<rank>.csv: the operators that have queues, "
                      "breadth first, with their samples.")
      .input("operators", &RawWriter::take, "from minddata_reader")
      .only_if(lacks<Supply::results>);
}

}  // namespace tracemill::minddata
