#include "tests/stages/generic/samples.hpp"

namespace tracemill::test {
namespace {

std::vector<Task> tasks() {
  return {{"b", 500'000}, {"a", 500'001}, {"b", 100'000}, {"c", 900'000}};
}

TEST_CASE("filter keeps the type and the order") {
  GenericTest test("filter");
  test.option("where", "duration_us > 500").feed("rows", tasks()).feed("rows", tasks());
  const std::vector<Task> kept = test.run().records<Task>();
  std::string names;
  for (const Task& task : kept) names += task.name;
  CHECK(names == "acac");
}

TEST_CASE("filter sees the rank in job scope") {
  GenericTest test("filter");
  test.option("scope", "job").option("where", "rank == 3 and name == 'a'");
  test.feed("rows", tasks()).rank(3).feed("rows", tasks());
  CHECK(test.run().table() == "rank,name,duration_us\n3,a,500.001\n");
}

TEST_CASE("filter finds columns anew in each batch") {
  GenericTest test("filter");
  test.option("where", "n > 1");
  test.feed("rows", table_of("m:integer,n:integer", {"5,1"}));
  test.feed("rows", table_of("n:real,m:integer", {"1.5,0"}));
  CHECK(test.run().table() == "n,m\n1.5,0\n");
}

TEST_CASE("select keeps, renames and computes") {
  GenericTest test("select");
  test.feed("rows", std::vector<Task>{{"Add-op1", 1'500}});
  SUBCASE("in the order given") {
    test.option("keep", "[duration_us, name]").option("rename", "{name: operator}");
    test.option("compute", "{ms: duration_us / 1000, long: duration_us > 1}");
    CHECK(test.run().table() == "duration_us,operator,ms,long\n1.500,Add-op1,0.0015,1\n");
  }
  SUBCASE("replacing a column in place") {
    test.option("compute", "{name: \"extract(name, '^[^-]*')\"}");
    CHECK(test.run().table() == "name,duration_us\nAdd,1.500\n");
  }
  SUBCASE("swapping names") {
    test.option("rename", "{name: duration_us, duration_us: name}");
    CHECK(test.run().table() == "duration_us,name\nAdd-op1,1.500\n");
  }
  SUBCASE("never making two columns of one name") {
    test.option("rename", "{duration_us: name}");
    CHECK_CONTAINS(complaints(test), "two columns would be called 'name'");
  }
  SUBCASE("renaming only what it keeps") {
    test.option("keep", "name").option("rename", "{duration_us: time_us}");
    CHECK_CONTAINS(complaints(test), "rename: 'duration_us' is not listed in keep");
  }
}

TEST_CASE("aggregate gives sorted groups") {
  GenericTest test("aggregate");
  test.option("by", "name").option("compute", "{calls: count(), total_us: sum(duration_us)}");
  test.feed("rows", tasks()).feed("rows", std::vector<Task>{{"a", 2}});
  CHECK(test.run().table() == "name,calls,total_us\na,2,500.003\nb,2,600.000\nc,1,900.000\n");
}

TEST_CASE("aggregate's statistics skip empty cells") {
  GenericTest test("aggregate");
  test.option("by", "g").option(
      "compute",
      "{rows: count(), n: count(x), sum: sum(x), min: min(x), max: max(x), mean: mean(x), "
      "sd: stddev(x), p50: median(x), p75: 'percentile(x, 75)', p100: 'percentile(x, 100)'}");
  test.feed("rows", table_of("g:integer,x:integer", {"10,6", "10,", "10,2", "10,4", "9,5", ","}));
  CHECK(test.run().table() ==
        "g,rows,n,sum,min,max,mean,sd,p50,p75,p100\n"
        ",1,0,,,,,,,,\n"
        "9,1,1,5,5,5,5.0,,5.0,5.0,5.0\n"
        "10,4,3,12,2,6,4.0,2.0,4.0,5.0,6.0\n");
}

TEST_CASE("aggregate keeps the nanoseconds of epoch times") {
  GenericTest test("aggregate");
  test.option("compute", "{mean: mean(t), sd: stddev(t), median: median(t), last: max(t)}");
  test.feed("rows", table_of("t:time", {"1760000000000000.005", "1760000000000000.001",
                                        "1760000000000000.003"}));
  CHECK(test.run().table() ==
        "mean,sd,median,last\n"
        "1760000000000000.003,0.002,1760000000000000.003,1760000000000000.005\n");
}

TEST_CASE("aggregate counts no rows as 0") {
  GenericTest test("aggregate");
  test.option("compute", "{n: count(), total: sum(duration_us)}").feed("rows", std::vector<Task>());
  CHECK(test.run().table() == "n,total\n0,\n");
}

TEST_CASE("aggregate in job scope takes ranks whose kinds differ") {
  GenericTest test("aggregate");
  test.option("scope", "job").option("by", "g").option("compute", "{x: sum(x), last: max(rank)}");
  test.feed("rows", table_of("g:integer,x:integer", {"1,2"}));
  test.rank(1).feed("rows", table_of("x:real,g:real", {"0.5,1.0"}));
  CHECK(test.run().table() == "g,x,last\n1,2.5,1\n");
}

TEST_CASE("top ranks across batches, and the earlier of equals wins") {
  GenericTest test("top");
  test.feed("rows", tasks()).feed("rows", std::vector<Task>{{"d", 500'001}, {"a", 700'000}});
  test.option("by", "duration_us");
  SUBCASE("largest") {
    CHECK(test.option("count", "3").run().table() ==
          "name,duration_us\nc,900.000\na,700.000\na,500.001\n");
  }
  SUBCASE("smallest of each group") {
    test.option("count", "1").option("per", "name").option("smallest", "true");
    CHECK(test.run().table() == "name,duration_us\na,500.001\nb,100.000\nc,900.000\nd,500.001\n");
  }
}

TEST_CASE("top in job scope keeps each row's rank, and leaves out empty scores") {
  GenericTest test("top");
  test.option("scope", "job").option("by", "x");
  test.feed("rows", table_of("x:integer", {"1", "", "3"}));
  test.rank(5).feed("rows", table_of("x:integer", {"2"}));
  CHECK(test.run().table() == "rank,x\n0,3\n5,2\n0,1\n");
}

TEST_CASE("join pairs rows in the left's order") {
  GenericTest test("join");
  test.feed("left", table_of("step:integer,x:text", {"2,a", "1,b", "3,c", ",d"}));
  test.feed("right", table_of("n:real,x:text", {"1.0,p", "2.0,q", "1.0,r", ",s"}));
  test.option("on", "step").option("right_on", "n");
  SUBCASE("matched") {
    CHECK(test.run().table() == "step,x,right_x\n2,a,q\n1,b,p\n1,b,r\n");
  }
  SUBCASE("and unmatched") {
    CHECK(test.option("keep_unmatched", "true").run().table() ==
          "step,x,right_x\n2,a,q\n1,b,p\n1,b,r\n3,c,\n,d,\n");
  }
  SUBCASE("on keys that can be equal") {
    CHECK_CONTAINS(complaints(test.option("right_on", "x")),
                   "cannot match step (integer) on the left with x (text) on the right");
  }
  SUBCASE("on as many keys") {
    CHECK_CONTAINS(complaints(test.option("right_on", "[n, x]")),
                   "right_on: it must list as many columns as the option on");
  }
}

TEST_CASE("join on no keys pairs all rows") {
  GenericTest test("join");
  test.option("on", "[]").feed("left", table_of("part:integer", {"1", "2"}));
  test.feed("right", table_of("total:integer", {"3"}));
  CHECK(test.run().table() == "part,total\n1,3\n2,3\n");
}

TEST_CASE("join in job scope takes ranks whose columns differ") {
  GenericTest test("join");
  test.option("scope", "job").option("on", "[rank, step]");
  test.feed("left", table_of("step:integer", {"1"}));
  test.feed("right", table_of("step:integer,a:text", {"1,p"}));
  test.rank(1).feed("left", table_of("step:integer", {"1"}));
  test.feed("right", table_of("b:text,step:integer", {"q,1"}));
  CHECK(test.run().table() == "rank,step,a,b\n0,1,p,\n1,1,,q\n");
}

}  // namespace
}  // namespace tracemill::test
