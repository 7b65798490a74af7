// Room for what a stage must keep until later: memory first, then a scratch file.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "tracemill/context.hpp"

namespace tracemill {

/// Bytes, added in blocks of any size and read back in any order. Reading throws if the scratch
/// file has been cut short. Thread-safe.
class Spool {
 public:
  static constexpr std::size_t default_memory_limit = std::size_t{4} << 20;

  /// Blocks lie end to end in the order of their adding, so neighbours can be read as one.
  struct Extent {
    std::uint64_t offset = 0;
    std::size_t size = 0;
  };

  /// `name` is what messages call it. No file is made until `memory_limit` bytes are exceeded.
  Spool(const Context& context, std::string name, std::size_t memory_limit = default_memory_limit);
  /// Nothing else may append to `file`.
  Spool(ScratchFile& file, std::size_t memory_limit);

  Extent add(std::string_view bytes);
  std::string read(Extent extent) const;
  /// Fills `room`.
  void read(std::uint64_t offset, std::span<char> room) const;
  /// Many blocks, with as few reads as their layout allows. The views point into `room`.
  std::vector<std::string_view> gather(std::span<const Extent> extents, std::string& room) const;

  /// Their symbols and spans stay valid, since what those point at lives as long as the capture.
  template <class Record>
  Extent add_records(const std::vector<Record>& records) {
    static_assert(std::is_trivially_copyable_v<Record>);
    return add({reinterpret_cast<const char*>(records.data()), records.size() * sizeof(Record)});
  }
  template <class Record>
  std::vector<Record> read_records(Extent extent) const {
    static_assert(std::is_trivially_copyable_v<Record>);
    std::vector<Record> records(extent.size / sizeof(Record));
    read(extent.offset, {reinterpret_cast<char*>(records.data()), records.size() * sizeof(Record)});
    return records;
  }

  /// Writes out all that has been added, for a Span to point at. The source outlives the spool.
  const Source& source();

 private:
  void write(std::string_view bytes);
  void flush();

  ScratchFile* file_;
  std::size_t memory_limit_;
  mutable std::mutex mutex_;
  std::uint64_t written_ = 0;
  std::string unwritten_;
};

/// A batch that a BatchSpool holds until the last copy of this is gone. Thread-safe.
class SpooledBatch {
 public:
  /// The batch as it was added. For typed records: Batch<Event>(spooled.load()).
  Rows load() const;

 private:
  friend class BatchSpool;
  struct Held;
  std::shared_ptr<const Held> held_;
};

/// Whole batches. They are shared, not copied, while they fit in `memory_limit`. Beyond it, tables
/// and trivially copyable records go to disk; other records can only stay in memory. Thread-safe.
class BatchSpool {
 public:
  BatchSpool(const Context& context, std::string name,
             std::size_t memory_limit = Spool::default_memory_limit);
  BatchSpool(ScratchFile& file, std::size_t memory_limit);

  SpooledBatch add(const Rows& rows);

 private:
  friend class SpooledBatch;
  struct Store;
  std::shared_ptr<Store> store_;
};

}  // namespace tracemill
