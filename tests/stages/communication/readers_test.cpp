#include "stages/communication/register.hpp"
#include "tests/stages/communication/samples.hpp"
#include "tests/support/check.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/communication.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/testing.hpp"

namespace tracemill::test {
namespace {

struct OperatorReading : StageTest {
  explicit OperatorReading(std::string_view content)
      : StageTest(register_communication_stages, "communication_reader") {
    file("c.json", content, role::communication);
  }
};

struct LinkReading : StageTest {
  explicit LinkReading(std::string_view content)
      : StageTest(register_communication_stages, "communication_matrix_reader") {
    file("m.json", content, role::communication_matrix);
  }
};

/// "name:step", with a * for p2p and a ? if it is not selected.
template <class Record = CommunicationOperator>
std::string placed(const StageResult& result) {
  std::string text;
  for (const Record& record : result.records<Record>()) {
    text += fmt::format("{}{}:{}{}{}", text.empty() ? "" : " ", record.name.view(), record.step,
                        record.point_to_point ? "*" : "", record.selected ? "" : "?");
  }
  return text;
}

std::string three_operators(const std::string& middle = operator_entry("b@1")) {
  return "{" + operator_entry("a@1") + "," + middle + "," + operator_entry("c@1") + "}";
}

std::string two_steps(const std::string& end_of_first = operator_entry("b@1")) {
  return fmt::format(R"({{"step9":{{"p2p":{{{},"Total Op Info":{}}},"collective":{{{}}}}},)"
                     R"("step10":{{"p2p":{{}},"collective":{{{},{}}}}}}})",
                     operator_entry("a@1"), total_record(1), end_of_first, operator_entry("c@1"),
                     operator_entry("hcom_send@2"));
}

std::string replaced(std::string text, std::string_view part, std::string_view by) {
  return text.replace(text.find(part), part.size(), by);
}

std::string pretty_printed(std::string_view text) {
  std::string pretty;
  for (const char letter : text) {
    if (letter == '}') pretty += "\r\n";
    pretty += letter;
    if (letter == '{' || letter == ',' || letter == ':') pretty += "\r\n\t ";
  }
  return pretty;
}

}  // namespace

TEST_CASE("an operator is read with its exact start, its times and its traffic") {
  OperatorReading test("{" +
                       operator_entry("hcom_allReduce__586_3_1@17586", "1760000000002166.457") +
                       R"(,"Total Op Info@17586":{"anything":[1,null,true,"x"]}})");
  const StageResult result = test.run();
  CHECK(result.problem_lines().empty());
  CHECK_CONTAINS(result.table(),
                 "\nhcom_allReduce__586_3_1,allreduce,17586,3,0,0,1,1760000000002166.457,4500.000,"
                 "4.5,1.0,3.0,2.0,0.5,8.0\n");
  const auto operators = result.records<CommunicationOperator>();
  REQUIRE(operators.size() == 1);
  CHECK(operators[0].text.load() == operator_record("1760000000002166.457"));
  REQUIRE(operators[0].traffic.size() == 3);
  CHECK(operators[0].traffic[2].packet_size == "4.0");
  CHECK(operators[0].traffic[2].amount == 2);
}

TEST_CASE("an operator goes to the step whose window holds its start, else to the nearest") {
  OperatorReading test(fmt::format("{{{},{},{},{},{}}}", operator_entry("early@1", "5"),
                                   operator_entry("edge@1", "\"200.000\""),
                                   operator_entry("gap@1", "390"), operator_entry("late@1", "9e2"),
                                   operator_entry("hcom_send@1", "199.999")));
  std::vector steps = {window(9, 100, 200), window(10, 200, 300), window(11, 400, 500)};
  std::string expected = "early:9 edge:10 gap:11 late:11 hcom_send:9*";
  SUBCASE("split by step") {}
  SUBCASE("with a step left out") {
    steps[2].selected = false;
    expected = "early:9 edge:10 gap:11? late:11? hcom_send:9*";
  }
  SUBCASE("not split") {
    for (StepWindow& step : steps) step.splits_tables = false;
    expected = "early:0 edge:0 gap:0 late:0 hcom_send:0*";
  }
  CHECK(placed(test.feed("steps", steps).run()) == expected);
}

TEST_CASE("an analysed file states its steps and classes") {
  OperatorReading test(two_steps());
  test.feed("steps", std::vector{window(1, 0, 1000)}).option("steps", "'10'");
  CHECK(placed(test.run()) == "a:9*? b:9? c:10 hcom_send:10*");

  OperatorReading stepless(R"({"step":{"collective":{)" + operator_entry("a@1") + "}}}");
  CHECK(placed(stepless.run()) == "a:0");
}

TEST_CASE("re-saved communication files read the same in pieces of any size") {
  std::string utf16 = "\xFF\xFE";
  for (const char letter : two_steps()) utf16 += {letter, '\0'};
  for (const std::string& text :
       {two_steps(), "\xEF\xBB\xBF" + two_steps() + "\r\n", pretty_printed(two_steps()), utf16,
        two_steps(operator_entry("b@1") + ",")}) {
    for (const std::size_t piece_size : {1, 500, 1 << 20}) {
      OperatorReading test(text);
      const StageResult result = test.piece_size(piece_size).run();
      CHECK(placed(result) == "a:9* b:9 c:10 hcom_send:10*");
      CHECK(result.problems.size() == (text == utf16 ? 1 : 0));
      CHECK(result.problem_lines().find("damage") == std::string::npos);
    }
  }
}

TEST_CASE("an operator's name may hold anything, and need not have a group") {
  OperatorReading test(three_operators(operator_entry(R"(x\"}, {\u4e2d@y@1)") + "," +
                                       operator_entry("Default/Send-op1")));
  const StageResult result = test.run();
  CHECK(placed(result) == "a:0 x\"}, {\xE4\xB8\xAD@y:0 Default/Send-op1:0* c:0");
  CHECK(result.problem_lines().empty());
}

TEST_CASE("bytes that are not UTF-8 in a communication file are replaced and counted") {
  OperatorReading test(three_operators(replaced(operator_entry("b\xFF@1"), "RDMA", "R\xFE")));
  const StageResult result = test.run();
  CHECK(placed(result) == "a:0 b\xEF\xBF\xBD:0 c:0");
  REQUIRE(result.problems.size() == 1);
  CHECK(result.problems[0].severity == Severity::note);
  CHECK(result.problems[0].message == "replaced bytes that are not UTF-8");
  CHECK(result.problems[0].count == 2);
}

TEST_CASE("one malformed operator is skipped, and hides neither the next nor a heading") {
  struct Damage {
    const char* part;
    const char* by;
    const char* cause;
  };
  for (const Damage& damage : std::vector<Damage>{
           {":4.5", ":NaN", "has no usable number in \"Elapse Time(ms)\""},
           {":4.5", ":1e300", "has no usable number in \"Elapse Time(ms)\""},
           {":100.000", ":1.2.3", "has no usable number in \"Start Timestamp(us)\""},
           {":4.5", ":9e11", "has an impossible time in \"Elapse Time(ms)\""},
           {":4.5", ":-4.5", "has an impossible time in \"Elapse Time(ms)\""},
           {":100.000", ":9e15", "has an impossible time in \"Start Timestamp(us)\""},
           {":100.000", ":-1", "has an impossible time in \"Start Timestamp(us)\""},
           {"[2,", "[", "has no usable number in \"Size Distribution\""},
           {"Elapse", "Lapse", "has no \"Elapse Time(ms)\""},
           {"Start", "Begin", "has no \"Start Timestamp(us)\""},
           {":4.5", ":4.5,\"unused\":nul", "is not valid JSON"},
           {":4.5", ":4.5,\"unused\":\"\\x\"", "is not valid JSON"},
           {":4.5", ":4.5,\"unused\":[1.2.3]", "is not valid JSON"},
           {"0.6667}", "0.6667", "is not valid JSON"},
           {"\"RDMA\"", "\"RDMA", "is not valid JSON"},
           {"\"RDMA\":", "\"SIO\":7,\"RDMA\":", "has a value of the wrong kind"}}) {
    const std::string entry = replaced(operator_entry("b@1"), damage.part, damage.by);
    CAPTURE(entry);
    for (const bool analysed : {false, true}) {
      const std::string text = analysed ? two_steps(entry) : three_operators(entry);
      OperatorReading test(text);
      const StageResult result = test.run();
      CHECK(placed(result) == (analysed ? "a:9* c:10 hcom_send:10*" : "a:0 c:0"));
      REQUIRE(result.problems.size() == 1);
      CHECK(result.problems[0].severity == Severity::damage);
      CHECK(result.problems[0].place.byte == text.find("\"b@1\""));
      CHECK(result.problems[0].message ==
            fmt::format("the record \"b@1\" {}; skipped it", damage.cause));
    }
  }
}

TEST_CASE("a communication file cut at any byte keeps exactly the whole records") {
  const std::string text = two_steps();
  const std::string record = operator_record();
  for (std::size_t size = 1; size < text.size(); size += size + 8 < text.size() ? 7 : 1) {
    const std::string cut = text.substr(0, size);
    CAPTURE(cut);
    std::size_t whole = 0;
    for (auto at = cut.find(record); at != std::string::npos; at = cut.find(record, at + 1))
      ++whole;

    OperatorReading test(cut);
    const StageResult result = test.piece_size(size % 2 == 0 ? 300 : 1 << 20).run();
    CHECK(result.records<CommunicationOperator>().size() == whole);
    REQUIRE(result.problems.size() == 1);
    CHECK(result.problems[0].code == "communication_cut_short");
    CHECK_CONTAINS(result.problems[0].message, "; kept " + counted(whole, "operator"));
  }
}

TEST_CASE("a communication file that is cut short, empty or not JSON says so") {
  const auto problems = [](std::string_view text) {
    return OperatorReading(text).run().problem_lines();
  };
  const std::string first = "{" + operator_entry("a@1") + ",";
  CHECK_CONTAINS(problems(first + "\"b@1\":{"),
                 fmt::format("byte {}: ends inside a record; kept 1 operator", first.size()));
  CHECK_CONTAINS(problems(first), "ends before its closing brace; kept 1 operator");
  CHECK_CONTAINS(problems(""), "damage communication_cut_short: c.json");
  CHECK_CONTAINS(problems(" \n"), "is empty");
  CHECK_CONTAINS(problems("<html>"), "the text here is not part of a JSON object; skipped it");
  CHECK_CONTAINS(problems(first + "\"b@1\":null}"), "the record \"b@1\" is not an object");
  CHECK(problems("{}").empty());
}

TEST_CASE("a communication record past a limit is refused") {
  const auto problems = [](const std::string& extra) {
    return OperatorReading(
               three_operators(replaced(operator_entry("b@1"), ":4.5", ":4.5,\"extra\":" + extra)))
        .run()
        .problem_lines();
  };
  CHECK_CONTAINS(problems(std::string(100, '[') + std::string(100, ']')),
                 "the record \"b@1\" is nested more deeply than the limit of 64 levels");
  CHECK_CONTAINS(problems('"' + std::string(std::size_t{1} << 24, 'x') + '"'),
                 "the record \"b@1\" is larger than the limit of 16 MiB");
}

TEST_CASE("a communication record is refused at its limit, even if it is malformed or never ends") {
  const std::string endless =
      R"({"step1":{"p2p":{"b@1":{"x":nul,"y":")" + std::string(1 << 24, 'x');
  CHECK_CONTAINS(LinkReading(endless).piece_size(1 << 25).run().problem_lines(),
                 "byte 17: the record \"b@1\" is larger than the limit of 16 MiB");
}

