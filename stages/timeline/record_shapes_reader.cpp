#include "stages/timeline/register.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/stage.hpp"
#include "tracemill/tlv_reader.hpp"

namespace tracemill::timeline {
namespace {

OperatorShapes decode(TlvRecord& record, Interner& intern) {
  enum Field : std::size_t { name, input_shapes, input_types };
  return {.name = intern(record.text(name)),
          .input_shapes = intern(record.text(input_shapes)),
          .input_types = intern(record.text(input_types))};
}

class RecordShapesReader {
 public:
  explicit RecordShapesReader(Context& context) : context_(context) {}

  Routine finish() {
    for (const InputFile* file : context_.capture().files_of(role::record_shapes)) {
      Routine reading = read_tlv<OperatorShapes>(context_, *file, 0, &decode);
      co_yield reading;
    }
  }

 private:
  Context& context_;
};

}  // namespace

void register_record_shapes_reader(Registry& registry) {
  registry
      .add<RecordShapesReader>("record_shapes_reader", Scope::capture,
                               "Reads the input shapes in mindspore.record_shapes.")
      .output<OperatorShapes>("a record for each operator call, in file order");
}

}  // namespace tracemill::timeline
