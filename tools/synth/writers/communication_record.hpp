#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/synth/writers/capture.hpp"

namespace tracemill::synth {

// A collective also copies its tensor within the chip.
Nanoseconds local_copy_time(const Capture& capture, const Execution& collective);

struct Traffic {
  std::int64_t bytes = 0;
  Nanoseconds time = 0;

  double gigabytes_per_second() const;
  void add(const Traffic& other);
};

// An entry of communication_matrix.json.
struct LinkRecord {
  std::string link;  // Positions in the group, such as `0-1`.
  std::string_view transport;
  Traffic traffic;

  // `operator_name` is left out if empty.
  void print(OutputFile& file, std::string_view operator_name = "") const;
};

// An entry of communication.json, or the sum of several.
class OperatorRecord {
 public:
  OperatorRecord() = default;
  OperatorRecord(const Capture& capture, const Execution& collective);

  const std::string& name() const { return name_; }
  const std::string& key() const { return key_; }
  const std::vector<LinkRecord>& links() const { return links_; }
  Nanoseconds elapsed() const { return elapsed_; }
  Nanoseconds transit() const { return transit_; }
  Nanoseconds wait() const { return wait_; }
  // In all, and by the size of its packets.
  std::pair<Traffic, std::map<std::int64_t, Traffic>> traffic_over(
      std::string_view transport) const;

  void add(const OperatorRecord& other);
  void print(OutputFile& file) const;

 private:
  void print_transport(OutputFile& file, std::string_view transport, bool with_sizes) const;

  std::string name_;
  std::string key_ = "Total Op Info";
  std::optional<Nanoseconds> start_;
  Nanoseconds elapsed_ = 0;
  Nanoseconds transit_ = 0;
  Nanoseconds wait_ = 0;
  std::vector<LinkRecord> links_;
};

// communication.json and its matrix, each an open JSON object.
struct CommunicationFiles {
  // `folder` ends in a slash.
  explicit CommunicationFiles(const std::string& folder);

  void write_to_both(std::string_view text);
  void close();

  OutputFile operators;
  OutputFile matrix;
};

}  // namespace tracemill::synth
