// The rows of operator_memory.csv.
#include <utility>

#include <absl/container/flat_hash_map.h>

#include "stages/memory/sizes.hpp"
#include "stages/timeline/call_tree.hpp"
#include "stages/torch/host_file.hpp"
#include "stages/torch/register.hpp"
#include "tracemill/ascend/events.hpp"
#include "tracemill/ascend/memory.hpp"
#include "tracemill/ascend/tables.hpp"

namespace tracemill::torch {
namespace {

constexpr ProblemKind unmatched_release{"memory_free_unmatched", Severity::note};

/// The blocks of the graph engine, in the export's operator_memory table.
class GraphBlockColumns {
 public:
  explicit GraphBlockColumns(const CsvTable& table) : table_(table) {}

  static CsvSpec spec(const Capture& capture) {
    return export_spec(capture, {name, size, allocation_time});
  }

  MemoryBlock operator()(CsvRows& row, Interner& intern) const {
    const auto bytes = [&](std::size_t column) -> std::optional<std::int64_t> {
      if (!row.real(column)) return std::nullopt;
      return memory::read_bytes(row, column, memory::Unit::kilobytes, true);
    };
    MemoryBlock block{.name = intern(std::string("cann::").append(row.text(name_))),
                      .device = intern(row.text(device_)),
                      .bytes = memory::read_bytes(row, size_, memory::Unit::kilobytes, true),
                      .allocation_time = row.timestamp(allocation_time_),
                      .allocated_at_allocation = bytes(allocated_at_allocation_),
                      .reserved_at_allocation = bytes(reserved_at_allocation_),
                      .allocated_at_release = bytes(allocated_at_release_),
                      .reserved_at_release = bytes(reserved_at_release_)};
    const std::optional<Nanoseconds> duration = row.duration(duration_);
    if (!is_plausible_event(block.allocation_time.value_or(0), 0)) {
      row.reject(allocation_time_, "is not a time");
    } else if (block.allocation_time && duration) {
      block.release_time = *block.allocation_time + *duration;
    }
    return block;
  }

 private:
  static constexpr CsvColumn name{.name = "Name", .required = true};
  static constexpr CsvColumn size{.name = "Size(KB)", .required = true};
  static constexpr CsvColumn allocation_time{.name = "Allocation Time(us)", .required = true};

  const CsvTable& table_;
  std::size_t name_ = table_.column(name.name);
  std::size_t size_ = table_.column(size.name);
  std::size_t allocation_time_ = table_.column(allocation_time.name);
  std::size_t duration_ = table_.column("Duration(us)");
  std::size_t allocated_at_allocation_ = table_.column("Allocation Total Allocated(KB)");
  std::size_t reserved_at_allocation_ = table_.column("Allocation Total Reserved(KB)");
  std::size_t allocated_at_release_ = table_.column("Release Total Allocated(KB)");
  std::size_t reserved_at_release_ = table_.column("Release Total Reserved(KB)");
  std::size_t device_ = table_.column("Device");
};

class MemoryBlocks {
 public:
  explicit MemoryBlocks(Context& context) : context_(context) {}

  void take_operators(const Batch<Operator>& operators) {
    for (const Operator& call : operators) {
      calls_.add_operator({call.start, call.start + call.duration, call.thread, call.name});
    }
  }

  void take_queue(const Batch<QueueTask>& tasks) {
    for (const QueueTask& task : tasks) {
      const timeline::Call call{task.start, task.start + task.duration, task.thread, {}, task.id};
      task.is_dequeue ? calls_.add_dequeue(call) : calls_.add_enqueue(call);
    }
  }

  void take_events(const Batch<MemoryEvent>& events) { batches_.push_back(events); }

  Routine finish() {
    calls_.index(context_);
    pair_events();
    const std::size_t size = batch_size_of<MemoryBlock>(context_);
    for (std::span<const Life> left = lives_; !left.empty();) {
      const std::span<const Life> lives = left.first(std::min(size, left.size()));
      defer_blocks(lives);
      left = left.subspan(lives.size());
      co_yield Pause::until_room;
    }
    const Capture& capture = context_.capture();
    CsvTable table(context_, capture.files_of(role::graph_operator_memory),
                   GraphBlockColumns::spec(capture));
    Routine reading = table.emit(GraphBlockColumns(table));
    co_yield reading;
  }

 private:
  struct Life {
    const MemoryEvent* allocation = nullptr;
    const MemoryEvent* release = nullptr;
    const MemoryEvent* active_release = nullptr;
  };

  std::vector<std::pair<Nanoseconds, const MemoryEvent*>> events_by_time() const {
    std::vector<std::pair<Nanoseconds, const MemoryEvent*>> events;
    for (const Batch<MemoryEvent>& batch : batches_) {
      for (const MemoryEvent& event : batch) {
        if (!event.is_external) events.emplace_back(event.time, &event);
      }
    }
    context_.sort(events, [](const auto& a, const auto& b) { return a.first < b.first; });
    return events;
  }

