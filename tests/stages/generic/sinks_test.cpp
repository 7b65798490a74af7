#include <sqlite3.h>

#include "tests/stages/generic/samples.hpp"
#include "tests/support/folder.hpp"

namespace tracemill::test {
namespace {

/// A line for each row of the answer.
std::string query(std::string_view database, const char* sql) {
  const Folder folder;
  sqlite3* connection = nullptr;
  REQUIRE(sqlite3_open(folder.write("copy.sqlite", database).c_str(), &connection) == SQLITE_OK);
  std::string answer;
  const auto add_row = [](void* text, int count, char** cells, char** /*names*/) {
    for (int cell = 0; cell < count; ++cell) {
      *static_cast<std::string*>(text) += cells[cell] != nullptr ? cells[cell] : "NULL";
      *static_cast<std::string*>(text) += cell + 1 < count ? '|' : '\n';
    }
    return 0;
  };
  if (sqlite3_exec(connection, sql, add_row, &answer, nullptr) != SQLITE_OK) {
    answer = sqlite3_errmsg(connection);
  }
  sqlite3_close(connection);
  return answer;
}

std::string query_only_table(const std::string& database, const std::string& cells) {
  const std::string table(trim(query(database, "SELECT name FROM sqlite_master")));
  return query(database, ("SELECT " + cells + " FROM \"" + table + '"').c_str());
}

TEST_CASE("csv writes a file for each capture that has rows, or one for the job") {
  GenericTest test("csv");
  test.option("file", "tables/tasks.csv").feed("rows", std::vector<Task>{{"a,b", 1'500}});
  test.rank(1).feed("rows", std::vector<Task>());
  test.rank(2).feed("rows", std::vector<Task>{{"=1+1", 2}});
  SUBCASE("capture scope") {
    const StageResult result = test.run();
    CHECK(result.files.at("rank_0/tables/tasks.csv") == "name,duration_us\n\"a,b\",1.500\n");
    CHECK(!result.files.contains("rank_1/tables/tasks.csv"));
    CHECK(result.files.at("rank_2/tables/tasks.csv") == "name,duration_us\n'=1+1,0.002\n");
  }
  SUBCASE("job scope") {
    CHECK(test.option("scope", "job").run().files.at("tables/tasks.csv") ==
          "rank,name,duration_us\n0,\"a,b\",1.500\n2,'=1+1,0.002\n");
  }
}

TEST_CASE("csv places later rows by name, and reports what has no place") {
  GenericTest test("csv");
  test.option("scope", "job").option("file", "t.csv");
  test.feed("rows", table_of("a:integer,b:integer", {"1,2"}));
  test.rank(1).feed("rows", table_of("b:integer,c:integer", {"3,4"}));
  const StageResult result = test.run();
  CHECK(result.files.at("t.csv") == "rank,a,b\n0,1,2\n1,,3\n");
  CHECK_CONTAINS(result.problem_lines(), "left out the column 'c'");
  CHECK(result.exit_status == 3);
}

TEST_CASE("csv writes a row of one empty cell so that readers see it") {
  GenericTest test("csv");
  test.option("file", "t.csv").feed("rows", table_of("a:integer", {"1", ""}));
  CHECK(test.run().files.at("rank_0/t.csv") == "a\n1\n\"\"\n");
}

TEST_CASE("jsonl writes an object on each line") {
  GenericTest test("jsonl");
  test.option("scope", "job").option("file", "t.jsonl");
  test.feed("rows",
            table_of("name:text,t_us:time,x:real", {"a\"b,1760000000002166.457,", "c,1,0.5"}));
  CHECK(test.run().files.at("t.jsonl") ==
        R"({"rank":0,"name":"a\"b","t_us":1760000000002166.457,"x":null})"
        "\n"
        R"({"rank":0,"name":"c","t_us":1.000,"x":0.5})"
        "\n");
}

TEST_CASE("a sink's file stays inside OUT, and clear of tracemill's own") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"/tmp/a.csv", "must be relative"},
      {"a/../../b.csv", "must not hold '..'"},
      {"folder/", "must be like 'name.csv'"},
      {".tracemill/lock", "lies in the folder that tracemill keeps for itself"},
      {"summary.json", "is the run's own summary"},
  };
  for (const auto& [path, cause] : cases) {
    GenericTest test("csv");
    test.option("scope", "job").option("file", path).feed("rows", std::vector<Task>());
    CHECK_CONTAINS(complaints(test),
                   std::string("file: '").append(path).append("' ").append(cause));
  }
}

TEST_CASE("sqlite keeps kinds, and adds the columns that later ranks bring") {
  GenericTest test("sqlite");
  test.option("file", "job.db");
  test.feed("tables", table_of("order:text,start_us:time", {"007,1.5"}));
  test.rank(4).feed("tables", table_of("a\"b:integer,start_us:time", {"3,1760000000002166.457"}));
  SUBCASE("times in microseconds") {
    CHECK(query_only_table(test.run().files.at("job.db"), R"(rank, "order", start_us, "a""b")") ==
          "0|007|1.5|NULL\n4|NULL|1.76000000000217e+15|3\n");
  }
  SUBCASE("exact times") {
    test.option("exact_times", "true");
    CHECK(query_only_table(test.run().files.at("job.db"), "start_ns") ==
          "1500\n1760000000002166457\n");
  }
}

}  // namespace
}  // namespace tracemill::test
