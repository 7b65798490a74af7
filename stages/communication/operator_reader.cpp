#include "stages/communication/file_reader.hpp"
#include "stages/communication/register.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/communication.hpp"
#include "tracemill/ascend/steps.hpp"

namespace tracemill::communication {
namespace {

class OperatorReader {
 public:
  explicit OperatorReader(Context& context) : context_(context), chosen_(chosen_steps(context)) {}

  void take_steps(const Batch<StepWindow>& steps) { steps_.add(steps); }

  Routine finish() {
    return read_files<CommunicationOperator>(
        context_, role::communication,
        [this](std::vector<CommunicationOperator>&& operators, bool have_steps) {
          for (CommunicationOperator& op : operators) {
            place(op, have_steps ? nullptr : steps_.nearest(op.start));
            if (!is_dated_ && op.start > 0) {
              context_.observe_time(op.start);
              is_dated_ = true;
            }
          }
          context_.emit(std::move(operators));
        });
  }

 private:
  void place(CommunicationOperator& op, const StepWindow* window) const {
    if (window != nullptr && steps_.is_split()) op.step = window->step;
    op.selected = window != nullptr ? window->selected : chosen_.contains(op.step);
  }

  Context& context_;
  NumberSet chosen_;
  StepIndex steps_;
  bool is_dated_ = false;
};

}  // namespace

void register_operator_reader(Registry& registry) {
  registry
      .add<OperatorReader>("communication_reader", Scope::capture,
                           "Reads the operators of communication.json, msprof's or an analysed "
                           "one, and gives each its step.")
      .input("steps", &OperatorReader::take_steps,
             "the windows that place msprof's operators; without them all are in step 0",
             Need::optional)
      .output<CommunicationOperator>("the operators, in the file's order")
      .option(steps_option())
      .check(check_steps_option);
}

}  // namespace tracemill::communication
