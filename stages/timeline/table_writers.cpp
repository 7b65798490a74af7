// The tables that are made from host events and steps.
#include <map>

#include "stages/formats/op_range.hpp"
#include "stages/timeline/framework.hpp"
#include "stages/timeline/register.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/csv_writer.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::timeline {
namespace {

class StepTraceTimeWriter {
 public:
  explicit StepTraceTimeWriter(Context& context)
      : style_(framework_of(context.capture()).files),
        device_(context.capture().device),
        table_(
            context, CsvOutput::Folder::capture,
            std::string(results_folder) + "/step_trace_time.csv",
            std::string(style_.has_device_column ? "Device_id," : "") +
                "Step,Computing,Communication(Not Overlapped),Overlapped,Communication,Free,Stage,"
                "Bubble,Communication(Not Overlapped and Exclude Receive),Preparing") {}

  void take_steps(const Batch<StepWindow>& steps) {
    for (const StepWindow& step : steps) is_unnumbered_ = style_.leaves_unnumbered(step);
  }

  void take(const Batch<StepTime>& times) {
    std::string rows;
    CsvWriter csv(rows);
    for (const StepTime& time : times) {
      if (style_.has_device_column) device_ < 0 ? csv.text("") : csv.integer(device_);
      is_unnumbered_&& time.step == 0 ? csv.text("") : csv.integer(time.step);
      for (const Nanoseconds cell :
           {time.computing, time.not_overlapped, time.overlapped, time.communication, time.free,
            time.stage, time.bubble, time.not_overlapped_excluding_receive}) {
        csv.microseconds(cell);
      }
      csv.value(time.preparing ? Value::of_time(*time.preparing) : Value()).end_row();
    }
    table_.write(rows);
  }

 private:
  const FileStyle& style_;
  int device_;
  bool is_unnumbered_ = false;
  CsvOutput table_;
};

constexpr std::string_view prefix = "Dataset::";
constexpr std::string_view separator = "::";

/// As Python prints a string, so that scripts can read the cell with ast.literal_eval.
void append_python_string(std::string& out, std::string_view text) {
  out += '\'';
  for (const char c : text) {
    if (c == '\n' || c == '\r') {
      out += c == '\n' ? "\\n" : "\\r";
      continue;
    }
    if (c == '\'' || c == '\\') out += '\\';
    out += c;
  }
  out += '\'';
}

std::string as_python_dict(std::string_view custom_info) {
  std::string dict;
  for (const auto& [key, value] : op_range::custom_entries(custom_info)) {
    dict += dict.empty() ? "{" : ", ";
    append_python_string(dict, key);
    dict += ": ";
    append_python_string(dict, value);
  }
  if (!dict.empty()) dict += '}';
  return dict;
}

class DatasetWriter {
 public:
  explicit DatasetWriter(Context& context)
      : table_(context, CsvOutput::Folder::capture, std::string(results_folder) + "/dataset.csv",
               "Operation,Stage,Occurrences,Avg. time (us),Custom Info") {}

  void take(const Batch<HostRange>& ranges) {
    for (const HostRange& range : ranges) {
      if (range.duration > 0 && range.name.view().starts_with(prefix)) add(range);
    }
  }

  void finish() {
    constexpr double nanoseconds_per_microsecond = 1000;
    std::string rows;
    CsvWriter csv(rows);
    for (const Group& group : groups_) {
      const double mean = group.total / nanoseconds_per_microsecond / group.count;
      csv.text(group.operation).text(group.stage).integer(group.count).real(round_to(mean, 2));
      csv.text(group.custom_info).end_row();
    }
    table_.write(rows);
  }

 private:
  struct Group {
    std::string_view operation;
    std::string_view stage;
    std::string custom_info;
    std::int64_t count = 0;
    double total = 0;
  };

  void add(const HostRange& range) {
    const std::string_view rest = range.name.view().substr(prefix.size());
    const std::size_t split = rest.find(separator);
    if (split == std::string_view::npos) return;
    std::string info = as_python_dict(range.custom_info.view());
    const auto [entry, is_new] = indexes_.try_emplace({rest, info}, groups_.size());
    if (is_new) {
      groups_.push_back(
          {rest.substr(0, split), rest.substr(split + separator.size()), std::move(info)});
    }
    ++groups_[entry->second].count;
    groups_[entry->second].total += range.duration;
  }

  CsvOutput table_;
  std::vector<Group> groups_;
  std::map<std::pair<std::string_view, std::string>, std::size_t> indexes_;
};

std::string format_shapes(const Batch<OperatorShapes>& calls) {
  std::string rows;
  CsvWriter csv(rows);
  for (const OperatorShapes& call : calls) csv.row({call.name.view(), call.input_shapes.view()});
  return rows;
}

class OperatorDetailsWriter {
 public:
  explicit OperatorDetailsWriter(Context& context)
      : table_(context, CsvOutput::Folder::capture,
               std::string(results_folder) + "/operator_details.csv", "Name,Input Shapes") {}

  void take(const Batch<OperatorShapes>& calls) {
    table_.defer([calls] { return format_shapes(calls); });
  }

 private:
  CsvOutput table_;
};

}  // namespace

void register_table_writers(Registry& registry) {
  registry
      .add<StepTraceTimeWriter>("step_trace_time_writer", Scope::capture,
                                "Writes step_trace_time.csv. An analysed capture keeps its own.")
      .input("steps", &StepTraceTimeWriter::take_steps,
             "for torch_npu, which leaves Step empty without markers", Need::optional)
      .input("times", &StepTraceTimeWriter::take, "the breakdown of each step")
      .only_if(lacks<Supply::results>);
  registry
      .add<DatasetWriter>("dataset_writer", Scope::capture,
                          "Writes dataset.csv: how often each stage of the input pipeline ran, and "
                          "for how long on average.")
      .input("ranges", &DatasetWriter::take, "the host events")
      .only_if(lacks<Supply::results>);
  registry
      .add<OperatorDetailsWriter>("operator_details_writer", Scope::capture,
                                  "Writes operator_details.csv: each call's input shapes.")
      .input("shapes", &OperatorDetailsWriter::take, "the recorded shapes")
      .only_if(lacks<Supply::results>);
}

}  // namespace tracemill::timeline
