#pragma once

#include <filesystem>

#include <SQLiteCpp/SQLiteCpp.h>

#include "tracemill/context.hpp"

namespace tracemill {

/// Makes `file` a database, in a transaction that the caller must commit. Nobody else sees a staged
/// file, so it needs neither a journal nor locks, which cluster file systems often refuse.
inline SQLite::Database begin_database(OutputFile& file) {
  file.close();
  // SQLite would read a relative path that starts with "file:" as a URI.
  SQLite::Database database(std::filesystem::absolute(file.staging_path()).string(),
                            SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE | SQLite::OPEN_NOMUTEX, 0,
                            "unix-none");
  database.exec("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN");
  return database;
}

}  // namespace tracemill
