// What a running stage may ask of the engine.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tracemill/capture.hpp"
#include "tracemill/options.hpp"
#include "tracemill/record.hpp"

namespace tracemill {

namespace engine {
class StageRun;
}

/// A result. It takes its name when the stage ends well, and vanishes if the stage does not.
class OutputFile {
 public:
  virtual ~OutputFile() = default;

  /// Buffered. For one thread at a time.
  virtual void write(std::string_view bytes) = 0;
  /// Frees the descriptor early, for a stage that writes many files.
  virtual void close() = 0;
  /// Where the file lies meanwhile, for libraries that write by name.
  virtual const std::string& staging_path() const = 0;
};

/// Room on disk for what would not fit in memory. Removed when the capture or the job ends.
class ScratchFile {
 public:
  virtual ~ScratchFile() = default;

  /// Returns the offset of `bytes`. Thread-safe and unbuffered.
  virtual std::uint64_t append(std::string_view bytes) = 0;
  /// Reads what has been appended so far.
  virtual const Source& source() const = 0;
};

/// The run as a whole, for job-scope stages. Thread-safe.
class Job {
 public:
  virtual ~Job() = default;

  /// In rank order, as they stood when this phase began.
  virtual std::span<const CaptureOutcome> captures() const = 0;
  /// Those of no one capture, as they stood when this phase began.
  virtual std::span<const Problem> problems() const = 0;
  virtual const std::string& output_folder() const = 0;

  /// Adds a key to summary.json, or to one capture's entry there. `json` is a JSON value.
  virtual void summarize(std::string key, std::string json) = 0;
  virtual void summarize(const Capture& capture, std::string key, std::string json) = 0;
  /// Adds a line to the console's closing report.
  virtual void announce(std::string line) = 0;
  /// Makes the run exit with status 4.
  virtual void flag_regression() = 0;
};

/// A child process. No shell is involved.
struct Program {
  std::vector<std::string> arguments;  // the first is the path of the program
  std::string log_path;                // takes both its outputs, appended
  double timeout_seconds = 0;          // 0 for none
  std::size_t max_at_once = 1;         // in the whole run
};

struct ProgramExit {
  bool succeeded = false;
  std::string description;  // "exited with status 3", "timed out after 60 s"
};

/// A stage's own calls (constructor, inputs, finish, `then`) never overlap. Deferred `work` and
/// parallel bodies run beside them, and may use only the members marked thread-safe.
class Context {
 public:
  explicit Context(engine::StageRun& run) : run_(&run) {}

  // The stage and its subject. Thread-safe.

  const Options& options() const;
  const std::string& stage_name() const;
  bool in_job_scope() const;
  /// Throws in job scope.
  const Capture& capture() const;
  /// Throws outside job scope.
  Job& job() const;
  SymbolPool& symbols() const;
  /// --memory, for the whole run. Results must not depend on it.
  std::uint64_t memory_budget() const;
  /// As Check::input_columns, which is of use when an input turns out empty.
  const Columns* input_columns(std::string_view port) const;

  // Input. Thread-safe.

  /// Undoes gzip or zstd. A compressed file that is cut short is reported, and reads up to the cut.
  const Source& open(const InputFile& file) const;
  /// Also turns UTF-16 into UTF-8. A UTF-8 byte order mark stays, so that offsets are the file's.
  const Source& open_text(const InputFile& file) const;
  /// About how many bytes of input should make one batch. Results must not depend on it.
  std::size_t piece_size() const;
  /// Counts a problem. Of those with one kind and file, the earliest place is the one shown.
  void report(const ProblemKind& kind, Place place, std::string message,
              std::uint64_t count = 1) const;
  /// Dates the capture by a time in its data. Times that do not count from the epoch are ignored.
  void observe_time(Nanoseconds time) const;
  /// `name` is what messages call it.
  ScratchFile& create_scratch_file(std::string name) const;

  /// While a batch is being taken, the name of the stage that it came from.
  const std::string& input_stage() const;

  // Output.

  /// False if nothing downstream reads the spans of this stage's records, so that it need not make
  /// any. Thread-safe.
  bool spans_are_read() const;

  /// Empty batches are dropped.
  void emit(Rows rows) const;
  template <class Record>
  void emit(std::vector<Record>&& records) const {
    emit(Batch<Record>(std::move(records)));
  }

  /// `path` is relative to the capture's folder under OUT or, in job scope, to OUT.
  OutputFile& create_file(std::string_view path) const;
  /// `path` is relative to OUT in either scope.
  OutputFile& create_job_file(std::string_view path) const;
  /// Like create_file with the bytes of open(file), by reflink where the file system can.
  void copy_file(const InputFile& file, std::string_view path) const;

  // Concurrency.

  /// Runs `work()` on any thread, then `then(result)` as one of the stage's own calls. `then`s and
  /// emits take effect in the order of their issue, and all do before the next input or `finish`.
  template <class Work, class Then>
  void defer(Work work, Then then) const {
    auto result = std::make_shared<std::optional<decltype(work())>>();
    defer_steps([result, work = std::move(work)]() mutable { result->emplace(work()); },
                [result, then = std::move(then)]() mutable { then(std::move(**result)); });
  }

  /// Like `defer`, with a child process as the work.
  void launch(Program program, std::function<void(const ProgramExit&)> then) const;

  /// Calls `body` for 0 to count - 1, in parallel, and returns when all are done. Thread-safe.
  void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body) const;

  /// A stable, parallel sort. Thread-safe.
  template <class T, class Less>
  void sort(std::vector<T>& items, Less less) const {
    if (std::is_sorted(items.begin(), items.end(), less)) return;
    T* const first = items.data();
    merge_sort(
        items.size(),
        [&](std::size_t from, std::size_t to) { std::stable_sort(first + from, first + to, less); },
        [&](std::size_t from, std::size_t middle, std::size_t to) {
          std::inplace_merge(first + from, first + middle, first + to, less);
        });
  }

 private:
  void defer_steps(std::function<void()> work, std::function<void()> then) const;
  void merge_sort(std::size_t size, const std::function<void(std::size_t, std::size_t)>& sort,
                  const std::function<void(std::size_t, std::size_t, std::size_t)>& merge) const;

  engine::StageRun* run_;
};

}  // namespace tracemill
