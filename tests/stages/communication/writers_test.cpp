#include "stages/communication/record_json.hpp"
#include "stages/communication/register.hpp"
#include "tests/stages/communication/samples.hpp"
#include "tests/support/check.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/communication.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/testing.hpp"

namespace tracemill::test {
namespace {

/// communication.json, from msprof's file and the steps.
std::map<std::string, std::string> view_operators(const std::string& content,
                                                  const std::vector<StepWindow>& steps,
                                                  std::size_t piece_size = 1 << 20) {
  StageTest reader(register_communication_stages, "communication_reader");
  reader.file("c.json", content, role::communication).feed("steps", steps);
  StageTest writer(register_communication_stages, "communication_writer");
  writer.piece_size(piece_size).feed("steps", steps);
  return writer.feed("operators", reader.run().records<CommunicationOperator>()).run().files;
}

constexpr const char* operator_file = "rank_0/ASCEND_PROFILER_OUTPUT/communication.json";

LinkTransfer transfer(StageTest& test, std::string_view name, double size_mb) {
  return {.name = test.intern(name),
          .type = test.intern("allreduce"),
          .group = test.intern("7"),
          .step = 9,
          .target = 1,
          .transport = test.intern(std::string("by_").append(name)),
          .size_mb = size_mb,
          .transit_ms = 3,
          .bandwidth_gb_s = size_mb / 3};
}

std::string picked(const StageResult& result) {
  std::string text;
  for (const LinkTransfer& link : result.records<LinkTransfer>()) {
    text += fmt::format("{}={} ", to_string(link.pick), link.name.view());
  }
  return text;
}

}  // namespace

TEST_CASE("communication.json lists every step, and totals each class that has operators") {
  const std::string a = operator_entry("hcom_allReduce__1_0_1@1", "110");
  const std::string send = operator_entry("hcom_send__2_0_1@2", "120");
  const std::string b = operator_entry("hcom_allGather__3_0_1@3", "130");
  const std::string expected = fmt::format(
      R"({{"step9":{{"p2p":{{{},"Total Op Info":{}}},"collective":{{{},{},"Total Op Info":{}}}}},)"
      R"("step10":{{"p2p":{{}},"collective":{{}}}}}})"
      "\n",
      send, total_record(1), a, b, total_record(2));
  const std::string input = fmt::format(R"({{{},{},{},"Total Op Info@1":{{}}}})", a, send, b);
  const std::vector steps = {window(9, 100, 200), window(10, 200, 300)};
  CHECK(view_operators(input, steps).at(operator_file) == expected);
  CHECK(view_operators(input, steps, 1).at(operator_file) == expected);
}

TEST_CASE("communication.json has only the selected steps, or step0 if it is not split") {
  const std::string a = operator_entry("a@1", "110");
  const std::string b = operator_entry("b@1", "210");
  std::vector steps = {window(9, 100, 200), window(10, 200, 300)};
  steps[0].selected = false;
  const auto only_b_under = [&](std::string_view step) {
    return fmt::format(R"({{"{}":{{"p2p":{{}},"collective":{{{},"Total Op Info":{}}}}}}}{})", step,
                       b, total_record(1), '\n');
  };
  const std::string input = "{" + a + "," + b + "}";
  CHECK(view_operators(input, steps).at(operator_file) == only_b_under("step10"));
  for (StepWindow& step : steps) step.splits_tables = false;
  CHECK(view_operators(input, steps).at(operator_file) == only_b_under("step0"));
}

TEST_CASE("communication.json is compact UTF-8 whatever the input was, and absent if empty") {
  const std::vector steps = {window(1, 0, 9)};
  const std::string input =
      "{\"a\xFF@1\" : {\n \"Communication Time Info\": {\"Start Timestamp(us)\": 1.50,\"Elapse "
      "Time(ms)\":1},\n"
      " \"note\": \"x \xFE\"\n}}";
  const std::string written = view_operators(input, steps).at(operator_file);
  CHECK_CONTAINS(
      written, "\"a\xEF\xBF\xBD@1\":{\"Communication Time Info\":{\"Start Timestamp(us)\":1.500,");
  CHECK_CONTAINS(written, ",\"note\":\"x \xEF\xBF\xBD\"},");
  CHECK_CONTAINS(written, R"("Wait Time Ratio":0.0,"Synchronization Time Ratio":0.0)");
  CHECK_FALSE(view_operators("{}", steps).contains(operator_file));
}

TEST_CASE("communication.json is written from the fields, whatever has become of the text") {
  // With members that no field has, and a ratio that the sizes do not give.
  std::string record = operator_record("100");
  record.insert(record.size() - 1, R"(,"Algorithm":{"ring":[1.50,null,true]})");
  record.insert(record.find("},"), R"(,"Relay":"no")");
  const std::string ratio = R"("Large Packet Ratio":0.0,)";
  record.erase(record.find(ratio), ratio.size());
  record.insert(record.find("]}") + 2, R"(,"Large Packet Ratio":0.25)");

  StageTest reader(register_communication_stages, "communication_reader");
  reader.file("c.json", R"({"a@1":)" + record + "}", role::communication);
  std::vector operators = reader.run().records<CommunicationOperator>();
  std::string total = total_record(1);
  SUBCASE("with its span") {}
  SUBCASE("without") {
    operators.at(0).text = {};
  }
  SUBCASE("edited") {
    operators.at(0).elapse_ms = 7.5;
    for (std::string* text : {&record, &total}) text->replace(text->find("4.5"), 3, "7.5");
  }
  StageTest writer(register_communication_stages, "communication_writer");
  CHECK(writer.feed("operators", operators).run().files.at(operator_file) ==
        R"({"step0":{"p2p":{},"collective":{"a@1":)" + record + R"(,"Total Op Info":)" + total +
            "}}}\n");
}

TEST_CASE("large packets are those above 32 MB, or above 0.5 MB by RDMA") {
  SymbolPool symbols;
  const auto ratio = [&](std::string_view name) {
    const Symbol transport = symbols.intern(name);
    return communication::large_packet_ratio(
        std::vector<Traffic>{{transport, {}, 99},
                             {transport, symbols.intern("0.5"), 1},
                             {transport, symbols.intern("32.0"), 1},
                             {transport, symbols.intern("33"), 2}});
  };
  CHECK(ratio("HCCS") == 0.5);
  CHECK(ratio("RDMA") == 0.75);
  CHECK(ratio("SDMA") == 0);
}

TEST_CASE("a quotient is rounded on its exact value, also near halfway") {
  for (int dividend = 0; dividend < 3000; ++dividend) {
    for (const double divisor : {7.0, 20'000.0, 3e-9}) {
      REQUIRE(communication::quotient(dividend, divisor) == round_to(dividend / divisor, 4));
    }
  }
}

TEST_CASE("picks go by falling bandwidth, the first winning a tie") {
  StageTest test(register_communication_stages, "link_picks");
  test.feed("links", std::vector{transfer(test, "a", 2), transfer(test, "b", 9)});
  test.feed("links", std::vector{transfer(test, "c", 9), transfer(test, "d", 1),
                                 transfer(test, "e", 4), transfer(test, "f", 3)});
  const StageResult result = test.run();
  CHECK(picked(result) == "top1=b middle=f bottom1=d bottom2=a bottom3=f total= ");
  CHECK_CONTAINS(result.table(), "\n,allreduce,7,9,total,0,1,0,1,by_b,28.0,18.0,1.5556\n");
}

TEST_CASE("picks are made apart for each step, type, group and link") {
  StageTest test(register_communication_stages, "link_picks");
  std::vector links(7, transfer(test, "other", 5));
  links[0] = transfer(test, "slow", 1);
  links[1] = transfer(test, "fast", 2);
  links[2].step = 10;
  links[3].type = test.intern("reduce");
  links[4].group = test.intern("8");
  links[5].source = 2;
  links[6].selected = false;
  const StageResult result = test.feed("links", links).run();
  CHECK(picked(result).starts_with(
      "top1=fast middle=slow bottom1=slow bottom2=fast bottom3=fast total= top1=other"));
  CHECK(result.records<LinkTransfer>().size() == 5 * 6);
}

TEST_CASE("an analysed capture's picks pass through") {
  StageTest test(register_communication_stages, "link_picks");
  LinkTransfer pick = transfer(test, "a", 1);
  pick.pick = Pick::middle;
  CHECK(picked(test.feed("links", std::vector{pick}).run()) == "middle=a ");
}

TEST_CASE("communication_matrix.json nests picks by step, class and group") {
  StageTest test(register_communication_stages, "communication_matrix_writer");
  std::vector links(3, transfer(test, "a", 6));
  links[0].pick = links[2].pick = Pick::top1;
  links[2].target = 2;
  links[1].pick = Pick::total;
  links[1].step = 10;
  links[1].point_to_point = true;
  const std::string fields = R"~("Transport Type":"by_a","Transit Size(MB)":6.0,)~"
                             R"~("Transit Time(ms)":3.0,"Bandwidth(GB/s)":2.0)~";
  CHECK(test.feed("picks", links)
            .run()
            .files.at("rank_0/ASCEND_PROFILER_OUTPUT/communication_matrix.json") ==
        fmt::format(R"({{"step9":{{"p2p":{{}},"collective":{{"allreduce-top1@7":{{)"
                    R"("0-1":{{{0},"Op Name":"a"}},"0-2":{{{0},"Op Name":"a"}}}}}}}},)"
                    R"("step10":{{"p2p":{{"allreduce-total@7":{{"0-1":{{{0}}}}}}},)"
                    R"("collective":{{}}}}}}{1})",
                    fields, '\n'));
}

}  // namespace tracemill::test
