#include "stages/database/connection.hpp"

#include <algorithm>
#include <cmath>
#include <new>

#include <fmt/core.h>

#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::database {
namespace {

constexpr int few_rows = 64;
/// A row takes at least this much of a page. Pages that lead back to one another yield more rows.
constexpr std::uint64_t least_row_bytes = 4;

std::string_view text_at(sqlite3_stmt* row, int column) {
  const unsigned char* const text = sqlite3_column_text(row, column);
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

std::uint64_t size_of(const Source* source) {
  return source == nullptr ? 0 : source->size();
}

}  // namespace

std::string_view Cell::text() const {
  const auto* const text = reinterpret_cast<const char*>(sqlite3_value_text(value_));
  if (text == nullptr) return {};
  return {text, static_cast<std::size_t>(sqlite3_value_bytes(value_))};
}

bool Cell::is_blank() const {
  const int type = sqlite3_value_type(value_);
  return type == SQLITE_NULL || (type == SQLITE_TEXT && (text().empty() || text() == "N/A"));
}

std::int64_t Cell::converted() const {
  if (sqlite3_value_type(value_) == SQLITE_TEXT) {
    if (const auto number = parse_integer(text())) return *number;
  }
  constexpr double limit = 9e18;
  const double number = real();
  if (std::abs(number) > limit) reject("is too large");
  return std::llround(number);
}

double Cell::real() const {
  const std::optional<double> number = real_or_none();
  if (!number) reject("is not a number");
  return *number;
}

std::optional<double> Cell::real_or_none() const {
  const int type = sqlite3_value_type(value_);
  if (type == SQLITE_FLOAT || type == SQLITE_INTEGER) {
    const double number = sqlite3_value_double(value_);
    if (std::isfinite(number)) return number;
  } else if (is_blank()) {
    return std::nullopt;
  } else if (const std::optional<double> number = parse_real(trim(text()))) {
    return number;
  }
  reject("is not a number");
}

std::string_view Cell::column() const {
  const std::string_view names = column_;
  return names.substr(0, names.find_first_of("|?"));
}

void Cell::reject(std::string_view complaint) const {
  constexpr std::size_t shown = 40;
  if (is_null()) throw BadRow(fmt::format("{} is NULL", column()));
  std::string start(text().substr(0, shown));
  repair_utf8(start);
  throw BadRow(fmt::format("{} '{}' {}", column(), printable(start), complaint));
}

Connection::Connection(const Sources& sources)
    : file_(sources.main->name()),
      size_(sources.main->size()),
      most_rows_((size_ + size_of(sources.log) + size_of(sources.journal)) / least_row_bytes),
      vfs_(sources) {
  if (size_ == 0) throw InputError({file_}, "is empty");
  sqlite3* opened = nullptr;
  // Recovery needs to write, which here reaches no file.
  const int status = sqlite3_open_v2(SourceVfs::file_name, &opened,
                                     SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, vfs_.name());
  connection_.reset(opened);
  vfs_.rethrow_failure();
  if (status == SQLITE_NOMEM) throw std::bad_alloc();
  if (status != SQLITE_OK) throw InputError({file_}, "is not an SQLite database");
  distrust_file();

  std::string failure;
  for (const char* setting : {"locking_mode = EXCLUSIVE", "cell_size_check = ON", "query_only = ON",
                              "temp_store = MEMORY", "cache_size = 32"}) {
    if (failure.empty()) failure = run(fmt::format("PRAGMA {}", setting));
  }
  if (failure.empty()) {
    failure = run("SELECT name, rootpage FROM sqlite_master WHERE type IN ('table', 'view')",
                  [this](sqlite3_stmt* row) {
                    is_stored_[to_lower(text_at(row, 0))] = sqlite3_column_int64(row, 1) > 0;
                  });
  }
  if (failure.empty()) return;
  const bool is_database = sqlite3_errcode(opened) != SQLITE_NOTADB;
  throw InputError({file_},
                   is_database ? "its list of tables " + failure : "is not an SQLite database");
}

void Connection::distrust_file() {
  sqlite3* const connection = connection_.get();
  for (const int feature :
       {SQLITE_DBCONFIG_ENABLE_TRIGGER, SQLITE_DBCONFIG_ENABLE_VIEW,
        SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, SQLITE_DBCONFIG_TRUSTED_SCHEMA}) {
    sqlite3_db_config(connection, feature, 0, nullptr);
  }
  for (const int guard : {SQLITE_DBCONFIG_DEFENSIVE, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE}) {
    sqlite3_db_config(connection, guard, 1, nullptr);
  }
  sqlite3_drop_modules(connection, nullptr);
  sqlite3_limit(connection, SQLITE_LIMIT_LENGTH, static_cast<int>(Span::max_size));
  // An aggregate gets its rows without leaving SQLite's loop, and their cells without its checks.
  sqlite3_create_function(connection, "take_row", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, this,
                          nullptr, take_row, [](sqlite3_context* /*call*/) {});
}

std::uint64_t Connection::missing_bytes() const {
  return std::max(vfs_.declared_size(), size_) - size_;
}

bool Connection::has(std::string_view table) const {
  return is_stored_.contains(to_lower(table));
}

bool Connection::has(std::string_view table, std::string_view column) {
  return std::ranges::count(stored_columns(table), to_lower(column)) > 0;
}

Connection::Statement Connection::prepare(const std::string& sql) {
  sqlite3_stmt* prepared = nullptr;
  sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &prepared, nullptr);
  return {prepared, sqlite3_finalize};
}

