// However a table was saved, it reads as the clean one does.
#include "tests/stages/formats/csv_probe.hpp"
#include "tests/support/check.hpp"

namespace tracemill::test {
namespace {

const std::string clean =
    "Name,Time(us),Input Shapes,Ratio\n"
    "a,1760000000000001.250\t,\"\"\"32,512;4\"\"\",53.741\n"
    "b,2.5,\"32,512\",0.5\n";

/// Returns the notes.
std::string check_reads_as_clean(const std::string& file) {
  const CsvReading reading = read_csv(file);
  CHECK(reading.rows == clean);
  CHECK(reading.values == "a=1760000000000001250|b=2500|");
  CHECK(reading.problems.find("damage") == std::string::npos);
  CHECK(read_csv(file, {.knows_columns = false}).values == reading.values);
  return reading.problems;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

TEST_CASE("csv: a clean table has no problems") {
  CHECK(check_reads_as_clean(clean).empty());
}

TEST_CASE("csv: encodings and line ends") {
  CHECK(check_reads_as_clean("\xEF\xBB\xBF" + clean).empty());
  CHECK(check_reads_as_clean(replaced(clean, "\n", "\r\n")).empty());
  CHECK(check_reads_as_clean(replaced(clean, "\n", "\r")).empty());

  std::string utf16 = "\xFF\xFE";
  for (const char c : clean) utf16 += {c, '\0'};
  check_reads_as_clean(utf16);
}

TEST_CASE("csv: semicolons with decimal commas, which leave shapes alone") {
  CHECK(check_reads_as_clean("Name;Time(us);Input Shapes;Ratio\n"
                             "a;1760000000000001.250\t;\"\"\"32,512;4\"\"\";53,741\n"
                             "b;2,5;32,512;0,5\n") ==
        "note csv_respelled x1 line 1: was read as having ';' between cells and decimal commas (a "
        "point is decimal too)\n");
}

TEST_CASE("csv: tabs") {
  CHECK_CONTAINS(
      check_reads_as_clean("Name\tTime(us)\tInput Shapes\tRatio\n"
                           "a\t\"1760000000000001.250\t\"\t\"\"\"32,512;4\"\"\"\t53.741\n"
                           "b\t2.5\t32,512\t0.5\n"),
      "tabs between cells and decimal points");
}

TEST_CASE("csv: decimal commas between commas") {
  check_reads_as_clean(
      "Name,Time(us),Input Shapes,Ratio\n"
      "a,\"1760000000000001,250\t\",\"\"\"32,512;4\"\"\",\"53,741\"\n"
      "b,\"2,5\",\"32,512\",\"0,5\"\n");
}

TEST_CASE("csv: a sep= line may name any separator") {
  CHECK_CONTAINS(check_reads_as_clean("sep=|\r\nName|Time(us)|Input Shapes|Ratio\n"
                                      "a|1760000000000001.250\t|\"\"\"32,512;4\"\"\"|53.741\n"
                                      "b|2.5|32,512|0.5\n"),
                 "line 2: was read as having '|' between cells");
}

TEST_CASE("csv: a title above the header") {
  CHECK(check_reads_as_clean("Kernels of rank 0,,,\nExported,2025\n\n" + clean) ==
        "note csv_respelled x1 line 4: was read as having a title above the header\n");
}

TEST_CASE("csv: blank rows, padding, needless quotes and a separator at the end of each line") {
  CHECK(check_reads_as_clean("\n" + replaced(clean, "\n", "\n\n,,,\n  \n,\n")).empty());
  CHECK(check_reads_as_clean(replaced(clean, "\n", ",\n")).empty());
  CHECK(check_reads_as_clean(replaced(clean, "b,2.5,", " b , 2.5 , ")).empty());
  CHECK(check_reads_as_clean(replaced(clean, "b,2.5,", "\"b\",\"2.5\",")).empty());
}

TEST_CASE("csv: known columns come out under their standard names") {
  check_reads_as_clean(replaced(clean, "Name,Time(us),Input", " NAME , time (US) , Input"));
  CHECK(read_csv("Name,Time\uFF08us\uFF09\na,1\n").rows == "Name,Time(us)\na,1\n");
  CHECK(read_csv("op_name,Time(us)\na,1\n").rows == "Name,Time(us)\na,1\n");
  CHECK(read_csv("Op Name,Name,Time(us)\nx,a,1\n").values == "a=1000|");
}

TEST_CASE("csv: columns are bound by name and keep their order") {
  const CsvReading reading = read_csv("Time(us),Other,Name\n1,x,a\n");
  CHECK(reading.rows == "Time(us),Other,Name\n1,x,a\n");
  CHECK(reading.values == "a=1000|");
}

TEST_CASE("csv: a last row without a line end is kept, with a note") {
  CHECK(check_reads_as_clean(clean.substr(0, clean.size() - 1)) ==
        "note csv_no_final_newline x1 line 3: has no final line end; kept the last row, which has "
        "all its cells\n");
}

TEST_CASE("csv: thousands separators") {
  CHECK(read_csv("Name,Time(us)\na,\"1,234.5\"\nb,\"1,234\"\n").values == "a=1234500|b=1234000|");
  CHECK(read_csv("Name;Time(us)\na;1.234,5\nb;1.234\n").values == "a=1234500|b=1234000|");
  CHECK(read_csv("Name;Time(us)\na;1 234,567\nb;1\u00A0234\n").values == "a=1234567|b=1234000|");
}

TEST_CASE("csv: a number that re-saving missed is not taken for thousands") {
  CHECK(read_csv("Name;Time(us)\na;1200,5\nb;172.118\n").values == "a=1200500|b=172118|");
  CHECK_CONTAINS(read_csv("Name;Time(us)\na;1200.5\nb;172,118\n").problems,
                 "may have a decimal mark");
}

TEST_CASE("csv: a list in an unknown column is not taken for a decimal comma") {
  const std::string table = "Name,Time(us),Axes\na,1.234,\"32,64\"\n";
  CHECK(read_csv(table).rows == table);
}

TEST_CASE("csv: bytes that are not UTF-8 are replaced and counted") {
  const CsvReading reading = read_csv("Name,Time(us)\nok,1\ncaf\xE9,2\n\xFF\xFF,3\n");
  CHECK(reading.values == "ok=1000|caf\uFFFD=2000|\uFFFD\uFFFD=3000|");
  CHECK(reading.problems ==
        "note csv_invalid_utf8 x3 line 3: has bytes that are not UTF-8; replaced them\n");
}

TEST_CASE("csv: a formula is guarded in the row, and a guarded one reads as it was") {
  const std::string guarded = "Name,Time(us)\n'=SUM(A1),-1\n'-x,2\n-,3\n'quoted,4\n";
  const CsvReading reading = read_csv("Name,Time(us)\n=SUM(A1),-1\n-x,2\n-,3\n'quoted,4\n");
  CHECK(reading.rows == guarded);
  CHECK(reading.values == "=SUM(A1)=-1000|-x=2000|-=3000|'quoted=4000|");
  CHECK(read_csv(guarded) == reading);
}

TEST_CASE("csv: files whose columns differ make one table") {
  const CsvReading reading =
      read_csv_files({"Name,Time(us),X\na,1,x\n", "Y;TIME(US);Name\ny;2;b\n"});
  CHECK(reading.rows == "Name,Time(us),X,Y\na,1,x,N/A\nb,2,N/A,y\n");
}

TEST_CASE("csv: a table of one column") {
  CHECK(read_csv("Name\na\nb c\n", {.knows_columns = false}).rows == "Name\na\nb c\n");
}

}  // namespace
}  // namespace tracemill::test
