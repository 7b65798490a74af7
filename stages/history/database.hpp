// The little of SQLite that the store needs. Every failure throws, naming the file.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace tracemill::history {

class Database {
 public:
  /// Creates the file if need be.
  explicit Database(std::string path);

  const std::string& path() const { return path_; }
  void execute(const std::string& statements);

 private:
  friend class Statement;
  friend class Transaction;
  void require(bool succeeded) const;

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

struct Blob {
  std::string_view bytes;
};

class Statement {
 public:
  /// Binds `values` to the parameters, in order.
  template <class... Values>
  Statement(Database& database, std::string_view sql, const Values&... values)
      : database_(&database), handle_(prepare(database, sql)) {
    (bind(values), ...);
  }

  /// Runs to the next row. False at the end.
  bool next();

  std::int64_t integer(int column) const;
  std::optional<double> real(int column) const;
  /// A text or a blob; empty for NULL.
  std::string bytes(int column) const;

 private:
  using Handle = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;
  static Handle prepare(Database& database, std::string_view sql);

  void bind(std::int64_t number);
  void bind(double number);
  void bind(std::string_view text);
  void bind(Blob blob);
  template <class Value>
  void bind(const std::optional<Value>& value) {
    if (value) {
      bind(*value);
    } else {
      ++bound_;  // a parameter starts as NULL
    }
  }

  Database* database_;
  Handle handle_;
  int bound_ = 0;
};

/// Holds the write lock from the start, so that what it reads stays true. Rolls back unless
/// committed.
class Transaction {
 public:
  explicit Transaction(Database& database);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit();

 private:
  Database* database_;
  bool committed_ = false;
};

}  // namespace tracemill::history