std::string Connection::run(const std::string& sql,
                            const std::function<void(sqlite3_stmt*)>& take) {
  return run(prepare(sql), take);
}

std::string Connection::run(const Statement& statement,
                            const std::function<void(sqlite3_stmt*)>& take) {
  sqlite3_stmt* const prepared = statement.get();
  int status = prepared != nullptr ? SQLITE_OK : sqlite3_errcode(connection_.get());
  while (status == SQLITE_OK || status == SQLITE_ROW) {
    status = sqlite3_step(prepared);
    if (status == SQLITE_ROW && take) take(prepared);
  }
  vfs_.rethrow_failure();
  if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
  if (status == SQLITE_NOMEM) throw std::bad_alloc();
  if (status == SQLITE_DONE) return {};
  if (status == SQLITE_IOERR) return "is cut short";
  if (status == SQLITE_CORRUPT) return "is corrupt";
  if (status == SQLITE_TOOBIG) return "has a value beyond the limit of 16 MiB";
  return "cannot be read: " + printable(sqlite3_errmsg(connection_.get()));
}

std::vector<std::string> Connection::stored_columns(std::string_view table) {
  std::vector<std::string> names;
  const auto found = is_stored_.find(to_lower(table));
  if (found == is_stored_.end() || !found->second) return names;
  // Unlike table_xinfo, this leaves out generated columns.
  run(fmt::format("PRAGMA table_info({})", table),
      [&](sqlite3_stmt* row) { names.push_back(to_lower(text_at(row, 1))); });
  return names;
}

Scan Connection::scan_values(std::string_view table, std::span<const char* const> columns,
                             const Part& part, const TakeValues& take) {
  if (!has(table)) return {};
  const std::vector<std::string> stored = stored_columns(table);
  if (stored.empty()) return {.failure = "is a view or a virtual table, and those are not run"};
  std::vector<std::string> chosen;
  for (std::string_view names : columns) {
    const bool is_optional = names.ends_with('?');
    const std::vector<std::string_view> choices = split(names.substr(0, names.find('?')), '|');
    const auto found = std::ranges::find_first_of(choices, stored, {}, to_lower);
    if (found == choices.end() && !is_optional) {
      return {.failure = fmt::format("has no column {}", choices.front())};
    }
    chosen.push_back(found == choices.end() ? "NULL" : fmt::format("[{}]", *found));
  }
  std::string rows = fmt::format("{} NOT INDEXED", table);
  if (part.first_id) {
    rows += fmt::format(" WHERE _rowid_ BETWEEN {} AND {}", *part.first_id,
                        part.last_id.value_or(INT64_MAX));
  }
  if (part.is_sample) {
    rows = fmt::format("(SELECT {} FROM {} {} LIMIT {})", join(chosen, ","), rows,
                       part.is_backwards ? "ORDER BY rowid DESC" : "", few_rows);
  }
  take_ = &take;
  scan_ = {};
  scan_.failure = run(fmt::format("SELECT take_row({}) FROM {}", join(chosen, ","), rows));
  return std::move(scan_);
}

std::vector<Part> Connection::parts_with(std::string_view table, std::string_view column,
                                         const std::function<bool(std::int64_t)>& is_wanted) {
  constexpr std::int64_t stride = 2048;
  if (!has(table, column)) return {{}};
  const Statement look = prepare(fmt::format(
      "SELECT _rowid_, [{}] FROM {} NOT INDEXED WHERE _rowid_ >= ? LIMIT 2", column, table));
  if (look == nullptr) return {{}};
  std::vector<Part> parts;
  std::optional<std::int64_t> previous_value;
  for (std::int64_t from = INT64_MIN;;) {
    // Two neighbours, since values that take turns could be equal at every stride.
    std::vector<std::pair<std::int64_t, std::int64_t>> found;
    sqlite3_reset(look.get());
    sqlite3_bind_int64(look.get(), 1, from);
    const std::string failure = run(look, [&](sqlite3_stmt* row) {
      found.emplace_back(sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1));
    });
    if (failure.empty() && found.size() < 2 && !parts.empty()) return parts;
    // A scan of the whole will say what is wrong.
    if (!failure.empty() || found.size() < 2) return {{}};
    const auto [id, value] = found[0];
    if (id < from || id > INT64_MAX - stride) return {{}};

    if (parts.empty()) parts.push_back({id});
    const bool is_in_run = value == found[1].second;
    if (is_in_run && value == previous_value && !is_wanted(value)) {
      const std::int64_t previous_id = from - stride;
      if (parts.back().first_id == previous_id) {
        parts.pop_back();
      } else {
        parts.back().last_id = previous_id;
      }
      parts.push_back({id});
    }
    previous_value = is_in_run ? std::optional(value) : std::nullopt;
    from = id + stride;
  }
}

void Connection::take_row(sqlite3_context* call, int /*count*/, sqlite3_value** values) {
  Connection& self = *static_cast<Connection*>(sqlite3_user_data(call));
  Scan& scan = self.scan_;
  if (++scan.rows > self.most_rows_) return sqlite3_result_error_code(call, SQLITE_CORRUPT);
  try {
    (*self.take_)(values);
  } catch (const BadRow& flaw) {
    if (scan.skipped++ == 0) scan.first_skipped = fmt::format("row {}: {}", scan.rows, flaw.what());
  } catch (...) {
    self.thrown_ = std::current_exception();
    sqlite3_result_error_code(call, SQLITE_ABORT);
  }
}

}  // namespace tracemill::database
