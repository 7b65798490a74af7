// A stage's view of one of its capture's databases: it resolves ids, and reports damage.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "stages/database/connection.hpp"
#include "stages/database/files.hpp"
#include "stages/database/id_map.hpp"
#include "stages/database/records.hpp"
#include "tracemill/ascend/intervals.hpp"
#include "tracemill/context.hpp"

namespace tracemill::database {

/// The texts that the ids of STRING_IDS, or of an ENUM_ table, stand for.
struct Names {
  std::string_view table;
  IdMap<Symbol> texts;
};

class Tables {
 public:
  /// `file_role` is one of which the capture has a file.
  Tables(const Context& context, std::string_view file_role);

  const Contents& contents() const { return contents_; }
  bool has(std::string_view table, std::string_view column) {
    return connection_.has(table, column);
  }

  /// As Connection::scan. What cannot be read is reported, and the rest kept.
  template <std::size_t width, class Take>
  void scan(std::string_view table, const char* const (&columns)[width], Take take,
            const Part& part = {}) {
    report(table, connection_.scan(table, columns, std::move(take), part));
  }
  /// As Connection::parts_with, for a column of string ids.
  std::vector<Part> parts_with(std::string_view table, std::string_view column,
                               const std::function<bool(Symbol)>& is_wanted);

  void add_strings(const Batch<StoredString>& strings);
  /// Reads an ENUM_ table.
  Names names(std::string_view table);

  // For the row that is being taken.

  /// The cell's own text, as valid UTF-8.
  Symbol text(Cell cell);
  /// What its id stands for; empty for NULL. An unknown id is damage, and gives N/A.
  Symbol string(Cell id) { return name(id, strings_); }
  Symbol name(Cell id, const Names& names);
  /// Whether a row with this deviceId is the capture's.
  bool is_own(Cell device) const;

  /// Reports damage that no scan can see.
  void report(std::string_view table, std::string_view complaint, std::uint64_t count) const;

 private:
  void report(std::string_view table, const Scan& scan);

  const Context& context_;
  Contents contents_;
  Connection connection_;
  Interner intern_;
  Names strings_{"STRING_IDS"};
  std::uint64_t unknown_ids_ = 0;
  std::string first_unknown_id_;
};

// Each throws BadRow if the cell cannot be what it is asked for.

Nanoseconds time_in(Cell time);
std::optional<Nanoseconds> time_or_none(Cell time);
Interval interval_in(Cell start, Cell end);
/// Of 32 bits. NULL and -1 are `no_id`.
std::uint32_t id_in(Cell id);

/// How many records make a batch.
template <class Record>
std::size_t batch_size(const Context& context) {
  return context.piece_size() / sizeof(Record) + 1;
}

/// Emits records in batches as they come. A scan cannot pause, so they may pile up in memory.
template <class Record>
class Emitter {
 public:
  explicit Emitter(const Context& context) : context_(&context) {}

  void add(Record record) {
    records_.push_back(std::move(record));
    if (records_.size() >= batch_size<Record>(*context_)) flush();
  }
  void flush() { context_->emit(std::exchange(records_, {})); }

 private:
  const Context* context_;
  std::vector<Record> records_;
};

}  // namespace tracemill::database
