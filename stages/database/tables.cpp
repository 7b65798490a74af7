#include "stages/database/tables.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "stages/formats/problems.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/events.hpp"
#include "tracemill/csv_reader.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::database {
namespace {

constexpr ProblemKind table_unreadable{"database_table_unreadable", Severity::damage};
constexpr ProblemKind row_damaged{"database_row_damaged", Severity::damage};
constexpr ProblemKind id_unknown{"database_id_unknown", Severity::damage};
constexpr ProblemKind tables_disagree{"database_tables_disagree", Severity::damage};

constexpr auto side_tables = std::to_array<std::string_view>(
    {"AICORE_FREQ", "ENUM_MODULE", "MEMORY_RECORD", "NPU_MEM", "NPU_MODULE_MEM", "NPU_OP_MEM",
     "OP_MEMORY", "TASK_PMU_INFO", "CommAnalyzerMatrix"});

const ProblemKind& kind_in(std::string_view table, const ProblemKind& kind) {
  return std::ranges::count(side_tables, table) > 0 ? side_table_damaged : kind;
}

}  // namespace

Tables::Tables(const Context& context, std::string_view file_role)
    : context_(context),
      contents_(contents_of(context.capture())),
      connection_(sources_of(context, file_role)),
      intern_(context.symbols()) {}

void Tables::add_strings(const Batch<StoredString>& strings) {
  for (const StoredString& string : strings) strings_.texts.add(string.id, string.text);
}

std::vector<Part> Tables::parts_with(std::string_view table, std::string_view column,
                                     const std::function<bool(Symbol)>& is_wanted) {
  // Each device has its own runs, and a small device's could all lie between two looks.
  if (contents_.devices.size() > 1) return {{}};
  return connection_.parts_with(table, column, [&](std::int64_t id) {
    const Symbol* const name = strings_.texts.find(id);
    return name == nullptr || is_wanted(*name);
  });
}

Names Tables::names(std::string_view table) {
  Names names{table};
  scan(table, {"id", "name"},
       [&](Cell id, Cell name) { names.texts.add(id.integer(), text(name)); });
  return names;
}

Symbol Tables::text(Cell cell) {
  const std::string_view stored = cell.text();
  if (is_utf8(stored)) return intern_(stored);
  std::string repaired(stored);
  context_.report(not_utf8, {connection_.file()}, not_utf8_message, repair_utf8(repaired));
  return intern_(repaired);
}

Symbol Tables::name(Cell id, const Names& names) {
  const std::optional<std::int64_t> number = id.integer_or_none();
  if (!number) return {};
  if (const Symbol* const found = names.texts.find(*number)) return *found;
  if (unknown_ids_++ == 0) {
    first_unknown_id_ = fmt::format("{} {} is not in {}", id.column(), *number, names.table);
  }
  return intern_(not_available);
}

bool Tables::is_own(Cell device) const {
  return contents_.devices.size() < 2 || device.is_null() ||
         device.integer() == context_.capture().device;
}

void Tables::report(std::string_view table, std::string_view complaint, std::uint64_t count) const {
  if (count == 0) return;
  context_.report(kind_in(table, tables_disagree), {connection_.file()},
                  fmt::format("table {} {}", table, complaint), count);
}

void Tables::report(std::string_view table, const Scan& scan) {
  const Place place{connection_.file()};
  if (!scan.failure.empty()) {
    context_.report(kind_in(table, table_unreadable), place,
                    fmt::format("table {} {}; kept {}", table, scan.failure,
                                counted(scan.rows - scan.skipped, "row")));
  }
  if (scan.skipped > 0) {
    context_.report(kind_in(table, row_damaged), place,
                    fmt::format("table {}, {}; skipped the row", table, scan.first_skipped),
                    scan.skipped);
  }
  if (unknown_ids_ > 0) {
    context_.report(kind_in(table, id_unknown), place,
                    fmt::format("table {}: {}; wrote N/A for it", table, first_unknown_id_),
                    std::exchange(unknown_ids_, 0));
  }
}

Nanoseconds time_in(Cell time) {
  const Nanoseconds value = time.integer();
  if (value <= 0 || !is_plausible_event(value, 0)) time.reject("is not a time");
  return value;
}

std::optional<Nanoseconds> time_or_none(Cell time) {
  return time.integer_or_none() ? std::optional(time_in(time)) : std::nullopt;
}

Interval interval_in(Cell start, Cell end) {
  const Interval time{time_in(start), time_in(end)};
  if (time.end < time.start) end.reject("is before the start");
  if (time.length() >= longest_duration) end.reject("is over a week after the start");
  return time;
}

std::uint32_t id_in(Cell id) {
  const std::int64_t value = id.integer_or_none().value_or(-1);
  if (value < -1 || value > no_id) id.reject("is not an id");
  return static_cast<std::uint32_t>(value);
}

}  // namespace tracemill::database
