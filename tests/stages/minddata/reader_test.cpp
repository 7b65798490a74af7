#include "stages/minddata/register.hpp"
#include "tests/support/check.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/minddata.hpp"
#include "tracemill/testing.hpp"

namespace tracemill {
namespace {

constexpr const char* two_operators = R"({"sampling_interval": 10, "op_info": [
  {"op_id": 1, "op_type": "MapOp", "num_workers": "4",
   "metrics": {"output_queue": {"length": 16, "size": [3, 0]}}},
  {"op_id": 0, "op_type": "DataQueueOp", "num_workers": 1, "children": [1], "metrics": null}]})";

constexpr const char* cpu_use = R"({"op_info": [{"op_id": -1},
  {"op_id": 0, "metrics": {"user_utilization": [], "sys_utilization": []}},
  {"op_id": 1, "metrics": {"user_utilization": [10, 20, 99], "sys_utilization": [1, 2]}}]})";

struct Files {
  std::string pipeline = two_operators;
  std::optional<std::string> cpu = cpu_use;
  std::optional<std::string> device_queue = "0 0 2 1 5\n";
  std::optional<std::string> iterator;
};

struct Read {
  std::vector<DataOperator> operators;
  std::string problems;
};

Read read(const Files& files) {
  StageTest test(register_minddata_stages, "minddata_reader");
  test.file("p.json", files.pipeline, role::minddata_pipeline);
  if (files.cpu) test.file("c.json", *files.cpu, role::minddata_cpu);
  if (files.device_queue) test.file("q.txt", *files.device_queue, role::minddata_device_queue);
  if (files.iterator) test.file("i.txt", *files.iterator, role::minddata_iterator);
  const StageResult result = test.run();
  return {result.records<DataOperator>(), result.problem_lines()};
}

std::string entry(int id, const std::string& children, const std::string& metrics = "null") {
  return R"({"op_type": "ZipOp", "num_workers": 1, "op_id": )" + std::to_string(id) +
         R"(, "children": [)" + children + R"(], "metrics": )" + metrics + '}';
}

std::string pipeline_of(const std::string& entries) {
  return R"({"sampling_interval": 10, "op_info": [)" + entries + "]}";
}

TEST_CASE("MindData operators come by id, with their parents, queues and CPU use") {
  const auto [operators, problems] = read({});
  CHECK(problems == "");
  REQUIRE(operators.size() == 2);
  CHECK(operators[0].fully_profiled);
  CHECK_FALSE(operators[0].queue_length);
  CHECK(operators[0].cpu_pct == 0);
  CHECK(operators[1].parent == 0);
  CHECK(operators[1].workers == 4);
  CHECK(operators[1].queue_samples == std::vector<std::int64_t>{3, 0});
  CHECK(operators[1].cpu_pct == 16.5);
}

TEST_CASE("a MindData pipeline that cannot be trusted is named") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "is empty"},
      {R"({"op_info": [{"op_id": 0)", "is cut short: it ends inside a JSON value"},
      {R"({"op_info": []})", "has no 'sampling_interval'"},
      {pipeline_of("{}"), "op_info[0] is empty"},
      {pipeline_of(R"({"op_id": 0})"), "op_info[0] has no 'op_type'"},
      {pipeline_of(entry(0, "null")),
       "op_info[0] has a 'children[0]' that is not a whole number of 0 or more"},
      {pipeline_of(entry(1, "")), "has no operator 0"},
      {pipeline_of(entry(0, "") + ',' + entry(0, "")), "lists operator 0 twice"},
      {pipeline_of(entry(0, "7")), "operator 0 has a child 7 that is not listed"},
      {pipeline_of(entry(0, "1") + ',' + entry(1, "2") + ',' + entry(2, "1")),
       "the operators form a cycle: ZipOp(id=1) -> ZipOp(id=2) -> ZipOp(id=1)"},
      {pipeline_of(entry(0, "1, 2") + ',' + entry(1, "2") + ',' + entry(2, "")),
       "operator 2 is a child of both 0 and 1"},
      {pipeline_of(entry(0, "", R"({"output_queue": {"length": 0, "size": []}})")),
       "op_info[0].metrics.output_queue has length 0"}};
  for (const auto& [pipeline, message] : cases) {
    const Read result = read({.pipeline = pipeline});
    CHECK(result.operators.empty());
    CHECK(result.problems.starts_with("damage minddata_damaged: p.json"));
    CHECK_CONTAINS(result.problems, ": " + message + "; there are no MindData results");
  }
}