  void pair_events() {
    absl::flat_hash_map<std::uint64_t, std::size_t> open_at;
    std::uint64_t unmatched = 0;
    for (const auto& [time, event] : events_by_time()) {
      if (event->action == MemoryEvent::allocate) {
        open_at[event->address] = lives_.size();
        lives_.push_back({event});
        continue;
      }
      if (const auto open = open_at.find(event->address); open != open_at.end()) {
        Life& life = lives_[open->second];
        auto& end = event->action == MemoryEvent::release ? life.release : life.active_release;
        if (end == nullptr) {
          end = event;
          continue;
        }
        open_at.erase(open);  // it belongs to a later block, whose allocation was lost
      }
      ++unmatched;
    }
    if (unmatched == 0) return;
    const auto files = context_.capture().files_of(role::torch_memory_usage);
    context_.report(unmatched_release, {files.empty() ? "" : files.front()->name},
                    "skipped a free of an address with no open allocation", unmatched);
  }

  Symbol owner_of(const MemoryEvent& event) const {
    const timeline::CallTree& operators = calls_.operators();
    const timeline::Call* const dequeue =
        calls_.dequeues().holding(event.thread, event.time, event.time + 1);
    const auto owns = [dequeue](std::string_view name) {
      return dequeue != nullptr ? name.starts_with("aten") || name.starts_with("npu")
                                : name != "empty_tensor" && name != "malloc_workspace";
    };
    const timeline::Call* call =
        dequeue != nullptr ? calls_.sender_of(*dequeue) : operators.at(event.thread, event.time);
    while (call != nullptr && !owns(call->name.view())) call = operators.parent_of(*call);
    return call == nullptr ? Symbol() : call->name;
  }

  MemoryBlock block_of(const Life& life) const {
    const MemoryEvent& first = *life.allocation;
    MemoryBlock block{.name = owner_of(first),
                      .device = first.device,
                      .bytes = first.bytes,
                      .allocation_time = first.time,
                      .allocated_at_allocation = first.allocated_bytes,
                      .reserved_at_allocation = first.reserved_bytes,
                      .active_at_allocation = first.active_bytes,
                      .stream_pointer = first.stream_pointer};
    if (life.release != nullptr) block.release_time = life.release->time;
    if (life.active_release != nullptr) block.active_release_time = life.active_release->time;
    if (const MemoryEvent* last = life.release != nullptr ? life.release : life.active_release) {
      block.allocated_at_release = last->allocated_bytes;
      block.reserved_at_release = last->reserved_bytes;
      block.active_at_release = last->active_bytes;
    }
    return block;
  }

  void defer_blocks(std::span<const Life> lives) {
    context_.defer(
        [this, lives] {
          std::vector<MemoryBlock> blocks;
          blocks.reserve(lives.size());
          for (const Life& life : lives) blocks.push_back(block_of(life));
          return blocks;
        },
        [this](std::vector<MemoryBlock> blocks) { context_.emit(std::move(blocks)); });
  }

  Context& context_;
  timeline::QueuedCalls calls_;
  std::vector<Batch<MemoryEvent>> batches_;
  std::vector<Life> lives_;
};

class BlockAllocations {
 public:
  explicit BlockAllocations(Context& context) : context_(context) {}

  void take(const Batch<MemoryBlock>& blocks) {
    std::vector<Allocation> allocations;
    allocations.reserve(blocks.size());
    for (const MemoryBlock& block : blocks) {
      allocations.push_back(
          {.name = block.name,
           .device = block.device,
           .bytes = block.bytes,
           .allocation_time = block.allocation_time,
           .release_time = block.release_time ? block.release_time : block.active_release_time,
           .used_bytes_at_allocation = block.allocated_at_allocation.value_or(0),
           .reserved_bytes_at_allocation = block.reserved_at_allocation.value_or(0),
           .used_bytes_at_release = block.allocated_at_release.value_or(0),
           .reserved_bytes_at_release = block.reserved_at_release.value_or(0),
           .stream_pointer = static_cast<std::uint64_t>(block.stream_pointer.value_or(0))});
    }
    context_.emit(std::move(allocations));
  }

 private:
  Context& context_;
};

bool has_memory_blocks(const Capture& capture) {
  return has_file<role::torch_memory_usage>(capture) ||
         has_file<role::graph_operator_memory>(capture);
}

}  // namespace

void register_memory_blocks(Registry& registry) {
  registry
      .add<MemoryBlocks>("torch_memory_blocks", Scope::capture,
                         "Pairs torch_npu's allocations with their releases, names each after its "
                         "operator, and adds the graph engine's from the export.")
      .input("operators", &MemoryBlocks::take_operators, "for the names", Need::optional)
      .input("queue", &MemoryBlocks::take_queue, "for the names of what a queued task allocates",
             Need::optional)
      .input("events", &MemoryBlocks::take_events, "the allocators' events, in any order",
             Need::optional)
      .output<MemoryBlock>("torch_npu's blocks by time, then the graph engine's")
      .only_if(has_memory_blocks);
  registry
      .add<BlockAllocations>("torch_allocations", Scope::capture,
                             "Gives torch_npu's blocks the form that every framework's have.")
      .input("blocks", &BlockAllocations::take, "the blocks")
      .output<Allocation>("one for each");
}

}  // namespace tracemill::torch
