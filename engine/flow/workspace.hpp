// What the stages of one capture, or of the job, share while it runs.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <tuple>
#include <vector>

#include "engine/files/output_folder.hpp"
#include "engine/files/sources.hpp"
#include "engine/store/manifest.hpp"

namespace tracemill::engine {

/// Counts problems by file, kind and stage. What it keeps does not depend on the order in which
/// they were added. Thread-safe.
class ProblemLog {
 public:
  void add(Problem problem);
  /// Damage first.
  std::vector<Problem> problems() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::tuple<bool, std::string, std::string, std::string>, Problem> counters_;
};

bool has_damage(std::span<const Problem> problems);

/// Thread-safe.
class Workspace {
 public:
  /// `capture` is null for the job. `interrupted` stops a long decompression.
  Workspace(const Capture* capture, OutputFolder& out, const std::atomic<int>& interrupted)
      : capture_(capture), out_(&out), interrupted_(&interrupted) {}
  ~Workspace();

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
