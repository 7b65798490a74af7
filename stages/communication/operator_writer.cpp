#include <algorithm>
#include <map>

#include "stages/communication/names.hpp"
#include "stages/communication/nested_file.hpp"
#include "stages/communication/record_json.hpp"
#include "stages/communication/register.hpp"
#include "stages/timeline/framework.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::communication {
namespace {

using Entry = const CommunicationOperator*;

std::string format_entries(std::span<const Entry> entries) {
  return appended(entries.size() * usual_record_size, [&](Appender& out) {
    for (const Entry op : entries) {
      if (out.size() > 0) out.raw(',');
      append_record(out.json_string(join_key(op->name.view(), op->group.view())).raw(':'), *op);
    }
  });
}

class OperatorWriter {
 public:
  explicit OperatorWriter(Context& context)
      : context_(context),
        file_(context, std::string(results_folder) + "/communication.json",
              NestedFile::IfEmpty::list) {}

  void take_steps(const Batch<StepWindow>& steps) {
    const timeline::FileStyle& style = timeline::framework_of(context_.capture()).files;
    for (const StepWindow& window : steps) {
      is_unnumbered_ = style.leaves_unnumbered(window);
      if (window.marked && window.splits_tables && window.selected) steps_[window.step];
    }
  }

  void take(const Batch<CommunicationOperator>& operators) {
    batches_.push_back(operators);
    for (const CommunicationOperator& op : operators) {
      if (!op.selected) continue;
      Step& step = steps_[op.step];
      Section& section = op.point_to_point ? step.point_to_point : step.collective;
      section.entries.push_back(&op);
      section.total.add(op);
    }
  }

  Routine finish() {
    if (batches_.empty()) co_return;
    for (const auto& [number, step] : steps_) {
      const std::string key = step_key(number, is_unnumbered_);
      Routine point_to_point = write(key, class_key(true), step.point_to_point);
      co_yield point_to_point;
      Routine collective = write(key, class_key(false), step.collective);
      co_yield collective;
    }
    co_yield Pause::until_settled;
    file_.finish();
  }

 private:
  struct Section {
    std::vector<Entry> entries;
    OperatorTotal total;
  };
  struct Step {
    Section point_to_point;
    Section collective;
  };

  Routine write(std::string step, const char* class_name, const Section& section) {
    for (std::span<const Entry> left = section.entries; !left.empty();) {
      const std::size_t count =
          std::min(left.size(), context_.piece_size() / usual_record_size + 1);
      file_.add(step, class_name, [piece = left.first(count)] { return format_entries(piece); });
      left = left.subspan(count);
      co_yield Pause::until_room;
    }
    file_.add(step, class_name, [&section] {
      std::string out;
      if (!section.entries.empty()) JsonWriter(out).key(field::total).raw(section.total.json());
      return out;
    });
    co_yield Pause::until_room;
  }

  Context& context_;
  NestedFile file_;
  bool is_unnumbered_ = false;
  std::map<std::int64_t, Step> steps_;
  std::vector<Rows> batches_;  // what steps_ points into
};

}  // namespace

void register_operator_writer(Registry& registry) {
  registry
      .add<OperatorWriter>("communication_writer", Scope::capture,
                           "Writes communication.json: the operators by step and class, with "
                           "their totals. An analysed capture keeps its own.")
      .input("steps", &OperatorWriter::take_steps, "the steps to list even if they are empty",
             Need::optional)
      .input("operators", &OperatorWriter::take, "the operators")
      .only_if(needs_communication_files);
}

}  // namespace tracemill::communication
