#include "tracemill/context.hpp"

#include <fmt/core.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "engine/flow/stage_run.hpp"
#include "engine/system/event_loop.hpp"

namespace tracemill {
namespace {

std::string path_under_out(const Capture* capture, std::string_view path) {
  if (capture->name == ".") return std::string(path);
  return fmt::format("{}/{}", capture->name, path);
}

}  // namespace

const Options& Context::options() const {
  return run_->node().options;
}
const std::string& Context::stage_name() const {
  return run_->node().name;
}
bool Context::in_job_scope() const {
  return run_->workspace().capture() == nullptr;
}
SymbolPool& Context::symbols() const {
  return run_->workspace().symbols();
}
std::uint64_t Context::memory_budget() const {
  return run_->runtime().memory;
}
std::size_t Context::piece_size() const {
  return run_->runtime().piece_size;
}

const std::string& Context::input_stage() const {
  return run_->current_wire().producer_name;
}

const Columns* Context::input_columns(std::string_view port) const {
  const auto found = run_->node().input_columns.find(port);
  return found != run_->node().input_columns.end() ? &found->second : nullptr;
}

const Capture& Context::capture() const {
  if (in_job_scope()) throw std::logic_error("a job-scope stage has no capture; see Rows::origin");
  return *run_->workspace().capture();
}

Job& Context::job() const {
  if (!in_job_scope()) throw std::logic_error("only a job-scope stage can see the job");
  return *run_->node().job;
}

const Source& Context::open(const InputFile& file) const {
  return run_->open(file, false);
}

const Source& Context::open_text(const InputFile& file) const {
  return run_->open(file, true);
}

void Context::report(const ProblemKind& kind, Place place, std::string message,
                     std::uint64_t count) const {
  if (count == 0 || run_->is_repeat()) return;
  run_->workspace().problems().add({kind.severity, std::string(kind.code), stage_name(),
                                    std::move(place), std::move(message), count});
}

void Context::observe_time(Nanoseconds time) const {
  run_->workspace().observe_time(time);
}

ScratchFile& Context::create_scratch_file(std::string name) const {
  return run_->workspace().create_scratch(std::move(name));
}

bool Context::spans_are_read() const {
  return run_->node().spans_are_read;
}

void Context::emit(Rows rows) const {
  run_->emit(std::move(rows));
}

OutputFile& Context::create_file(std::string_view path) const {
  if (in_job_scope()) return create_job_file(path);
  return run_->create_file(path_under_out(run_->workspace().capture(), path));
}

OutputFile& Context::create_job_file(std::string_view path) const {
  return run_->create_file(run_->runtime().out->job_path(path));
}

void Context::copy_file(const InputFile& file, std::string_view path) const {
  const std::string target = in_job_scope() ? run_->runtime().out->job_path(path)
                                            : path_under_out(run_->workspace().capture(), path);
  if (engine::is_same_file(file.path, run_->runtime().out->path_of(target))) return;  // in place
  const Source& source = open(file);
  const bool as_stored = dynamic_cast<const engine::InputSource*>(&source) != nullptr;
  run_->create_file(target).copy(source, as_stored ? &file.path : nullptr);
}

void Context::defer_steps(std::function<void()> work, std::function<void()> then) const {
  run_->defer(std::move(work), std::move(then));
}

void Context::launch(Program program, std::function<void(const ProgramExit&)> then) const {
  const auto exit = std::make_shared<ProgramExit>();
  run_->defer_outside(
      [&](const std::function<void()>& done) {
        run_->runtime().loop->launch(std::move(program), [exit, done](const ProgramExit& result) {
          *exit = result;
          done();
        });
      },
      [exit, then = std::move(then)] { then(*exit); });
}

void Context::parallel_for(std::size_t count, const std::function<void(std::size_t)>& body) const {
  // Without isolation the waiting thread would pick up other stages' work in the middle of this
  // one's, which breaks thread-local parsers and can hold this stage up for as long as that takes.
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(tbb::blocked_range<std::size_t>(0, count), [&](const auto& range) {
      const engine::Metering metering(*run_->node().meter);
      for (std::size_t index = range.begin(); index != range.end(); ++index) body(index);
    });
  });
}

void Context::merge_sort(
    std::size_t size, const std::function<void(std::size_t, std::size_t)>& sort,
    const std::function<void(std::size_t, std::size_t, std::size_t)>& merge) const {
  constexpr std::size_t smallest_run = 8192;
  const auto runs_of = [size](std::size_t length) { return (size + length - 1) / length; };
  std::size_t run = std::max(smallest_run, runs_of(run_->runtime().threads));
  parallel_for(runs_of(run),
               [&](std::size_t at) { sort(at * run, std::min(size, (at + 1) * run)); });
  for (; run < size; run *= 2) {
    parallel_for(runs_of(2 * run), [&](std::size_t pair) {
      const std::size_t from = 2 * run * pair;
      merge(from, std::min(size, from + run), std::min(size, from + 2 * run));
    });
  }
}

}  // namespace tracemill