TEST_CASE("a link takes its operator's step, or with a note the first") {
  LinkReading test(fmt::format(R"({{"hcom_send@1":{{{},{}}},"hcom_send@2":{{{},{}}}}})",
                               link_entry("0-0"), link_entry("0-1"), link_entry("1-1"),
                               link_entry("1-4294967295")));
  test.feed("steps", std::vector{window(9, 100, 200), window(10, 200, 300)});
  test.feed("operators",
            std::vector<CommunicationOperator>{
                {.name = test.intern("hcom_send"), .group = test.intern("1"), .step = 10}});
  const StageResult result = test.run();
  CHECK(placed<LinkTransfer>(result) == "hcom_send:10* hcom_send:10* hcom_send:9* hcom_send:9*");
  CHECK_CONTAINS(result.table(), "\nhcom_send,send,1,10,single,1,1,0,1,HCCS,8.0,2.0,4.0\n");
  CHECK(result.problem_lines() ==
        "note communication_matrix_unknown_operator: m.json: hcom_send@2 is not in "
        "communication.json, so its step is unknown; put it in step 9\n");
}

TEST_CASE("an analysed matrix has picks and totals, with either spelling of the name") {
  LinkReading test(fmt::format(
      R"({{"step3":{{"p2p":{{}},"collective":{{"reduce-top1@7":{{{}}},"reduce-middle@7":{{{}}},)"
      R"("reduce-total@7":{{{}}}}}}}}})",
      link_entry("0-1", 8, 2, R"(,"Op Name":"a")"), link_entry("0-1", 8, 2, R"(,"op_name":"b")"),
      link_entry("0-1", 16, 4)));
  const StageResult result = test.run();
  CHECK_CONTAINS(result.table(),
                 "\na,reduce,7,3,top1,0,1,0,1,HCCS,8.0,2.0,4.0"
                 "\nb,reduce,7,3,middle,0,1,0,1,HCCS,8.0,2.0,4.0"
                 "\n,reduce,7,3,total,0,1,0,1,HCCS,16.0,4.0,4.0\n");
  CHECK(result.problem_lines().empty());
}

