// What the stages of one capture, or of the job, share while it runs.
#pragma once

#include <deque>
#include <map>
#include <memory>

#include "engine/files/output_folder.hpp"
#include "engine/files/sources.hpp"
#include "engine/flow/problem_log.hpp"

namespace tracemill::engine {

/// What is left of a workspace when its stages have ended.
struct Results {
  std::vector<Problem> problems;
  std::vector<WrittenFile> files;
  std::optional<Nanoseconds> epoch_ns;
  /// The input was damaged, and no reader got a record out of it.
  bool nothing_read = false;
  /// A stage failed, perhaps for a reason that will not recur, such as a full disk.
  bool stage_failed = false;
};

/// Thread-safe.
class Workspace {
 public:
  /// `capture` is null for the job. `interrupted` stops a long decompression.
  Workspace(const Capture* capture, OutputFolder& out, const std::atomic<int>& interrupted)
      : capture_(capture), out_(&out), interrupted_(&interrupted) {}

  const Capture* capture() const { return capture_; }
  SymbolPool& symbols() { return symbols_; }
  ProblemLog& problems() { return problems_; }

  const Source& open(const InputFile& file, bool as_text);
  Scratch& create_scratch(std::string name);
  std::uint64_t input_bytes_read() const { return input_bytes_read_; }

  void observe_time(Nanoseconds time);
  void add_file(WrittenFile file);
  void count_reader(bool found_records);
  void count_failure();

  Results results() const;

 private:
  /// Each form of a file is made once, however many stages read it.
  struct Opened {
    std::mutex mutex;
    std::unique_ptr<InputSource> as_stored;
    const Source* bytes = nullptr;
    const Source* text = nullptr;
  };

  const Source& decompressed(const Source& source);
  const Source& as_utf8(const Source& source);
  void spool(Scratch& scratch, std::string_view bytes) const;

  const Capture* capture_;
  OutputFolder* out_;
  const std::atomic<int>* interrupted_;
  SymbolPool symbols_;
  ProblemLog problems_;
  std::atomic<std::uint64_t> input_bytes_read_ = 0;

  mutable std::mutex mutex_;
  std::map<std::string, Opened> opened_;
  std::deque<Scratch> scratch_files_;
  Results results_;
  bool has_readers_ = false;
  bool found_records_ = false;
};

}  // namespace tracemill::engine
