// Builds CommunicationOperator::traffic in the form that msprof writes.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "tracemill/ascend/communication.hpp"

namespace tracemill::tasks {

/// Starts with msprof's five transports, all unused. Figures for the same line are summed.
class TrafficLines {
 public:
  explicit TrafficLines(Interner& intern);

  void add_whole(std::string_view transport, double size_mb, double time_ms);
  void set_whole(std::string_view transport, double size_mb, double time_ms);
  /// `time_ms` is that of all `count` packets.
  void add_packets(std::string_view transport, double packet_mb, double count, double time_ms);

  std::vector<Traffic> take() { return std::move(lines_); }

 private:
  std::vector<Traffic>::iterator whole(std::string_view transport);

  Interner* intern_;
  std::vector<Traffic> lines_;
};

}  // namespace tracemill::tasks