TEST_CASE("a link whose transport is null or unknown is kept") {
  const auto by = [](std::string_view ends, std::string_view transport) {
    return replaced(link_entry(ends), "\"HCCS\"", transport);
  };
  LinkReading test(fmt::format(R"({{"a@1":{{{},{},{}}}}})", by("0-1", "null"), by("0-2", "\"UB\""),
                               by("0-3", "7")));
  const StageResult result = test.run();
  CHECK_CONTAINS(result.table(), ",0,1,unnamed,8.0,");
  CHECK_CONTAINS(result.table(), ",0,2,UB,8.0,");
  CHECK_CONTAINS(result.table(), ",0,3,7,8.0,");
  CHECK(result.problem_lines().find("damage") == std::string::npos);
}

TEST_CASE("a damaged matrix keeps its whole records") {
  LinkReading test(fmt::format(R"({{"step1":{{"p2p":{{"a@1":{{{0},{1}}},"b@1":{{{0}}},"c@1":{{{0})",
                               link_entry("0-1"), link_entry("first")));
  const StageResult result = test.run();
  CHECK(placed<LinkTransfer>(result) == "b:1*");
  CHECK_CONTAINS(result.problem_lines(),
                 R"(the record "a@1" has "first" in place of a link such as "0-1"; skipped it)");
  CHECK_CONTAINS(result.problem_lines(), "ends inside a record; kept 1 link record");
}

}  // namespace tracemill::test
