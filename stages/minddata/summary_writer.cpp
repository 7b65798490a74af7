#include "stages/minddata/operators.hpp"
#include "stages/minddata/register.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/csv_writer.hpp"
#include "tracemill/json_writer.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::minddata {
namespace {

using Operator = DataOperatorSummary;

/// What the files hold where there is no figure.
constexpr std::int64_t none = -1;

Value cell(std::int64_t number) {
  return Value::of_integer(number);
}
Value cell(const std::string& text) {
  return Value::of_view(text);
}
Value cell(std::optional<std::int64_t> number) {
  return cell(number.value_or(none));
}
Value cell(std::optional<double> number) {
  return number ? Value::of_real(*number) : cell(none);
}

/// Writes each key to both files: as a JSON list, and as a CSV row.
class SummaryText {
 public:
  explicit SummaryText(std::span<const Operator> operators) : operators_(operators) {
    json_.begin_object();
  }

  template <class Field>
  void each(std::string_view key, Field Operator::*field) {
    begin(key);
    for (const Operator& one : operators_) add(one.*field);
    end();
  }

  void once(std::string_view key, std::optional<double> Operator::*field) {
    begin(key);
    add(operators_.front().*field);
    end();
  }

  /// The `shown` text of the operators that have `advice`; nothing if none has.
  void advised(std::string_view key, std::string Operator::*advice, std::string Operator::*shown) {
    const auto has_advice = [&](const Operator& one) { return !(one.*advice).empty(); };
    if (std::none_of(operators_.begin(), operators_.end(), has_advice)) return;
    begin(key);
    for (const Operator& one : operators_) {
      if (has_advice(one)) add(one.*shown);
    }
    end();
  }

  void save(const Context& context) {
    json_.end_object();
    const int rank = context.capture().rank;
    context.create_file(result_path("summary", rank, "json")).write(json_text_ + '\n');
    context.create_file(result_path("summary", rank, "csv")).write(csv_text_);
  }

 private:
  void begin(std::string_view key) {
    json_.new_line().key(key).begin_array();
    csv_.text(key);
  }

  template <class Field>
  void add(const Field& field) {
    const Value value = cell(field);
    json_.value(value);
    csv_.value(value);
  }

  void add(const std::vector<std::int64_t>& ids) {
    const std::string list = as_list(ids);
    json_.raw(list);
    csv_.text(list);
  }

  void end() {
    json_.end_array();
    csv_.end_row();
  }

  std::span<const Operator> operators_;
  std::string json_text_;
  std::string csv_text_;
  JsonWriter json_{json_text_};
  CsvWriter csv_{csv_text_};
};

class SummaryWriter {
 public:
  explicit SummaryWriter(Context& context) : context_(context) {}

  void take(const Batch<Operator>& operators) {
    operators_.insert(operators_.end(), operators.begin(), operators.end());
  }

  void finish() {
    if (operators_.empty() || !operators_.front().fully_profiled) return;
    SummaryText text(operators_);
    text.each("op_ids", &Operator::id);
    text.each("op_names", &Operator::name);
    text.each("pipeline_ops", &Operator::label);
    text.each("num_workers", &Operator::workers);
    text.each("queue_average_size", &Operator::queue_average_size);
    text.each("queue_utilization_pct", &Operator::queue_utilization_pct);
    text.each("queue_empty_freq_pct", &Operator::queue_empty_pct);
    text.each("children_ids", &Operator::children);
    text.each("parent_id", &Operator::parent);
    text.each("avg_cpu_pct", &Operator::cpu_pct);
    text.once("per_pipeline_time", &Operator::pipeline_time_ms);
    text.once("per_push_queue_time", &Operator::push_time_ms);
    text.once("per_batch_time", &Operator::batch_time_ms);
    if (std::all_of(operators_.begin(), operators_.end(),
                    [](const Operator& one) { return one.cpu_pct.has_value(); })) {
      text.each("avg_cpu_pct_per_worker", &Operator::cpu_pct_per_worker);
    }
    text.advised("cpu_analysis_details", &Operator::cpu_advice, &Operator::cpu_advice);
    text.advised("queue_analysis_details", &Operator::queue_advice, &Operator::queue_advice);
    text.advised("bottleneck_warning", &Operator::bottleneck_advice, &Operator::label);
    text.advised("bottleneck_suggestion", &Operator::bottleneck_advice,
                 &Operator::bottleneck_advice);
    text.save(context_);
  }

 private:
  Context& context_;
  std::vector<Operator> operators_;
};

}  // namespace

void register_summary_writer(Registry& registry) {
  registry
      .add<SummaryWriter>("minddata_summary_writer", Scope::capture,
                          "Writes minddata_pipeline_summary_<rank>.json and .csv, for a pipeline "
                          "whose CPU use and batch times were profiled too.")
      .input("operators", &SummaryWriter::take, "from minddata_summary")
      .only_if(lacks<Supply::results>);
}

}  // namespace tracemill::minddata
