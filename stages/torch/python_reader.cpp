#include <map>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include "stages/torch/host_file.hpp"
#include "stages/torch/register.hpp"
#include "tracemill/ascend/events.hpp"

namespace tracemill::torch {
namespace {

constexpr ProblemKind names_missing{"python_names_missing", Severity::damage};

using PythonNames = absl::flat_hash_map<std::uint64_t, Symbol>;

/// Names one thread's frames. The objects of a module's class are numbered as they first appear.
class FrameNames {
 public:
  struct Name {
    Symbol text;
    std::optional<std::int64_t> module_id;
  };

  FrameNames(const PythonNames& recorded, SymbolPool& symbols)
      : recorded_(recorded), symbols_(symbols) {}

  const Name& of(std::uint64_t key) {
    const auto [entry, is_new] = known_.try_emplace(key);
    if (is_new) entry->second = make(key);
    return entry->second;
  }

 private:
  Name make(std::uint64_t key) {
    const auto found = recorded_.find(key);
    if (found == recorded_.end()) return {symbols_.intern(std::to_string(key))};
    const std::string_view text = found->second.view();
    const std::size_t class_end = text.find("######");
    if (class_end == std::string_view::npos) return {found->second};

    const std::string_view type = text.substr(0, class_end);
    auto& objects = objects_by_class_[type];
    const std::int64_t id = objects.try_emplace(text, std::ssize(objects)).first->second;
    return {symbols_.intern(fmt::format("nn.Module: {}_{}", type, id)), id};
  }

  const PythonNames& recorded_;
  SymbolPool& symbols_;
  absl::flat_hash_map<std::uint64_t, Name> known_;
  std::map<std::string_view, std::map<std::string_view, std::int64_t>> objects_by_class_;
};

class PythonReader {
 public:
  explicit PythonReader(Context& context)
      : context_(context), calls_file_(context, role::torch_python_calls) {}

  Routine finish() {
    Routine work = read_names();
    co_yield work;
    work = read_calls();
    co_yield work;
    for (auto& [id, thread] : threads_) {
      work = replay(id, std::move(thread));
      co_yield work;
    }
    context_.emit(std::move(frames_));
  }

 private:
  // There may be a hundred million, so it holds no more than it must.
  struct Step {
    Nanoseconds time;
    std::uint64_t key;
    bool opens;
  };
  struct Thread {
    std::int64_t process = 0;
    std::vector<Step> steps;
  };

  Routine read_names() {
    if (!has_file<role::torch_python_names>(context_.capture())) {
      calls_file_.report(names_missing, {},
                         "has no torch.python_tracer_hash beside it, so Python frames have numbers "
                         "for names");
      return {};
    }
    return names_file_.emplace(context_, role::torch_python_names)
        .read<PythonName>(measure_python_name, decode_python_name,
                          [this](const std::vector<PythonName>& names) {
                            for (const PythonName& name : names) names_[name.key] = name.name;
                          });
  }

  Routine read_calls() {
    return calls_file_.read_bare<PythonCall>(
        python_call_size,
        [this](std::string_view bytes, std::uint64_t offset) { return decode(bytes, offset); },
        [this](const std::vector<PythonCall>& calls) {
          for (const PythonCall& call : calls) {
            Thread& thread = threads_[call.thread];
            thread.process = call.process;
            const bool opens =
                call.tag == PythonCall::python_call || call.tag == PythonCall::c_call;
            thread.steps.push_back({call.time, call.key, opens});
          }
        });
  }

  std::optional<PythonCall> decode(std::string_view bytes, std::uint64_t offset) const {
    Ticked<PythonCall> ticked = decode_python_call(bytes);
    if (ticked.record.tag > PythonCall::c_return) {
      calls_file_.report(impossible_record, offset, "skipped a record that is no call or return");
      return std::nullopt;
    }
    const std::optional<Interval> time = calls_file_.time_of(ticked, offset);
    if (!time) return std::nullopt;
    ticked.record.time = time->start;
    return ticked.record;
  }

  Routine replay(std::int64_t thread_id, Thread thread) {
    context_.sort(thread.steps, [](const Step& a, const Step& b) { return a.time < b.time; });
    FrameNames names(names_, context_.symbols());
    std::vector<PythonFrame> open;
    std::int64_t id = 0;
    for (const Step& step : thread.steps) {
      if (step.opens) {
        const FrameNames::Name& name = names.of(step.key);
        const std::int64_t parent = open.empty() ? 0 : open.back().id;
        open.push_back(
            {name.text, step.time, 0, thread.process, thread_id, id, parent, name.module_id});
      } else if (!open.empty() && close_innermost(open, step.time)) {
        co_yield Pause::until_room;
      }
      ++id;
    }
    while (!open.empty()) {
      if (close_innermost(open, thread.steps.back().time)) co_yield Pause::until_room;
    }
  }

  /// Returns whether it emitted a batch.
  bool close_innermost(std::vector<PythonFrame>& open, Nanoseconds end) {
    PythonFrame frame = open.back();
    open.pop_back();
    frame.duration = end - frame.start;
    if (is_plausible_event(frame.start, frame.duration)) {
      frames_.push_back(frame);
    } else {
      calls_file_.report(impossible_record, {}, "skipped a frame that lasts over a week");
    }
    if (frames_.size() < batch_size_) return false;
    context_.emit(std::exchange(frames_, {}));
    return true;
  }

  Context& context_;
  HostFile calls_file_;
  std::optional<HostFile> names_file_;
  PythonNames names_;
  std::map<std::int64_t, Thread> threads_;
  std::size_t batch_size_ = batch_size_of<PythonFrame>(context_);
  std::vector<PythonFrame> frames_;
};

}  // namespace

void register_python_reader(Registry& registry) {
  registry
      .add<PythonReader>("torch_python_reader", Scope::capture,
                         "Replays the calls and returns in torch.python_tracer_func into frames, "
                         "named from torch.python_tracer_hash.")
      .output<PythonFrame>("each thread's frames, by their ends")
      .only_if(has_file<role::torch_python_calls>);
}

}  // namespace tracemill::torch