TEST_CASE("a device queue file gives mean times from the second batch on") {
  const auto [operators, problems] = read(
      {.device_queue = "\xEF\xBB\xBF"
                       "0 0 1 90 1\r\n0 0 2 1 2\r0 1 2 5 2 \n\n0\t2 2 7 2\n1 16 2 3 2\n0 0 3 2 3\n",
       .iterator = "not read"});
  CHECK(problems == "");
  CHECK(operators.at(0).pipeline_time_ms == 1.5);
  CHECK(operators.at(0).push_time_ms == 5);
  CHECK(operators.at(0).batch_time_ms == 7);
}

TEST_CASE("an iterator file gives the mean gap between batches") {
  const auto read_iterator = [](const std::string& last_line) {
    return read({.device_queue = {}, .iterator = "1 64 1 0 1000\n1 64 2 0 1010\n" + last_line});
  };
  const Read whole = read_iterator("1 64 3 0 1040\n");
  CHECK(whole.operators.at(0).batch_time_ms == 20);
  CHECK_FALSE(whole.operators.at(0).pipeline_time_ms);

  const Read unended = read_iterator("1 64 3 0 1040");
  CHECK(unended.operators.at(0).batch_time_ms == 20);
  CHECK_CONTAINS(unended.problems, "note minddata_no_line_end: i.txt, line 3");

  for (const char* cut : {"1 64 3 0 104", "1 64 3"}) {
    const Read result = read_iterator(cut);
    CHECK(result.operators.at(0).batch_time_ms == 10);
    CHECK_CONTAINS(result.problems,
                   "damage minddata_cut_short: i.txt, line 3: ends inside a line; kept 2 lines");
  }
}

TEST_CASE("a bad MindData line is skipped") {
  const Read result = read({.device_queue = "0 0 2 1 5\r\n0 0 3 x 6\r\n0 0 4 3 7\r\n"});
  CHECK(result.operators.at(0).pipeline_time_ms == 2);
  CHECK_CONTAINS(result.problems,
                 "damage minddata_bad_line: q.txt, line 2: skipped a line that is "
                 "not five whole numbers");
}

TEST_CASE("the MindData operators outlive the other two files") {
  const Read absent = read({.cpu = {}, .device_queue = {}});
  CHECK_FALSE(absent.operators.at(0).fully_profiled);
  CHECK(absent.problems.starts_with("note minddata_incomplete"));
  CHECK_CONTAINS(absent.problems, "also needs minddata_cpu_utilization_<rank>.json and a device_");

  const Read damaged = read({.cpu = "{", .device_queue = ""});
  CHECK_FALSE(damaged.operators.at(0).fully_profiled);
  CHECK_CONTAINS(damaged.problems, "ends inside a JSON value; there is no MindData summary");
  CHECK_CONTAINS(damaged.problems, "damage minddata_empty: q.txt: is empty");

  const Read uncovered = read({.cpu = R"({"op_info": []})"});
  CHECK(uncovered.operators.at(0).fully_profiled);
  CHECK_CONTAINS(uncovered.problems, "c.json: does not list operator 0");
}

std::string repeated(std::string_view text, int count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

std::string long_queue(const std::string& last) {
  return pipeline_of(entry(0, "",
                           R"({"note": "\"[1,2,", "output_queue": {"length": 16, "size": [)" +
                               repeated("3,       12,\n     ", 20'000) + last + "]}}"));
}

TEST_CASE("MindData's long lists of samples are streamed") {
  const std::string cpu = R"({"op_info": [{"op_id": 0, "metrics": {"user_utilization": [)" +
                          repeated("10.5,          ", 20'000) + R"(99, 99], "sys_utilization": [)" +
                          repeated("1,", 19'999) + "1]}}]}";
  const auto [operators, problems] = read({.pipeline = long_queue("7"), .cpu = cpu});
  CHECK(problems == "");
  const std::vector<std::int64_t>& samples = operators.at(0).queue_samples;
  REQUIRE(samples.size() == 40'001);
  CHECK(std::vector(samples.end() - 3, samples.end()) == std::vector<std::int64_t>{3, 12, 7});
  CHECK(operators[0].cpu_pct == 11.5);
}

TEST_CASE("damage in a streamed list keeps its place") {
  CHECK_CONTAINS(read({.pipeline = long_queue("-1, 2")}).problems,
                 "has a 'size[40000]' that is not");
  const std::string broken = long_queue("?");
  CHECK_CONTAINS(read({.pipeline = broken}).problems, "byte " + std::to_string(broken.find('?')));
}

TEST_CASE("MindData's files have limits") {
  std::string too_large;
  too_large.resize(64'000'001, ' ');
  CHECK_CONTAINS(read({.pipeline = too_large}).problems,
                 "p.json: is larger than the limit of 64.0 MB");
  CHECK_CONTAINS(read({.cpu = std::string(8'300'000, ' ')}).problems,
                 "c.json: has more than the limit of 8.0 MB besides its samples");
}

}  // namespace
}  // namespace tracemill
