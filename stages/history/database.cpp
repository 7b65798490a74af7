#include "stages/history/database.hpp"

#include <stdexcept>

#include <fmt/core.h>
#include <sqlite3.h>

namespace tracemill::history {
namespace {

/// Other runs hold the lock for milliseconds, but someone's SQL shell may hold it for longer.
constexpr int lock_patience_ms = 120'000;

}  // namespace

Database::Database(std::string path) : path_(std::move(path)), handle_(nullptr, sqlite3_close) {
  sqlite3* opened = nullptr;
  const int result = sqlite3_open(path_.c_str(), &opened);
  handle_.reset(opened);
  require(result == SQLITE_OK);
  sqlite3_busy_timeout(opened, lock_patience_ms);
}

void Database::execute(const std::string& statements) {
  require(sqlite3_exec(handle_.get(), statements.c_str(), nullptr, nullptr, nullptr) == SQLITE_OK);
}

void Database::require(bool succeeded) const {
  if (succeeded) return;
  throw std::runtime_error(fmt::format("{}: {}", path_, sqlite3_errmsg(handle_.get())));
}

Statement::Handle Statement::prepare(Database& database, std::string_view sql) {
  sqlite3_stmt* prepared = nullptr;
  database.require(sqlite3_prepare_v2(database.handle_.get(), sql.data(),
                                      static_cast<int>(sql.size()), &prepared,
                                      nullptr) == SQLITE_OK);
  return {prepared, sqlite3_finalize};
}

bool Statement::next() {
  const int result = sqlite3_step(handle_.get());
  database_->require(result == SQLITE_ROW || result == SQLITE_DONE);
  return result == SQLITE_ROW;
}

std::int64_t Statement::integer(int column) const {
  return sqlite3_column_int64(handle_.get(), column);
}

std::optional<double> Statement::real(int column) const {
  if (sqlite3_column_type(handle_.get(), column) == SQLITE_NULL) return std::nullopt;
  return sqlite3_column_double(handle_.get(), column);
}

std::string Statement::bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column));
  if (data == nullptr) return {};
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(handle_.get(), column))};
}

void Statement::bind(std::int64_t number) {
  database_->require(sqlite3_bind_int64(handle_.get(), ++bound_, number) == SQLITE_OK);
}

void Statement::bind(double number) {
  database_->require(sqlite3_bind_double(handle_.get(), ++bound_, number) == SQLITE_OK);
}

void Statement::bind(std::string_view text) {
  database_->require(sqlite3_bind_text64(handle_.get(), ++bound_, text.data(), text.size(),
                                         SQLITE_TRANSIENT, SQLITE_UTF8) == SQLITE_OK);
}

void Statement::bind(Blob blob) {
  database_->require(sqlite3_bind_blob64(handle_.get(), ++bound_, blob.bytes.data(),
                                         blob.bytes.size(), SQLITE_TRANSIENT) == SQLITE_OK);
}

Transaction::Transaction(Database& database) : database_(&database) {
  database.execute("BEGIN IMMEDIATE");
}

Transaction::~Transaction() {
  if (!committed_) sqlite3_exec(database_->handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void Transaction::commit() {
  database_->execute("COMMIT");
  committed_ = true;
}

}  // namespace tracemill::history
