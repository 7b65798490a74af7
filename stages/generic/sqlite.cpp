#include <map>
#include <optional>
#include <set>

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/core.h>

#include "stages/formats/new_database.hpp"
#include "stages/generic/register.hpp"
#include "tracemill/text.hpp"

namespace tracemill::generic {
namespace {

constexpr std::string_view sqlite_extension = ".sqlite";

/// Any name, as SQL must spell it.
std::string sql_quoted(std::string_view name) {
  std::string text = "\"";
  for (const char c : name) text.append(c == '"' ? 2 : 1, c);
  return text + '"';
}

void bind_cell(SQLite::Statement& statement, int parameter, const Value& cell, bool exact_time) {
  if (cell.is_null()) {
    statement.bind(parameter);
  } else if (cell.kind() == ValueKind::text) {
    statement.bind(parameter, std::string(cell.text()));
  } else if (cell.kind() == ValueKind::integer || (cell.kind() == ValueKind::time && exact_time)) {
    statement.bind(parameter, cell.integer());
  } else {
    statement.bind(parameter, cell.real());
  }
}

[[noreturn]] void fail_writing(const SQLite::Exception& error) {
  throw std::runtime_error(fmt::format("cannot write the database: {}", error.what()));
}

class Sqlite {
 public:
  explicit Sqlite(Context& context)
      : context_(context), exact_times_(context.options().flag("exact_times")) {}

  void take(const Rows& rows) try {
    if (!database_) open();
    const Columns& columns = rows.columns();
    SQLite::Statement insert = prepare_insert(sql_quoted(context_.input_stage()), columns);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      for (std::size_t column = 0; column < columns.size(); ++column) {
        bind_cell(insert, static_cast<int>(column) + 1, rows.cell(row, column),
                  in_nanoseconds(columns[column]));
      }
      insert.exec();
      insert.reset();
    }
  } catch (const SQLite::Exception& error) {
    fail_writing(error);
  }

  void finish() try {
    if (database_) database_->exec("COMMIT");
    database_.reset();
  } catch (const SQLite::Exception& error) {
    fail_writing(error);
  }

 private:
  void open() { database_.emplace(begin_database(create_chosen_file(context_, sqlite_extension))); }

  bool in_nanoseconds(const Column& column) const {
    return exact_times_ && column.kind == ValueKind::time;
  }

  std::string sql_name(const Column& column) const {
    std::string name = column.name;
    if (in_nanoseconds(column)) {
      for (const std::string_view unit : {"_us", "(us)"}) {
        if (name.ends_with(unit)) name.resize(name.size() - unit.size());
      }
      name += "_ns";
    }
    return sql_quoted(name);
  }

  std::string_view sql_type(const Column& column) const {
    if (column.kind == ValueKind::integer || in_nanoseconds(column)) return " INTEGER";
    if (column.kind == ValueKind::text) return " TEXT";
    return column.kind == ValueKind::null ? "" : " REAL";
  }

  /// First creates the table, or adds the columns that it lacks.
  SQLite::Statement prepare_insert(const std::string& table, const Columns& columns) {
    std::set<std::string>& known = tables_[table];
    const bool exists = !known.empty();
    std::vector<std::string> names;
    std::vector<std::string> definitions;
    for (const Column& column : columns) {
      const std::string& name = names.emplace_back(sql_name(column));
      if (exists && known.contains(to_lower(name))) continue;
      known.insert(to_lower(name));
      definitions.push_back(name + std::string(sql_type(column)));
    }
    if (exists) {
      for (const std::string& definition : definitions) {
        database_->exec(fmt::format("ALTER TABLE {} ADD COLUMN {}", table, definition));
      }
    } else {
      database_->exec(fmt::format("CREATE TABLE {} ({})", table, join(definitions, ", ")));
    }
    const std::vector<std::string> parameters(names.size(), "?");
    return {*database_, fmt::format("INSERT INTO {} ({}) VALUES ({})", table, join(names, ", "),
                                    join(parameters, ", "))};
  }

  Context& context_;
  bool exact_times_;
  std::optional<SQLite::Database> database_;
  std::map<std::string, std::set<std::string>> tables_;  // their columns, in lower case
};

}  // namespace

void register_sqlite(Registry& registry) {
  registry
      .add<Sqlite>("sqlite", Scope::job,
                   "Writes one SQLite database for the job, with a table for each input, named "
                   "after its stage. Rows from captures start with a `rank` column.")
      .input("tables", &Sqlite::take, "any rows", Need::one_or_more)
      .option(file_option(sqlite_extension))
      .option({.name = "exact_times",
               .kind = OptionKind::flag,
               .help = "store times as integer nanoseconds in columns ending in `_ns`; as real "
                       "microseconds, epoch times are right to only about 0.25 µs"})
      .check(check_file_option);
}

}  // namespace tracemill::generic
