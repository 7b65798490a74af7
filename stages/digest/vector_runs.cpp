// Finds runs of adjacent vector kernels on tensors of one size: the candidates for fusion.

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "stages/digest/work_summary.hpp"
#include "tracemill/text.hpp"

namespace tracemill::digest {
namespace {

constexpr std::size_t most_runs = 32;
/// Smaller tensors take less time to move than their kernels take to start.
constexpr double least_run_elements = 1 << 16;
/// Other kernels do not part two of a run while they take under this share of the earlier one's
/// time. They are the work on labels, indexes and row sums.
constexpr double most_interruption = 0.25;

enum class RunPart {
  none,
  cast,  // disappears into a fused kernel, but makes no run by itself
  arithmetic,
};

RunPart part_of(const WorkShape& shape) {
  if (shape.work.elements < least_run_elements) return RunPart::none;
  if (shape.kind == KernelKind::conversion && shape.type == "Cast") return RunPart::cast;
  if (shape.kind != KernelKind::vector) return RunPart::none;
  // Optimizers are fused already. The others' largest tensor is not what they work through.
  const std::string type = to_lower(shape.type.view());
  for (const std::string_view word : {"adam", "applymomentum", "foreach", "gather", "scatter",
                                      "slice", "index", "embedding", "cache", "moe"}) {
    if (contains(type, word)) return RunPart::none;
  }
  return RunPart::arithmetic;
}

struct RunTotal {
  struct Member {
    const WorkShape* shape = nullptr;  // of its longest call
    Nanoseconds longest = 0;
    std::int64_t calls = 0;
    Nanoseconds time = 0;
  };

  std::vector<Member> members;
  std::int64_t count = 0;
  Nanoseconds time = 0;
  Nanoseconds longest = 0;
  Nanoseconds shared = 0;
  double bytes = 0;
  bool has_bytes = true;

  void add(const WorkShape& shape, const WorkCall& call) {
    auto member =
        std::ranges::find(members, shape.type, [](const Member& one) { return one.shape->type; });
    if (member == members.end()) member = members.insert(member, {&shape});
    if (call.duration > member->longest)
      *member = {&shape, call.duration, member->calls, member->time};
    ++member->calls;
    member->time += call.duration;
    time += call.duration;
    shared += call.shared_time();
    bytes += shape.work.bytes.value_or(0);
    has_bytes &= shape.work.bytes.has_value();
  }

  void write(VectorRun& written) const {
    for (const Member& member : members) {
      RunMember& one = *written.add_members();
      one.set_type(abridged(member.shape->type));
      one.set_input_shapes(abridged(member.shape->input_shapes));
      one.set_calls(member.calls);
      one.set_total_ns(member.time);
    }
    written.set_count(count);
    written.set_longest_ns(longest);
    written.set_shared_ns(shared);
    written.set_bytes(has_bytes ? bytes : 0);
  }
};

class RunFinder {
 public:
  explicit RunFinder(const std::vector<WorkShape>& shapes) : shapes_(shapes) {
    parts_.reserve(shapes.size());
    for (const WorkShape& shape : shapes) parts_.push_back(part_of(shape));
  }

  void add(const WorkCall& call) {
    const WorkShape& shape = shapes_[call.shape];
    const bool is_member = parts_[call.shape] != RunPart::none;
    bool is_placed = !is_member;
    for (OpenRun& run : open_) {
      if (run.calls.back()->stream != call.stream) continue;
      if (is_member && run.elements == shape.work.elements) {
        run.calls.push_back(&call);
        run.interruption = 0;
        is_placed = true;
        continue;
      }
      run.interruption += call.duration;
      if (shape.kind == KernelKind::matrix ||
          run.interruption > most_interruption * run.calls.back()->duration) {
        close(run);
      }
    }
    std::erase_if(open_, [](const OpenRun& run) { return run.calls.empty(); });
    if (!is_placed) open_.push_back({shape.work.elements, {&call}});
  }

  void close_all() {
    for (OpenRun& run : open_) close(run);
    open_.clear();
  }

  void write(Work& work) const {
    std::vector<const RunTotal*> order;
    order.reserve(totals_.size());
    for (const auto& [types, total] : totals_) order.push_back(&total);
    std::ranges::stable_sort(order, std::greater(), &RunTotal::time);
    order.resize(std::min(order.size(), most_runs));
    for (const RunTotal* total : order) total->write(*work.add_runs());
  }

 private:
  struct OpenRun {
    double elements = 0;
    std::vector<const WorkCall*> calls;  // empty once it is closed
    Nanoseconds interruption = 0;        // since the last of them
  };

  void close(OpenRun& run) {
    const std::vector<const WorkCall*> calls = std::exchange(run.calls, {});
    if (calls.size() < 2) return;
    std::vector<Symbol> types;
    int arithmetic_types = 0;
    for (const WorkCall* call : calls) {
      if (std::ranges::count(types, shapes_[call->shape].type) > 0) continue;
      types.push_back(shapes_[call->shape].type);
      arithmetic_types += parts_[call->shape] == RunPart::arithmetic ? 1 : 0;
    }
    // One type over and over is a loop over separate tensors, such as gradients.
    if (arithmetic_types < 2) return;
    RunTotal& total = totals_[types];
    Nanoseconds longest = 0;
    for (const WorkCall* call : calls) {
      total.add(shapes_[call->shape], *call);
      longest = std::max(longest, call->duration);
    }
    ++total.count;
    total.longest += longest;
  }

  const std::vector<WorkShape>& shapes_;
  std::vector<RunPart> parts_;  // of each shape
  std::vector<OpenRun> open_;
  std::map<std::vector<Symbol>, RunTotal> totals_;
};

}  // namespace

void write_vector_runs(const std::vector<WorkShape>& shapes, const std::vector<WorkCall>& calls,
                       const Intervals& steps, Work& work) {
  RunFinder finder(shapes);
  std::optional<std::size_t> step;
  for (const WorkCall& call : calls) {
    const auto own_step = index_holding(steps, call.start);
    if (std::exchange(step, own_step) != own_step) finder.close_all();
    finder.add(call);
  }
  finder.close_all();
  finder.write(work);
}

}  // namespace tracemill::digest
