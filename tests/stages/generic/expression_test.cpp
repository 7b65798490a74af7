#include "stages/generic/expression/expression.hpp"

#include "stages/generic/values.hpp"
#include "tests/stages/generic/samples.hpp"

namespace tracemill::generic {
namespace {

/// The value over one sample row, "null", or the error.
std::string result(std::string_view text) {
  const Rows rows = test::table_of(
      "name:text,calls:integer,ratio:real,start_us:time,duration_us:time,gap:integer,"
      "Wait Time(us):time,损失:real",
      {"MatMul-op12,7,0.1,1760000000002166.457,500.001,,0.100,2.5"});
  try {
    const Expression expression = resolve(parse_expression(text), &rows.columns());
    const Value value = evaluate(expression, rows, 0);
    if (value.is_null()) return "null";
    if (expression.kind != ValueKind::null) CHECK(value.kind() == expression.kind);
    return value.to_string();
  } catch (const std::exception& error) {
    return error.what();
  }
}

void check_all(std::initializer_list<std::pair<std::string, std::string>> cases) {
  for (const auto& entry : cases) {
    INFO(entry.first);
    CHECK(result(entry.first) == entry.second);
  }
}

std::string key_of(const Value& value) {
  std::string key;
  append_key(key, value);
  return key;
}

TEST_CASE("operators bind as in arithmetic and logic") {
  check_all({{"1 + 2 * 3", "7"},
             {"(1 + 2) * 3", "9"},
             {"10 - 4 - 3", "3"},
             {"calls / 2", "3.5"},
             {"calls % 4", "3"},
             {"-calls + -1", "-8"},
             {"1e3 + .5", "1000.5"},
             {"true or true and false", "1"},
             {"not calls > 7 and calls >= 7", "1"},
             {"calls < 7 OR calls != 7", "0"},
             {"calls in (1, 7)", "1"},
             {"name not in ('a', \"b\")", "1"},
             {"name < 'N'", "1"},
             {"'it''s'", "it's"},
             {"损失 * 2", "5.0"}});
}

TEST_CASE("times compare and add to the nanosecond, also since the epoch") {
  check_all({{"start_us == 1760000000002166.457", "1"},
             {"start_us > 1760000000002166.456", "1"},
             {"1760000000002166.458 <= start_us", "0"},
             {"start_us in (1760000000002166.456, 1760000000002166.458)", "0"},
             {"start_us + duration_us", "1760000000002666.458"},
             {"start_us - 1760000000002166.001", "0.456"},
             {"floor(start_us + 0.542)", "1760000000002166"},
             {"duration_us > 500", "1"},
             {"duration_us > 500.0006", "1"},
             {"duration_us / 1000", "0.500001"},
             {"`Wait Time(us)` == ratio", "1"},
             {"9007199254740993 > 9007199254740992.0", "1"}});
}

TEST_CASE("an empty cell decides nothing") {
  check_all({{"gap > 1", "null"},
             {"not gap > 1", "null"},
             {"gap > 1 or calls == 7", "1"},
             {"gap > 1 and calls == 8", "0"},
             {"gap > 1 and calls == 7", "null"},
             {"gap + 1", "null"},
             {"gap is null", "1"},
             {"calls is not null", "1"},
             {"calls / 0", "null"},
             {"calls % 0", "null"}});
}

TEST_CASE("functions and regular expressions") {
  check_all({{"name =~ 'Mul-op\\d+$'", "1"},
             {"name !~ '(?i)^matmul'", "0"},
             {"extract(name, '^(.*)-op')", "MatMul"},
             {"extract(name, 'Conv')", "null"},
             {"number(extract(name, '\\d+')) + 1", "13.0"},
             {"abs(0 - duration_us)", "500.001"},
             {"floor(-ratio)", "-1"},
             {"round(2.5)", "3"},
             {"round(duration_us / 3, 2)", "166.67"},
             {"coalesce(gap, ratio)", "0.1"},
             {"if(calls > 9, duration_us, 2)", "2.000"},
             {"if(calls > 1, 'many', null)", "many"}});
}

TEST_CASE("a wrong expression says where and why") {
  check_all({
      {"calls = 7", "at character 7 of \"calls = 7\": unexpected '='; write == to compare"},
      {"损失 && 1", "at character 4 of \"损失 && 1\": unexpected '&'; write 'and'"},
      {"calls >", "at the end of \"calls >\": expected a column, a number or a quoted text"},
      {"(calls", "at the end of \"(calls\": expected ')'"},
      {"1 < 2 < 3", "at character 7 of \"1 < 2 < 3\": unexpected '<'"},
      {"'a", "at character 1 of \"'a\": this quote is never closed"},
      {"5ms", "at character 1 of \"5ms\": '5ms' is not a number; times are in microseconds"},
      {"duraton_us", "there is no column 'duraton_us'; did you mean 'duration_us'?"},
      {"flor(ratio)", "there is no function 'flor'; did you mean 'floor'?"},
      {"abs()", "in abs(), abs takes at least 1 argument"},
      {"round(ratio, calls)", "in round(ratio, calls), the decimals must be a number from 0 to 15"},
      {"name > 5", "cannot compare name (text) with 5 (integer)"},
      {"name + 1", "name is text, where a number is needed"},
      {"gap == null", "gap == null is never true; write 'is null'"},
      {"not ratio", "ratio is real, where a condition is needed; compare it with something"},
      {"name =~ name", "the regular expression name must be in quotes"},
      {"name =~ '('", "'(' is not a regular expression: missing ): ("},
      {"calls * 9000000000000000000",
       "a result does not fit in 64 bits; multiply by 1.0 to use reals"},
  });
}

TEST_CASE("nesting is limited, and lists are not") {
  CHECK(result(std::string(100'000, '(')) == "more than 500 operators and brackets; try 'in'");
  std::string list = "calls in (";
  for (int item = 0; item < 5'000; ++item) list += "0, ";
  CHECK(result(list + "7)") == "1");
}

TEST_CASE("keys are equal exactly where values are") {
  const std::vector<Value> values{
      Value(),
      Value::of_integer(2),
      Value::of_real(2),
      Value::of_time(2'000),
      Value::of_real(0.1),
      Value::of_time(100),
      Value::of_real(-0.0),
      Value::of_integer(0),
      Value::of_time(1'760'000'000'002'166'457),
      Value::of_time(1'760'000'000'002'166'458),
      Value::of_view("2"),
      Value::of_view(""),
  };
  for (const Value& a : values) {
    for (const Value& b : values) {
      INFO(a.to_string(), " and ", b.to_string());
      CHECK((key_of(a) == key_of(b)) == std::is_eq(compare(a, b)));
    }
  }
}

}  // namespace
}  // namespace tracemill::generic
