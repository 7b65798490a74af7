#include "stages/history/database.hpp"

#include <array>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <thread>

#include <fmt/core.h>
#include <sqlite3.h>

#include "tracemill/text.hpp"

namespace tracemill::history {
namespace {

constexpr std::int64_t application_id = 0x544D494C;  // "TMIL"

constexpr std::array all_migrations = {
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

    R"(ALTER TABLE nights ADD COLUMN arrival INTEGER NOT NULL DEFAULT 0;
ALTER TABLE nights ADD COLUMN accepted INTEGER NOT NULL DEFAULT 0;
ALTER TABLE nights ADD COLUMN captured_ns INTEGER;
ALTER TABLE nights ADD COLUMN assessment TEXT NOT NULL DEFAULT '';
ALTER TABLE nights ADD COLUMN remark TEXT NOT NULL DEFAULT '';
UPDATE nights SET arrival = rowid, captured_ns = strftime('%s', captured_at) * 1000000000;
UPDATE nights SET remark = coalesce(json_extract(regression, '$.reason') || '.', '')
  WHERE json_valid(regression);
UPDATE nights SET remark = printf('%s %+.2f ms.', json_extract(regression, '$.causes[0].name'),
                                  json_extract(regression, '$.causes[0].change_ms'))
  WHERE verdict IN ('slower', 'faster') AND json_valid(regression)
    AND abs(json_extract(regression, '$.causes[0].change_ms')) * 3 >
        abs(json_extract(regression, '$.change_ms'));)",
};

}  // namespace

void notify_on_console(const std::string& sentence) {
  std::fputs(fmt::format("tracemill: {}\n", printable(sentence)).c_str(), stderr);
}

std::span<const char* const> store_migrations() {
  return all_migrations;
}

Database::Database(const std::string& path, Notify notify, std::span<const char* const> migrations)
    : path_(path), notify_(std::move(notify)) {
  std::error_code absent;
  const bool was_empty = std::filesystem::file_size(path, absent) == 0;
  naming_the_file([&] { connection_.emplace(path, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE); });
  sqlite3_busy_handler(connection_->getHandle(), wait_for_lock, this);
  bool is_new = false;
  transaction([&] { is_new = migrate(migrations); });
  if (was_empty && is_new) {
    notify_(path +
            " is empty, so the history starts afresh; if it held nights, restore it from a backup");
  }
}

void Database::transaction(const std::function<void()>& work) {
  naming_the_file([&] {
    SQLite::Transaction transaction(*connection_, SQLite::TransactionBehavior::IMMEDIATE);
    work();
    transaction.commit();
  });
}

/// Other runs hold the lock for milliseconds, but someone's SQL shell may hold it for longer.
int Database::wait_for_lock(void* database, int attempts) {
  constexpr std::chrono::milliseconds pause(10);
  constexpr std::chrono::seconds patience(120);
  constexpr std::chrono::milliseconds worth_telling(500);
  if (attempts * pause >= patience) return 0;
  if (attempts * pause == worth_telling) {
    const auto& self = *static_cast<const Database*>(database);
    self.notify_(fmt::format("{} is locked by another program; waiting for up to {} s", self.path_,
                             patience.count()));
  }
  std::this_thread::sleep_for(pause);
  return 1;
}

void Database::naming_the_file(const std::function<void()>& work) const {
  try {
    work();
  } catch (const SQLite::Exception& error) {
    throw std::runtime_error(fmt::format("{}: {}", path_, error.what()));
  }
}

bool Database::migrate(std::span<const char* const> migrations) {
  const auto ask = [&](const char* sql) { return connection_->execAndGet(sql).getInt64(); };
  const std::int64_t version = ask("PRAGMA user_version");
  const bool is_new = version == 0 && ask("SELECT count(*) FROM sqlite_master") == 0;
  if (!is_new && (version < 1 || ask("PRAGMA application_id") != application_id)) {
    throw std::runtime_error(
        fmt::format("{}: this database is not a tracemill history store", path_));
  }
  if (version > std::ssize(migrations)) {
    throw std::runtime_error(
        fmt::format("{}: the store has version {}, and this tracemill knows up to {}; upgrade",
                    path_, version, migrations.size()));
  }
  if (version == std::ssize(migrations)) return false;

  for (const char* migration : migrations.subspan(version)) connection_->exec(migration);
  connection_->exec(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                                application_id, migrations.size()));
  return is_new;
}

}  // namespace tracemill::history
