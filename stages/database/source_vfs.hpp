// A file system for SQLite that holds one database, read through Sources.
//
// SQLite never learns a path, so it can neither lock, create nor change anything beside the input.
// What it writes while it recovers a write-ahead log or a journal stays in memory.
#pragma once

#include <memory>

#include "tracemill/capture.hpp"

namespace tracemill::database {

/// A database, and what an unfinished writer left beside it.
struct Sources {
  const Source* main = nullptr;
  const Source* log = nullptr;      // <name>-wal
  const Source* journal = nullptr;  // <name>-journal
};

class SourceVfs {
 public:
  /// The only file that can be opened.
  static constexpr const char* file_name = "input";

  explicit SourceVfs(const Sources& sources);
  SourceVfs(const SourceVfs&) = delete;
  SourceVfs& operator=(const SourceVfs&) = delete;
  ~SourceVfs();

  /// For sqlite3_open_v2.
  const char* name() const;

  /// The size that the database's header gives. If the file is shorter, SQLite is shown this size,
  /// so that it reads the tables that are whole and fails with SQLITE_IOERR_READ in the others.
  std::uint64_t declared_size() const;

  /// Throws what a Source last threw at SQLite, if anything.
  void rethrow_failure() const;

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace tracemill::database
