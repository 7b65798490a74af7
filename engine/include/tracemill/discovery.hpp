// Discovery: where the engine gets its captures from.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "tracemill/capture.hpp"

namespace tracemill {

/// The command line or the pipeline is wrong: exit status 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The folder in OUT that holds the engine's own files, and so marks it as an OUT.
constexpr const char* state_folder_name = ".tracemill";
/// The folder in OUT that has a folder for each job, if there are several.
constexpr const char* jobs_folder_name = "jobs";

struct FoundCapture {
  enum class State {
    ready,
    needs_preparing,  // fails, as if unusable, unless a preparing stage makes it ready
    unusable,         // fails; its problems say why
    may_be_prepared,  // ready as it is, though preparing stages get their turn first
  };

  Capture capture;
  State state = State::ready;
  std::vector<Problem> problems;
  std::size_t job = 0;  // among Discovery::jobs

  bool is_ready() const { return state == State::ready || state == State::may_be_prepared; }
};

/// Captures that are peers. The engine runs the job phases for each such set by itself.
struct FoundJob {
  std::string name = "job";  // unique, and fit to name a folder
  std::string role;          // see JobInfo
  std::vector<int> missing_ranks;
  /// Another job shows that it has more ranks, though that is no damage.
  bool lacks_ranks = false;
};

struct Discovery {
  std::vector<FoundCapture> captures;         // by rank, then by name
  std::vector<FoundJob> jobs = {FoundJob()};  // oldest first
  std::vector<Problem> problems;              // of no one capture
};

class CaptureSource {
 public:
  virtual ~CaptureSource() = default;

  /// Finds at least one capture, or throws: UsageError for a wrong command line, and any other
  /// exception to fail the run. The result depends on the files alone, since shards must agree.
  virtual Discovery discover(std::span<const std::string> inputs,
                             const std::string& output_folder) const = 0;

  /// Sees one job's outcomes before its job-scope stages run. It may add problems, and clear
  /// `in_job`.
  virtual void review(std::span<CaptureOutcome> outcomes) const = 0;
};

/// A small file as UTF-8, whatever was done to it, for use outside a stage. Stops reading soon
/// after `max_size` bytes. Throws InputError.
std::string read_small_text(const InputFile& file, std::size_t max_size);
/// The same, but empty if the file holds more than `max_size` bytes once decompressed.
std::optional<std::string> read_whole_text(const InputFile& file, std::size_t max_size);
/// A file of any size, for use outside a stage. A compressed one is unpacked, as far as it goes,
/// into a nameless file in the system's temporary folder. Throws InputError.
std::unique_ptr<Source> open_outside_stage(const InputFile& file);

}  // namespace tracemill
