// What passes between the stages that plan, encode and write a trace of several ranks.
#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "tracemill/capture.hpp"
#include "tracemill/record.hpp"

namespace tracemill {

/// A trace that shows one finding.
struct EvidenceFile {
  int finding = 0;   // index into JobAnalysis.findings
  std::string path;  // relative to OUT

  static RecordType describe();
};

namespace perfetto {

/// One rank's part in one file. Its times are on the rank's own clock.
struct TracePlan {
  /// Half open.
  struct Window {
    Nanoseconds start = std::numeric_limits<Nanoseconds>::min();
    Nanoseconds end = std::numeric_limits<Nanoseconds>::max();

    bool operator==(const Window&) const = default;
  };
  struct Step {
    std::int64_t number = 0;
    Window window;
  };
  /// One end of a flow from the last rank to reach a collective to a rank that waited for it.
  struct Meeting {
    /// communication.json holds these times as doubles, which are some 250 ns coarse.
    static constexpr Nanoseconds tolerance = 1000;

    std::uint64_t flow = 0;
    Nanoseconds start = 0;  // of this rank's communication operator
    int last_rank = 0;
    Nanoseconds last_start = 0;
  };

  std::string file;  // relative to OUT
  int rank = 0;
  std::string label;             // the name of its process
  Nanoseconds clock_offset = 0;  // subtracted from every time
  /// Events that touch one of these are kept. Disjoint and in order.
  std::vector<Window> windows = {Window()};
  std::vector<std::string> layers;  // empty for all
  std::vector<Meeting> meetings;

  std::optional<int> finding;  // the index of the finding that the file is evidence of
  std::int64_t max_size = 0;   // of the file; 0 for no limit
  std::vector<Step> cuts;      // the steps at whose starts the file may be cut, in order

  static RecordType describe();
};

/// Packets of one rank. A file is valid with all of a step's chunks or with none of them.
struct TraceChunk {
  /// The `step` of chunks that cannot be cut away.
  static constexpr std::int64_t every_step = std::numeric_limits<std::int64_t>::min();

  std::string file;
  std::int64_t step = every_step;
  /// A rank's last chunk has no bytes, and shows that none of the others is missing.
  std::string bytes;

  static RecordType describe();
};

}  // namespace perfetto
}  // namespace tracemill
