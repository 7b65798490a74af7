// What is whole is kept, what is not is named, and where the pieces fall changes nothing.
#include <algorithm>
#include <sstream>

#include <rapidcheck.h>

#include "tests/stages/formats/csv_probe.hpp"
#include "tests/support/check.hpp"
#include "tracemill/csv_reader.hpp"
#include "tracemill/csv_writer.hpp"

namespace tracemill::test {
namespace {

const std::string header = "Name,Time(us),Note\n";

TEST_CASE("csv: an empty file") {
  CHECK(read_csv("").problems == "damage csv_empty x1 line 0: is empty\n");
  CHECK(read_csv("\xEF\xBB\xBF\r\n").problems == "damage csv_empty x1 line 0: is empty\n");
  CHECK(read_csv(header).problems == "note csv_no_rows x1 line 0: has a header but no rows\n");
}

TEST_CASE("csv: a file that is cut short keeps its whole rows") {
  CHECK(read_csv("Name,Time(us),No").problems ==
        "damage csv_cut_short x1 line 1: ends inside its header; kept no rows\n");
  for (const char* last_row : {"c,3", "c,3,\"open"}) {
    const CsvReading reading = read_csv(header + "a,1,x\nb,2,y\n" + last_row);
    CHECK(reading.values == "a=1000|b=2000|");
    CHECK(reading.problems == "damage csv_cut_short x1 line 4: ends inside a row; kept 2 rows\n");
  }
}

TEST_CASE("csv: a file that lacks a column costs only its own rows") {
  const CsvReading reading = read_csv_files({"Name,Note\na,x\n", header + "b,2,y\n"});
  CHECK(reading.values == "b=2000|");
  CHECK(reading.problems ==
        "damage csv_missing_column x1 line 1: has no column 'Time(us)'; kept no rows. Its columns "
        "are: Name, Note\n");
}

TEST_CASE("csv: a malformed row is skipped, and its line counts the newlines in cells") {
  const auto problem_of = [](const std::string& bad_row) {
    const CsvReading reading = read_csv(header + "\"a\nb\",1,x\n" + bad_row + "\nc,3,\"z,z\"\n");
    CHECK(reading.values == "a\nb=1000|c=3000|");
    const std::string start = "damage csv_malformed_row x1 line 4: ";
    REQUIRE(reading.problems.starts_with(start));
    return reading.problems.substr(start.size());
  };
  CHECK(problem_of("b,2") == "has 2 cells where the header has 3; skipped the row\n");
  CHECK(problem_of("b,2,y,y") == "has 4 cells where the header has 3; skipped the row\n");
  CHECK(problem_of("b,2,\"open") ==
        "has a quote that is not closed at the end of its cell; skipped the row\n");
  CHECK(problem_of("b,2 us,y") ==
        "'Time(us)' is '2 us', which is not a time in microseconds; skipped the row\n");
  CHECK_CONTAINS(problem_of("b,9000000000000000,y"), "which is not a time in microseconds");
}

TEST_CASE("csv: an unclosed quote does not swallow a long file") {
  std::string file = header + "\"open,1,x\n";
  const std::string row = "b,2," + std::string(50'000, 'y') + '\n';
  const std::size_t count = max_csv_row_bytes / row.size() + 10;
  for (std::size_t index = 0; index < count; ++index) file += row;
  const CsvReading reading = read_csv(file);
  CHECK(reading.values.size() == count * std::string("b=2000|").size());
  CHECK_CONTAINS(reading.problems, "csv_malformed_row x1 line 2: has a quote that is not closed");
}

TEST_CASE("csv: a time that a spreadsheet rounded is damage") {
  const CsvReading reading = read_csv(header + "a,1.76E+15,x\nb,1.7600000000000012e+15,y\n");
  CHECK(reading.values == "b=1760000000000001200|");
  CHECK(reading.problems ==
        "damage csv_rounded_time x1 line 2: 'Time(us)' is 1.76E+15, rounded by a spreadsheet (use "
        "the file as the profiler wrote it); skipped the row\n");
  CHECK_CONTAINS(read_csv("Name;Time(us)\na;1,76E+15\n").problems, "damage csv_rounded_time");
}

TEST_CASE("csv: an ambiguous number is not guessed") {
  const CsvReading reading = read_csv("Name;Time(us)\na;7\nb;1,234\n");
  CHECK(reading.values == "a=7000|");
  CHECK_CONTAINS(reading.problems,
                 "line 3: 'Time(us)' is '1,234', which may have a decimal mark or a thousands "
                 "separator (save the file with decimal points and no separators)");
  CHECK_CONTAINS(read_csv("Name;Time(us);Size\na;172.118;1.200,5\n").problems,
                 "damage csv_malformed_row x1 line 2: 'Time(us)' is '172.118', which may have");
}

TEST_CASE("csv: input past a limit is refused") {
  const std::string long_cell(max_csv_row_bytes, 'x');
  CHECK_CONTAINS(read_csv(header + "a,1,x\nb,2," + long_cell + "\n").problems,
                 "line 3: has a row longer than the limit of 4 MiB");
  CHECK_CONTAINS(read_csv(long_cell + long_cell + long_cell).problems,
                 "line 1: has a row longer than the limit of 4 MiB");
  std::string wide = "Name,Time(us)";
  for (std::size_t column = 0; column < max_csv_columns; ++column) wide += ",c";
  CHECK_CONTAINS(read_csv(wide + "\n").problems, "has more than the limit of 16,384 columns");
}

template <class Property>
void check_property(Property property) {
  const rc::detail::TestParams parameters{.seed = 20251009, .maxSuccess = 150};
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters);
  std::ostringstream explanation;
  rc::detail::printResultMessage(result, explanation);
  CHECK_MESSAGE(result.template is<rc::detail::SuccessResult>(), explanation.str());
}

std::string text_of(std::vector<std::string> parts, int scale_percent) {
  const auto picks =
      *rc::gen::scale(scale_percent / 100.0,
                      rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(parts)));
  std::string text;
  for (const std::string& pick : picks) text += pick;
  return text;
}

TEST_CASE("csv: the piece size never changes a result") {
  check_property([] {
    const std::string file =
        header +
        text_of({"a,1,x\n", "a,1,x\n", "b,2.5,", "\"p\nq,2,r\n\",3,y\r\n", "\"x,\"\"y\",4,",
                 "c,\"1,234\",", "\"", "\"\"", ",", "\n", "\r", " ", "\t", "-", "=", "7", "\xFF"},
                50);
    const std::size_t piece_size = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(1, 40));
    const CsvReading whole = read_csv(file);
    const CsvReading in_pieces = read_csv(file, {.piece_size = piece_size});
    RC_ASSERT(in_pieces.rows == whole.rows);
    RC_ASSERT(in_pieces.problems == whole.problems);
  });
}

TEST_CASE("csv: cutting at any byte keeps exactly the whole rows before it") {
  check_property([] {
    std::string file = header;
    std::vector<std::size_t> row_ends;
    for (int row = *rc::gen::inRange(1, 8); row > 0; --row) {
      CsvWriter writer(file);
      // The last cell is one byte, since a cut inside that cell cannot be seen.
      writer.row({"n" + text_of({"a", ",", "\"", "\nz", "\u00E9"}, 10), std::to_string(row), "x"});
      row_ends.push_back(file.size());
    }
    const std::size_t cut =
        *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, file.size() + 1));
    RC_PRE(std::ranges::count(row_ends, cut + 2) == 0);

    std::size_t kept = 0;
    for (const std::size_t end : row_ends) kept = end - 1 <= cut ? end : kept;
    const CsvReading reading = read_csv(file.substr(0, cut), {.piece_size = 16});
    RC_ASSERT(reading.rows == file.substr(0, kept));
    const bool is_whole = cut == header.size() || (kept > 0 && cut <= kept);
    RC_ASSERT((reading.problems.find("damage") == std::string::npos) == is_whole);
  });
}

}  // namespace
}  // namespace tracemill::test
