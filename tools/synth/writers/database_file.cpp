#include "tools/synth/writers/database_file.hpp"

#include <algorithm>
#include <filesystem>
#include <vector>

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/format.h>

#include "tools/synth/output_file.hpp"

namespace tracemill::synth {

DatabaseTable::DatabaseTable(SQLite::Database& database, std::string_view name,
                             std::string_view columns) {
  database.exec(fmt::format("CREATE TABLE {} ({})", name, columns));
  const std::vector<char> marks(std::ranges::count(columns, ',') + 1, '?');
  insert_ = std::make_unique<SQLite::Statement>(
      database, fmt::format("INSERT INTO {} VALUES ({})", name, fmt::join(marks, ",")));
}

DatabaseTable::~DatabaseTable() = default;

void DatabaseTable::bind(int column, std::int64_t number) {
  insert_->bind(column, number);
}

void DatabaseTable::bind(int column, double number) {
  insert_->bind(column, number);
}

void DatabaseTable::bind(int column, std::string_view text) {
  insert_->bind(column, std::string(text));
}

void DatabaseTable::bind(int column, std::nullopt_t /*null*/) {
  insert_->bind(column);
}

void DatabaseTable::bind(int column, const std::optional<std::int64_t>& number) {
  number ? bind(column, *number) : bind(column, std::nullopt);
}

void DatabaseTable::insert() {
  insert_->exec();
  insert_->reset();
}

DatabaseFile::DatabaseFile(const std::string& path) {
  write_file(path, "");
  // SQLite would read a relative path that starts with "file:" as a URI.
  database_ = std::make_unique<SQLite::Database>(std::filesystem::absolute(path).string(),
                                                 SQLite::OPEN_READWRITE | SQLite::OPEN_NOMUTEX);
  database_->exec("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN");
}

DatabaseFile::~DatabaseFile() = default;

DatabaseTable& DatabaseFile::table(std::string_view name, std::string_view columns) {
  if (const auto found = tables_.find(name); found != tables_.end()) return found->second;
  return tables_.try_emplace(std::string(name), *database_, name, columns).first->second;
}

std::int64_t DatabaseFile::string(std::string_view text) {
  if (const auto found = strings_.find(text); found != strings_.end()) return found->second;
  const std::int64_t id = 3 * std::ssize(strings_);  // Real ones are sparse too.
  table("STRING_IDS", "id INTEGER PRIMARY KEY, value TEXT").add(id, text);
  strings_.emplace(text, id);
  return id;
}

void DatabaseFile::close() {
  tables_.clear();
  database_->exec("COMMIT");
}

}  // namespace tracemill::synth
