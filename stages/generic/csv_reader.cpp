// A column's kind is known only once all its cells have been seen, so the cells are first spooled,
// and become rows from there.
#include "tracemill/csv_reader.hpp"

#include <cstring>
#include <map>

#include <fmt/core.h>
#include <fnmatch.h>

#include "stages/generic/columns.hpp"
#include "stages/generic/register.hpp"
#include "stages/generic/values.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/spool.hpp"
#include "tracemill/text.hpp"

namespace tracemill::generic {
namespace {

constexpr ProblemKind no_file_matches{"csv_no_file_matches", Severity::note};

std::string without_compression_suffix(const std::string& name) {
  const bool compressed = name.ends_with(".gz") || name.ends_with(".zst");
  return compressed ? name.substr(0, name.rfind('.')) : name;
}

bool matches(const std::string& pattern, const std::string& path) {
  const std::string subject = contains(pattern, "/") ? path : path.substr(path.rfind('/') + 1);
  return fnmatch(pattern.c_str(), subject.c_str(), FNM_PATHNAME) == 0;
}

/// In natural order. A file that lies beside its own compressed copy counts once.
std::vector<const InputFile*> matching_files(const Capture& capture,
                                             const std::vector<std::string>& patterns) {
  std::map<std::string, const InputFile*> by_name;
  for (const InputFile& file : capture.files) {
    const std::string name = without_compression_suffix(file.name);
    const bool chosen = std::ranges::any_of(patterns, [&](const std::string& pattern) {
      return matches(pattern, name) || matches(pattern, file.name);
    });
    if (chosen && (name == file.name || !by_name.contains(name))) by_name[name] = &file;
  }
  std::vector<const InputFile*> files;
  files.reserve(by_name.size());
  for (const auto& entry : by_name) files.push_back(entry.second);
  std::ranges::stable_sort(files, natural_less, &InputFile::name);
  return files;
}

Columns declared_columns(const Options& options, const Mistakes& mistakes) {
  Columns columns;
  for (const auto& [name, kind_text] : options.pairs("columns")) {
    const std::optional<ValueKind> kind = parse_kind(kind_text);
    if (!kind) {
      mistakes.add("columns", fmt::format("the kind of {} must be integer, real, time or text, not "
                                          "'{}'",
                                          name, kind_text));
    }
    columns.push_back({.name = name, .kind = kind.value_or(ValueKind::null)});
  }
  return columns;
}

/// Where a column of the output comes from.
struct Origin {
  std::size_t position = 0;
  ValueKind declared = ValueKind::null;
  bool in_microseconds = false;
};

struct Piece {
  std::string cells;  // each after its size
  std::vector<ValueKind> kinds;
};

using CellSize = std::uint32_t;

/// Adds one cell, or rejects the row if the cell is not of the declared kind.
ValueKind spool_cell(CsvRows& rows, const Origin& origin, std::string& cells) {
  const ValueKind kind = kind_of_cell(rows.text(origin.position), origin.in_microseconds);
  if (origin.declared != ValueKind::null && kind != ValueKind::null &&
      cell_as(rows.text(origin.position), origin.declared).is_null()) {
    rows.reject(origin.position, fmt::format("is not of kind {}", kind_name(origin.declared)));
  }
  // Only in an epoch time is an exponent a spreadsheet's rounding; 1e3 may be just a duration.
  const bool is_rounded_off =
      kind == ValueKind::time &&
      parse_microseconds(rows.text(origin.position)) > earliest_epoch_time &&
      !rows.timestamp(origin.position, IfRounded::keep_row);
  const std::string_view text = is_rounded_off ? "" : rows.text(origin.position);
  const auto size = static_cast<CellSize>(text.size());
  cells.append(reinterpret_cast<const char*>(&size), sizeof size).append(text);
  return kind;
}

Piece spool_rows(CsvRows& rows, const std::vector<Origin>& origins) {
  Piece piece{.kinds = std::vector(origins.size(), ValueKind::null)};
  while (rows.next()) {
    const std::size_t row_start = piece.cells.size();
    for (std::size_t column = 0; column < origins.size() && !rows.rejected(); ++column) {
      const ValueKind kind = spool_cell(rows, origins[column], piece.cells);
      piece.kinds[column] = widen(piece.kinds[column], kind);
    }
    if (rows.rejected()) piece.cells.resize(row_start);
  }
  return piece;
}

Rows to_rows(std::string_view cells, const Columns& columns) {
  Table table(columns);
  for (std::size_t index = 0; !cells.empty(); ++index) {
    CellSize size = 0;
    std::memcpy(&size, cells.data(), sizeof size);
    table.add(cell_as(cells.substr(sizeof size, size), columns[index % columns.size()].kind));
    cells.remove_prefix(sizeof size + size);
  }
  return table.take();
}

class CsvReader {
 public:
  explicit CsvReader(Context& context)
      : context_(context),
        columns_(declared_columns(context.options(), Mistakes())),
        spool_(context, context.stage_name()) {}

