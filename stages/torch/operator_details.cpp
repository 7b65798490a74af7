#include <algorithm>
#include <ranges>
#include <utility>

#include "stages/formats/json_text.hpp"
#include "stages/timeline/call_tree.hpp"
#include "stages/timeline/framework.hpp"
#include "stages/timeline/launch_index.hpp"
#include "stages/torch/host_file.hpp"
#include "stages/torch/register.hpp"
#include "tracemill/ascend/tables.hpp"

namespace tracemill::torch {
namespace {

using timeline::Call;

/// Stops short of overflow, at over seventy years.
void add_to(Nanoseconds& sum, Nanoseconds time) {
  constexpr Nanoseconds limit = Nanoseconds{1} << 61;
  sum = std::clamp(sum + time, -limit, limit);
}

bool runs_on_ai_core(const Event& slice, SpanReader& read) {
  constexpr std::string_view ai_core = R"("AI_CORE")";
  const bool might = contains(slice.extra_args.view(), ai_core) ||
                     (!slice.source.empty() && contains(read(slice.source), ai_core));
  return might && find_json_member(slice.args(read), "Task Type") == ai_core;
}

class OperatorDetails {
 public:
  explicit OperatorDetails(Context& context)
      : context_(context),
        launches_(context),
        output_(result_table(context, "operator_details.csv",
                             "Name,Input Shapes,Call Stack,Host Self Duration(us),"
                             "Host Total Duration(us),Device Self Duration(us),"
                             "Device Total Duration(us),Device Self Duration With AICore(us),"
                             "Device Total Duration With AICore(us)")) {}

  void take_operators(const Batch<Operator>& operators) {
    for (const Operator& call : operators) {
      tree_.add({call.start, call.start + call.duration, call.thread, call.name, rows_.size()});
      rows_.push_back({call.input_shapes.value_or(Symbol()), call.call_stack.value_or(Symbol())});
    }
  }

  void take_launches(const Batch<Launch>& launches) { launches_.add(launches); }

  void take_device(const Batch<Event>& events) {
    index();
    std::vector<Launched> launched;
    for (const Event& event : events) {
      if (const auto* launch = launches_.claim(event)) launched.push_back({&event, launch});
    }
    if (launched.empty()) return;
    // The work keeps `events` alive for the pointers into it.
    context_.defer([this, events, launched = std::move(launched)] { return charges_of(launched); },
                   [this](const std::vector<Charge>& charges) {
                     for (const Charge& charge : charges) {
                       rows_[charge.row].self.add(charge.time);
                       rows_[charge.row].total.add(charge.time);
                     }
                   });
  }

  Routine finish() {
    index();
    sum_upwards();
    const std::size_t size = batch_size_of<Operator>(context_);
    for (std::span<const Call> left = tree_.calls(); !left.empty();) {
      const std::span<const Call> calls = left.first(std::min(size, left.size()));
      defer_writing(calls);
      left = left.subspan(calls.size());
      co_yield Pause::until_room;
    }
  }

 private:
  struct DeviceTime {
    Nanoseconds all = 0;
    Nanoseconds on_ai_core = 0;

    void add(const DeviceTime& other) {
      add_to(all, other.all);
      add_to(on_ai_core, other.on_ai_core);
    }
  };
  struct Row {
    Symbol shapes;
    Symbol stack;
    Nanoseconds in_children = 0;
    DeviceTime self;
    DeviceTime total;
  };
  struct Launched {
    const Event* slice;
    const timeline::LaunchIndex::Entry* launch;
  };
  struct Charge {
    std::size_t row;
    DeviceTime time;
  };

  void index() {
    if (!std::exchange(is_indexed_, true)) tree_.index(context_);
  }

  const Call* operator_of(const timeline::LaunchIndex::Entry& launch) const {
    const Call* call = tree_.at(launch.launch_tid, launch.launch_start);
    while (call != nullptr && call->start == launch.launch_start) {
      if (call->name == launch.launch_name) return call;
      call = tree_.parent_of(*call);
    }
    return nullptr;
  }

  std::vector<Charge> charges_of(const std::vector<Launched>& launched) const {
    std::vector<Charge> charges;
    charges.reserve(launched.size());
    SpanReader read;
    for (const auto [slice, launch] : launched) {
      const Call* const call = operator_of(*launch);
      if (call == nullptr) continue;
      charges.push_back(
          {call->tag, {slice->duration, runs_on_ai_core(*slice, read) ? slice->duration : 0}});
    }
    return charges;
  }

  void sum_upwards() {
    for (const Call& call : std::views::reverse(tree_.calls())) {
      const Call* const parent = tree_.parent_of(call);
      if (parent == nullptr) continue;
      add_to(rows_[parent->tag].in_children, call.end - call.start);
      rows_[parent->tag].total.add(rows_[call.tag].total);
    }
  }

  void defer_writing(std::span<const Call> calls) {
    output_.defer([this, calls] { return format(calls); });
  }

  std::string format(std::span<const Call> calls) const {
    std::string text;
    std::string lines;
    CsvWriter csv(text);
    for (const Call& call : calls) {
      if (contains(call.name.view(), timeline::torch_npu.step_word)) continue;
      const Row& row = rows_[call.tag];
      csv.text(call.name.view());
      for (const Symbol list : {row.shapes, row.stack}) {
        lines.clear();
        append_as_lines(lines, list.view());
        csv.text(lines);
      }
      const Nanoseconds duration = call.end - call.start;
      for (const Nanoseconds time :
           {std::max<Nanoseconds>(duration - row.in_children, 0), duration, row.self.all,
            row.total.all, row.self.on_ai_core, row.total.on_ai_core}) {
        csv.microseconds(time);
      }
      csv.end_row();
    }
    return text;
  }

  Context& context_;
  timeline::CallTree tree_;  // a call's tag is its place in `rows_`
  std::vector<Row> rows_;
  bool is_indexed_ = false;
  timeline::LaunchIndex launches_;
  CsvOutput output_;
};

}  // namespace

void register_operator_details(Registry& registry) {
  registry
      .add<OperatorDetails>("torch_operator_details_writer", Scope::capture,
                            "Writes torch_npu's operator_details.csv: each host operator's time on "
                            "the host and on the device, with and without its children.")
      .input("operators", &OperatorDetails::take_operators, "the host operators")
      .input("launches", &OperatorDetails::take_launches, "what each launched", Need::optional)
      .input("device", &OperatorDetails::take_device, "the slices, for their times and their cores",
             Need::optional)
      .only_if(has_file<role::torch_op_range>);
}

}  // namespace tracemill::torch
