#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "tracemill/value.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace tracemill::generic {

/// A new SQLite database, filled in one transaction. Every failure throws.
class Database {
 public:
  class Statement {
   public:
    /// Parameters count from 0. A time is bound as its nanoseconds.
    void bind(std::size_t parameter, const Value& value);
    void run();

   private:
    friend class Database;
    explicit Statement(sqlite3_stmt* statement);
    void require(int status, int expected) const;

    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
  };

  /// Nobody else may open the file meanwhile: it has neither locks nor a journal.
  explicit Database(const std::string& path);

  Statement prepare(const std::string& sql);
  void execute(const std::string& sql) { prepare(sql).run(); }
  void commit() { execute("COMMIT"); }

  /// Any name, as SQL must spell it.
  static std::string quoted(std::string_view name);

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace tracemill::generic
