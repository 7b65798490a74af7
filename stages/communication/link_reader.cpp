#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include "stages/communication/file_reader.hpp"
#include "stages/communication/names.hpp"
#include "stages/communication/register.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/communication.hpp"
#include "tracemill/ascend/steps.hpp"

namespace tracemill::communication {
namespace {

constexpr ProblemKind unknown_operator{"communication_matrix_unknown_operator", Severity::note};

class LinkReader {
 public:
  explicit LinkReader(Context& context) : context_(context), chosen_(chosen_steps(context)) {}

  void take_steps(const Batch<StepWindow>& steps) { steps_.add(steps); }

  void take_operators(const Batch<CommunicationOperator>& operators) {
    for (const CommunicationOperator& op : operators) {
      placements_.try_emplace({op.name, op.group}, Placement{op.step, op.selected});
    }
  }

  Routine finish() {
    return read_files<LinkTransfer>(context_, role::communication_matrix,
                                    [this](std::vector<LinkTransfer>&& links, bool have_steps) {
                                      for (LinkTransfer& link : links) {
                                        const Placement placement =
                                            have_steps ? in_step(link.step) : with_operator(link);
                                        link.step = placement.step;
                                        link.selected = placement.selected;
                                      }
                                      context_.emit(std::move(links));
                                    });
  }

 private:
  struct Placement {
    std::int64_t step = 0;
    bool selected = true;
  };

  Placement in_step(std::int64_t step) const { return {step, chosen_.contains(step)}; }

  Placement with_operator(const LinkTransfer& link) {
    const auto [entry, is_unknown] = placements_.try_emplace({link.name, link.group});
    if (!is_unknown) return entry->second;

    const StepWindow* first = steps_.is_split() ? &steps_.steps().front() : nullptr;
    entry->second = first != nullptr ? Placement{first->step, first->selected} : in_step(0);
    context_.report(
        unknown_operator,
        {.file = context_.capture().files_of(role::communication_matrix).front()->name},
        fmt::format("{} is not in communication.json, so its step is unknown; put it in step {}",
                    join_key(link.name.view(), link.group.view()), entry->second.step));
    return entry->second;
  }

  Context& context_;
  NumberSet chosen_;
  StepIndex steps_;
  absl::flat_hash_map<std::pair<Symbol, Symbol>, Placement> placements_;  // by name and group
};

}  // namespace

void register_link_reader(Registry& registry) {
  registry
      .add<LinkReader>("communication_matrix_reader", Scope::capture,
                       "Reads the link records of communication_matrix.json, msprof's or an "
                       "analysed one, and gives each its step.")
      .input("steps", &LinkReader::take_steps,
             "the first of these takes the records whose operator is unknown", Need::optional)
      .input("operators", &LinkReader::take_operators, "the operators that place msprof's records",
             Need::optional)
      .output<LinkTransfer>(
          "a record for each operator and link, or an analysed capture's picks and totals")
      .option(steps_option())
      .check(check_steps_option);
}

}  // namespace tracemill::communication
