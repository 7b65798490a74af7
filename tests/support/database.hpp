#pragma once

#include <string>

struct sqlite3;

namespace tracemill::test {

/// An SQLite file, open while this lives.
class Database {
 public:
  explicit Database(const std::string& path);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  /// Runs any number of statements, and returns their rows as lines of cells between bars.
  std::string run(const std::string& sql) const;

 private:
  sqlite3* connection_ = nullptr;
};

}  // namespace tracemill::test
