#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace SQLite {
class Database;
class Statement;
}  // namespace SQLite

namespace tracemill::synth {

class DatabaseTable {
 public:
  DatabaseTable(SQLite::Database& database, std::string_view name, std::string_view columns);
  ~DatabaseTable();

  template <typename... Cells>
  void add(const Cells&... cells) {
    int column = 0;
    (bind(++column, cells), ...);
    insert();
  }

 private:
  void bind(int column, std::int64_t number);
  void bind(int column, int number) { bind(column, std::int64_t{number}); }
  void bind(int column, std::uint32_t number) { bind(column, std::int64_t{number}); }
  void bind(int column, double number);
  void bind(int column, std::string_view text);
  void bind(int column, std::nullopt_t /*null*/);
  void bind(int column, const std::optional<std::int64_t>& number);
  void insert();

  std::unique_ptr<SQLite::Statement> insert_;
};

// One of the profilers' SQLite files, made with its folders.
class DatabaseFile {
 public:
  explicit DatabaseFile(const std::string& path);
  ~DatabaseFile();

  // Made on first use. `columns` is as in CREATE TABLE.
  DatabaseTable& table(std::string_view name, std::string_view columns);
  // Its id in STRING_IDS.
  std::int64_t string(std::string_view text);
  // For tasks, operators and connections, which the devices of a process number together.
  std::int64_t next_id() { return next_id_++; }
  // Without this, the rows are lost.
  void close();

 private:
  std::unique_ptr<SQLite::Database> database_;
  std::map<std::string, DatabaseTable, std::less<>> tables_;
  std::map<std::string, std::int64_t, std::less<>> strings_;
  std::int64_t next_id_ = 0;
};

}  // namespace tracemill::synth
