#include "stages/generic/values.hpp"
#include "tests/stages/generic/samples.hpp"

namespace tracemill::test {
namespace {

std::string kinds_of(const Rows& rows) {
  std::vector<std::string> kinds;
  for (const Column& column : rows.columns()) kinds.emplace_back(generic::kind_name(column.kind));
  return join(kinds, ",");
}

TEST_CASE("csv_reader infers kinds from whole columns, whatever the piece size") {
  for (const std::size_t piece_size : {1, 16, 4096}) {
    GenericTest test("csv_reader");
    test.option("files", "t.csv").piece_size(piece_size);
    test.file("t.csv",
              "count,loss,Time(us),id,label,none\n"
              "1,2,3,1,5,\n"
              "N/A,nan,1760000000002166.457,2,6,\n"
              "-3,2.5,,007,N/A,N/A\n"
              "4,1e-3,0.5,3,x,\n");
    const StageResult result = test.run();
    for (const Rows& rows : result.batches)
      CHECK(kinds_of(rows) == "integer,real,time,text,text,any");
    CHECK(result.table() ==
          "count,loss,Time(us),id,label,none\n"
          "1,2.0,3.000,1,5,\n"
          ",,1760000000002166.457,2,6,\n"
          "-3,2.5,,007,N/A,\n"
          "4,0.001,0.500,3,x,\n");
    CHECK(result.problem_lines().empty());
  }
}

TEST_CASE("csv_reader chooses files by pattern, in natural order") {
  GenericTest test("csv_reader");
  test.file("logs/t_10.csv", "n,m\n10,0\n").file("logs/t_2.csv", "m,n\n0,2\n");
  test.file("logs/old/t_1.csv", "n,m\n1,0\n").file("other.csv", "n,m\n0,0\n");
  SUBCASE("by name") {
    CHECK(test.option("files", "'t_*.csv'").run().table() == "n,m\n1,0\n2,0\n10,0\n");
  }
  SUBCASE("by path") {
    CHECK(test.option("files", "['logs/*.csv', t_2.csv]").run().table() == "m,n\n0,2\n0,10\n");
  }
  SUBCASE("noting that none match") {
    const StageResult result = test.option("files", "absent.csv").run();
    CHECK_CONTAINS(result.problem_lines(), "no file matches absent.csv");
    CHECK(result.exit_status == 0);
  }
  SUBCASE("inside the capture") {
    CHECK_CONTAINS(complaints(test.option("files", "../t.csv")),
                   "files: '../t.csv' must lie inside the capture's folder");
  }
}

TEST_CASE("csv_reader reads declared columns, and skips a row that does not fit") {
  GenericTest test("csv_reader");
  test.option("files", "t.csv").option("columns", "{loss: real, step: integer, id: text}");
  test.file("t.csv", "Step,ID,Loss,other\n1,1,2,a\ntwo,2,1.5,b\n3.0,3,nan,c\n");
  const StageResult result = test.run();
  CHECK(result.table() == "loss,step,id\n2.0,1,1\n,3,3\n");
  CHECK_CONTAINS(result.problem_lines(), "t.csv, line 3");
  CHECK_CONTAINS(result.problem_lines(), "is not of kind integer");
  CHECK(result.problems.at(0).severity == Severity::damage);
}

TEST_CASE("csv_reader refuses an unknown kind") {
  GenericTest test("csv_reader");
  test.option("files", "t.csv").option("columns", "{loss: float}");
  CHECK_CONTAINS(complaints(test), "the kind of loss must be integer, real, time or text");
}

TEST_CASE("csv_reader reads a table that a spreadsheet saved") {
  GenericTest test("csv_reader");
  test.option("files", "t.csv").file("t.csv", "\xEF\xBB\xBFstep;loss\r\n1;2,5\r\n2;2,25\r\n");
  CHECK(test.run().table() == "step,loss\n1,2.5\n2,2.25\n");
}

TEST_CASE("csv_reader reports an epoch time that a spreadsheet rounded") {
  GenericTest test("csv_reader");
  test.option("files", "t.csv").file("t.csv", "start_us,duration_us\n1.76E+15,1e3\n");
  const StageResult result = test.run();
  CHECK(result.table() == "start_us,duration_us\n,1000.000\n");
  CHECK_CONTAINS(result.problem_lines(), "'start_us' is 1.76E+15, rounded by a spreadsheet");
}

TEST_CASE("csv_reader gives every column a name of its own") {
  GenericTest test("csv_reader");
  test.option("files", "t.csv").file("t.csv", ",a,a\n0,1,2\n");
  CHECK(test.run().table() == "column_1,a,a_3\n0,1,2\n");
}

}  // namespace
}  // namespace tracemill::test
