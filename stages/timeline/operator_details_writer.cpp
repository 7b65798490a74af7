#include "stages/timeline/register.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/csv_writer.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::timeline {
namespace {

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

void register_operator_details_writer(Registry& registry) {
  registry
      .add<OperatorDetailsWriter>("operator_details_writer", Scope::capture,
                                  "Writes operator_details.csv: each call's input shapes.")
      .input("shapes", &OperatorDetailsWriter::take, "the recorded shapes")
      .only_if(lacks<Supply::results>);
}

}  // namespace tracemill::timeline
