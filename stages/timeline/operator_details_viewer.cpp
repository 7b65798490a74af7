#include "stages/formats/csv_output.hpp"
#include "stages/formats/csv_writer.hpp"
#include "stages/timeline/stages.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::timeline {
namespace {

std::string format_shapes(const Batch<OperatorShapes>& calls) {
  std::string rows;
  CsvWriter csv(rows);
  for (const OperatorShapes& call : calls) csv.row({call.name.view(), call.input_shapes.view()});
  return rows;
}

class OperatorDetailsViewer {
 public:
  explicit OperatorDetailsViewer(Context& context)
      : table_(context, CsvOutput::Folder::capture,
               std::string(results_folder) + "/operator_details.csv", "Name,Input Shapes") {}

  void take(const Batch<OperatorShapes>& calls) {
    table_.defer([calls] { return format_shapes(calls); });
  }

 private:
  CsvOutput table_;
};

}  // namespace

void register_operator_details_viewer(Registry& registry) {
  registry
      .add<OperatorDetailsViewer>("operator_details_viewer", Scope::capture,
                                  "Writes operator_details.csv: each call's input shapes.")
      .input("shapes", &OperatorDetailsViewer::take, "the recorded shapes")
      .only_if(is_not_analysed);
}

}  // namespace tracemill::timeline
