#include "stages/history/schema.hpp"

#include <array>
#include <stdexcept>

#include <fmt/core.h>

namespace tracemill::history {
namespace {

constexpr std::int64_t application_id = 0x544D494C;  // "TMIL"

constexpr std::array released_migrations = {
    R"(CREATE TABLE nights (
  job               TEXT NOT NULL,
  label             TEXT NOT NULL,
  position          INTEGER NOT NULL,
  folder            TEXT NOT NULL,
  status            TEXT NOT NULL,
  captured_at       TEXT,
  ranks             INTEGER NOT NULL,
  step_time_ms      REAL,
  peak_memory_bytes INTEGER,
  verdict           TEXT NOT NULL,
  change_pct        REAL,
  summary           TEXT NOT NULL,
  regression        TEXT NOT NULL,
  profile           BLOB NOT NULL,
  PRIMARY KEY (job, label)
);
CREATE INDEX nights_in_order ON nights (job, position);)",
};

std::int64_t ask(Database& database, std::string_view sql) {
  Statement statement(database, sql);
  statement.next();
  return statement.integer(0);
}

}  // namespace

std::span<const char* const> store_migrations() {
  return released_migrations;
}

void migrate(Database& database, std::span<const char* const> migrations) {
  Transaction transaction(database);
  const std::int64_t version = ask(database, "PRAGMA user_version");
  const bool is_new = version == 0 && ask(database, "SELECT count(*) FROM sqlite_master") == 0;
  if (!is_new && (version < 1 || ask(database, "PRAGMA application_id") != application_id)) {
    throw std::runtime_error(
        fmt::format("{}: this database is not a tracemill history store", database.path()));
  }
  if (version > std::ssize(migrations)) {
    throw std::runtime_error(
        fmt::format("{}: the store has version {}, and this tracemill knows up to {}; upgrade",
                    database.path(), version, migrations.size()));
  }
  if (version == std::ssize(migrations)) return;

  for (const char* migration : migrations.subspan(version)) database.execute(migration);
  database.execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                               application_id, migrations.size()));
  transaction.commit();
}

}  // namespace tracemill::history
