#include "tests/support/database.hpp"

#include <stdexcept>

#include <sqlite3.h>

namespace tracemill::test {

Database::Database(const std::string& path) {
  sqlite3_open(path.c_str(), &connection_);  // if it fails, so does every statement
  sqlite3_exec(connection_, "PRAGMA synchronous = OFF", nullptr, nullptr, nullptr);
}

Database::~Database() {
  sqlite3_close(connection_);
}

std::string Database::run(const std::string& sql) const {
  const auto add_row = [](void* all, int count, char** cells, char** /*names*/) {
    std::string& text = *static_cast<std::string*>(all);
    for (int index = 0; index < count; ++index) {
      text.append(cells[index] == nullptr ? "NULL" : cells[index]);
      text += index + 1 < count ? '|' : '\n';
    }
    return 0;
  };
  std::string rows;
  if (sqlite3_exec(connection_, sql.c_str(), add_row, &rows, nullptr) != SQLITE_OK) {
    throw std::runtime_error(sqlite3_errmsg(connection_));
  }
  return rows;
}

}  // namespace tracemill::test
