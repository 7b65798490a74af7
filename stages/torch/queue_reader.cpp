#include <tuple>
#include <utility>

#include <absl/container/flat_hash_map.h>

#include "stages/torch/host_file.hpp"
#include "stages/torch/register.hpp"
#include "tracemill/ascend/events.hpp"

namespace tracemill::torch {
namespace {

class QueueReader {
 public:
  explicit QueueReader(Context& context) : context_(context), file_(context, role::torch_op_mark) {}

  Routine finish() {
    Routine reading = read();
    co_yield reading;
    context_.sort(marks_, [](const Mark& a, const Mark& b) { return a.time < b.time; });
    std::vector<QueueTask> tasks = pair_marks();
    marks_ = std::vector<Mark>();
    name_enqueues(tasks);
    const std::size_t size = batch_size_of<QueueTask>(context_);
    for (std::span<const QueueTask> left = tasks; !left.empty();) {
      const std::span<const QueueTask> batch = left.first(std::min(size, left.size()));
      context_.emit(std::vector(batch.begin(), batch.end()));
      left = left.subspan(batch.size());
      co_yield Pause::until_room;
    }
  }

 private:
  Routine read() {
    return file_.read<Mark>(
        measure_mark,
        [this](TlvRecord& record, Interner& intern) { return decode(record, intern); },
        [this](const std::vector<Mark>& marks) {
          marks_.insert(marks_.end(), marks.begin(), marks.end());
        });
  }

  std::optional<Mark> decode(TlvRecord& record, Interner& intern) const {
    Ticked<Mark> ticked = decode_mark(record, intern);
    if (ticked.record.kind == Mark::unknown) {
      file_.report(impossible_record, record.offset(), "skipped a mark of an unknown kind");
      return std::nullopt;
    }
    const std::optional<Interval> time = file_.time_of(ticked, record.offset());
    if (!time) return std::nullopt;
    ticked.record.time = time->start;
    return ticked.record;
  }

  // Marks go unpaired whenever recording starts or stops with tasks in the queue.
  std::vector<QueueTask> pair_marks() const {
    std::vector<QueueTask> tasks;
    tasks.reserve(marks_.size() / 2);
    absl::flat_hash_map<std::tuple<bool, std::int64_t, Symbol>, std::optional<Nanoseconds>> starts;
    for (const Mark& mark : marks_) {
      const bool is_dequeue = mark.kind >= Mark::dequeue_start;
      std::optional<Nanoseconds>& open = starts[{is_dequeue, mark.thread, mark.name}];
      const bool is_start = mark.kind == Mark::enqueue_start || mark.kind == Mark::dequeue_start;
      const std::optional<Nanoseconds> start =
          std::exchange(open, is_start ? std::optional(mark.time) : std::nullopt);
      if (is_start || !start) continue;
      if (!is_plausible_event(*start, mark.time - *start)) {
        file_.report(impossible_record, {}, "skipped a task that lasts over a week");
        continue;
      }
      tasks.push_back(
          {mark.name, *start, mark.time - *start, mark.process, mark.thread, mark.id, is_dequeue});
    }
    return tasks;
  }

  static void name_enqueues(std::vector<QueueTask>& tasks) {
    absl::flat_hash_map<std::uint64_t, Symbol> names;
    names.reserve(tasks.size() / 2);
    for (const QueueTask& task : tasks) {
      if (task.is_dequeue) names[task.id] = task.name;
    }
    for (QueueTask& task : tasks) {
      if (task.is_dequeue) continue;
      const auto found = names.find(task.id);
      task.name = found == names.end() ? Symbol() : found->second;
    }
  }

  Context& context_;
  HostFile file_;
  std::vector<Mark> marks_;
};

}  // namespace

void register_queue_reader(Registry& registry) {
  registry
      .add<QueueReader>("torch_queue_reader", Scope::capture,
                        "Pairs the marks in torch.op_mark into the enqueues and dequeues of "
                        "torch_npu's task queue.")
      .output<QueueTask>("both, by their ends")
      .only_if(has_file<role::torch_op_mark>);
}

}  // namespace tracemill::torch