  Routine finish() {
    const std::vector<std::string>& patterns = context_.options().list("files");
    const std::vector<const InputFile*> files = matching_files(context_.capture(), patterns);
    if (files.empty()) {
      context_.report(no_file_matches, {}, "no file matches " + join(patterns, " or "));
      co_return;
    }
    CsvTable& table = table_.emplace(context_, files, spec());
    if (table.header().empty()) co_return;
    choose_columns(table);

    Routine reading = table.read([this](CsvRows& rows) { return spool_rows(rows, origins_); },
                                 [this](const Piece& piece) { keep(piece); });
    co_yield reading;

    for (const Spool::Extent& extent : extents_) {
      context_.defer([this, extent] { return to_rows(spool_.read(extent), columns_); },
                     [this](Rows rows) { context_.emit(std::move(rows)); });
      co_yield Pause::until_room;
    }
  }

 private:
  CsvSpec spec() const {
    CsvSpec spec;
    for (const Column& column : columns_) {
      spec.columns.push_back({.name = column.name, .required = true});
    }
    return spec;
  }

  void choose_columns(const CsvTable& table) {
    for (const Column& column : columns_) {
      origins_.push_back({table.column(column.name), column.kind, column.kind == ValueKind::time});
    }
    if (!columns_.empty()) return;
    for (const std::string& title : table.header()) {
      std::string name = title;
      while (name.empty() || find_column(columns_, name)) {
        name = fmt::format("{}_{}", name.empty() ? "column" : name, columns_.size() + 1);
      }
      origins_.push_back(
          {.position = columns_.size(), .in_microseconds = names_microseconds(title)});
      columns_.push_back({.name = std::move(name)});
    }
  }

  void keep(const Piece& piece) {
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      if (origins_[column].declared != ValueKind::null) continue;
      columns_[column].kind = widen(columns_[column].kind, piece.kinds[column]);
    }
    extents_.push_back(spool_.add(piece.cells));
  }

  Context& context_;
  Columns columns_;
  std::vector<Origin> origins_;  // one for each column
  std::optional<CsvTable> table_;
  Spool spool_;
  std::vector<Spool::Extent> extents_;
};

void check_csv_reader(Check& check) {
  const Mistakes mistakes(check);
  for (const std::string& pattern : check.options().list("files")) {
    if (!pattern.starts_with('/') && !pattern.starts_with("../")) continue;
    mistakes.add("files", fmt::format("'{}' must lie inside the capture's folder", pattern));
  }
  Columns columns = declared_columns(check.options(), mistakes);
  if (!columns.empty()) check.set_output_columns(std::move(columns));
}

}  // namespace

void register_csv_reader(Registry& registry) {
  registry
      .add<CsvReader>("csv_reader", Scope::capture,
                      "Reads any CSV files of a capture as one table, in the order of their names.")
      .output_table("the files' rows")
      .option({.name = "files",
               .kind = OptionKind::list,
               .help = "patterns such as `api_statistic*.csv`; one with a slash is matched with "
                       "the path in the capture, any other with the file's name",
               .required = true})
      .option({.name = "columns",
               .kind = OptionKind::pairs,
               .help = "`name: kind` for the columns to read, where the kind is integer, real, "
                       "time or text; if not given, all are read and their kinds inferred"})
      .check(check_csv_reader);
}

}  // namespace tracemill::generic
