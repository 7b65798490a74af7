#include "stages/generic/database.hpp"

#include <stdexcept>

#include <sqlite3.h>

namespace tracemill::generic {
namespace {

/// Cluster file systems often refuse locks.
constexpr const char* file_system_without_locks = "unix-none";

[[noreturn]] void fail(sqlite3* connection) {
  throw std::runtime_error(std::string("cannot write the database: ") + sqlite3_errmsg(connection));
}

int bind_value(sqlite3_stmt* statement, int number, const Value& value) {
  switch (value.kind()) {
    case ValueKind::integer:
    case ValueKind::time:
      return sqlite3_bind_int64(statement, number, value.integer());
    case ValueKind::real:
      return sqlite3_bind_double(statement, number, value.real());
    case ValueKind::text:
      // An empty view may have no data, which SQLite would take for NULL.
      return sqlite3_bind_text64(statement, number, value.text().empty() ? "" : value.text().data(),
                                 value.text().size(), SQLITE_TRANSIENT, SQLITE_UTF8);
    case ValueKind::null:
      break;
  }
  return sqlite3_bind_null(statement, number);
}

}  // namespace

Database::Statement::Statement(sqlite3_stmt* statement) : statement_(statement, sqlite3_finalize) {}

void Database::Statement::bind(std::size_t parameter, const Value& value) {
  require(bind_value(statement_.get(), static_cast<int>(parameter) + 1, value), SQLITE_OK);
}

void Database::Statement::run() {
  int status = SQLITE_ROW;
  while (status == SQLITE_ROW) status = sqlite3_step(statement_.get());
  require(status, SQLITE_DONE);
  sqlite3_reset(statement_.get());
}

void Database::Statement::require(int status, int expected) const {
  if (status != expected) fail(sqlite3_db_handle(statement_.get()));
}

Database::Database(const std::string& path) : connection_(nullptr, sqlite3_close_v2) {
  // SQLite would read a path that starts with "file:" as a URI.
  const std::string plain_path = path.starts_with('/') ? path : "./" + path;
  sqlite3* connection = nullptr;
  const int status = sqlite3_open_v2(
      plain_path.c_str(), &connection,
      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, file_system_without_locks);
  connection_.reset(connection);
  if (status != SQLITE_OK) fail(connection);
  execute("PRAGMA journal_mode = OFF");
  execute("PRAGMA synchronous = OFF");
  execute("BEGIN");
}

Database::Statement Database::prepare(const std::string& sql) {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &statement, nullptr) != SQLITE_OK) {
    fail(connection_.get());
  }
  return Statement(statement);
}

std::string Database::quoted(std::string_view name) {
  std::string text = "\"";
  for (const char c : name) text.append(c == '"' ? 2 : 1, c);
  return text + '"';
}

}  // namespace tracemill::generic
