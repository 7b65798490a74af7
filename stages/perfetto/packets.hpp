// Perfetto's packets, as proto/perfetto.proto describes them.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "stages/perfetto/wire.hpp"
#include "tracemill/value.hpp"

namespace tracemill::pftrace {
class TrackDescriptor;
}

namespace tracemill::perfetto {

/// A process if it has just a pid, a thread if it has a tid too, and otherwise a row of `parent`.
struct Track {
  std::uint64_t uuid = 0;
  std::string name;
  int pid = 0;
  int tid = 0;
  std::uint64_t parent = 0;
  bool is_counter = false;
};

/// The start of a slice, or an instant.
struct Mark {
  std::uint64_t track = 0;
  Nanoseconds time = 0;
  bool is_instant = false;
  std::string_view name;
  std::string_view category;
  std::string_view args;  // a JSON object, or empty
  std::span<const std::uint64_t> flows;
};

/// Writes a run of compressed packets that has its own strings, so that runs can be made in
/// parallel, and joined or left out at will.
class PacketWriter {
 public:
  PacketWriter();

  /// Asks the UI to show processes by rising pid.
  void order_processes();
  void declare(const Track& track);
  void begin(const Mark& mark);
  void end(std::uint64_t track, Nanoseconds time);
  /// Each number in the JSON object `args` is a sample of a counter of its own.
  void count(std::uint64_t process, Nanoseconds time, std::string_view prefix,
             std::string_view name, std::string_view args);

  std::string finish();

 private:
  struct Strings {
    int field;  // of InternedData
    absl::flat_hash_map<std::string, std::uint64_t> ids;
  };

  template <class WriteFields>
  void packet(WriteFields write_fields);
  template <class WriteFields>
  void event(int type, std::uint64_t track, Nanoseconds time, WriteFields write_fields);
  void write_descriptor(const pftrace::TrackDescriptor& descriptor);
  void write_value(std::string_view json);
  std::uint64_t intern(Strings& strings, std::string_view text);
  std::string_view unescaped_key(std::string_view key);
  void compress();

  Strings categories_, names_, keys_, values_;
  Wire new_strings_;
  absl::flat_hash_set<std::uint64_t> counters_;
  std::string key_;
  std::string counter_name_;
  bool is_first_ = true;
  Wire plain_;
  Wire compressed_;
};

}  // namespace tracemill::perfetto
