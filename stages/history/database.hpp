// history.db: its tables, which docs/nightly.md describes, and how it is opened.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>

#include <SQLiteCpp/SQLiteCpp.h>

namespace tracemill::history {

/// Takes a sentence that the user should see at once.
using Notify = std::function<void(const std::string&)>;

void notify_on_console(const std::string& sentence);

/// Entry n takes a store from version n to n + 1. Add to the end, and never edit a released one.
std::span<const char* const> store_migrations();

/// Failures throw, naming the file.
class Database {
 public:
  /// Creates the file, or applies the migrations that it lacks, all or none. Changes nothing if it
  /// is newer than they are or is not a history store.
  Database(const std::string& path, Notify notify,
           std::span<const char* const> migrations = store_migrations());
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  /// Runs one statement with `values` for its parameters, and calls `take` with each row.
  template <class Take, class... Values>
  void select(const char* sql, Take take, const Values&... values) {
    naming_the_file([&] {
      SQLite::Statement statement(*connection_, sql);
      [[maybe_unused]] int parameter = 0;
      (bind(statement, ++parameter, values), ...);
      while (statement.executeStep()) take(statement);
    });
  }

  template <class... Values>
  void execute(const char* sql, const Values&... values) {
    select(
        sql, [](SQLite::Statement& /*row*/) {}, values...);
  }

  /// Holds the write lock throughout, so that what `work` reads stays true. Rolls back if it
  /// throws.
  void transaction(const std::function<void()>& work);

  struct Blob {
    std::string bytes;
  };

 private:
  static int wait_for_lock(void* database, int attempts);
  void naming_the_file(const std::function<void()>& work) const;
  /// Returns whether the database had nothing in it.
  bool migrate(std::span<const char* const> migrations);

  template <class Value>
  static void bind(SQLite::Statement& statement, int parameter, const Value& value) {
    if constexpr (std::is_same_v<Value, Blob>) {
      statement.bind(parameter, value.bytes.data(), static_cast<int>(value.bytes.size()));
    } else if constexpr (std::is_same_v<Value, std::string_view>) {
      statement.bind(parameter, std::string(value));
    } else if constexpr (requires { value.has_value(); }) {
      if (value) bind(statement, parameter, *value);  // a parameter starts as NULL
    } else {
      statement.bind(parameter, value);
    }
  }

  std::string path_;
  Notify notify_;
  std::optional<SQLite::Database> connection_;
};

}  // namespace tracemill::history
