#include <rapidcheck.h>

#include "stages/formats/trace_file.hpp"
#include "tests/stages/timeline/memory_source.hpp"
#include "tests/stages/timeline/support.hpp"

namespace tracemill::test::timeline {
namespace {

const std::string first = R"({"name": "a", "ph": "X", "pid": 1, "tid": 2, "ts": 3, "dur": 4})";
const std::string last = R"({"name": "z", "ph": "i", "pid": 1, "tid": 2, "ts": "9"})";
const std::string both = "X a 1/2 3+4\ni z 1/2 9+0\n";

std::string between(const std::string& event) {
  return "[" + first + ", " + event + ", " + last + "]";
}

std::string with_args(const std::string& args) {
  return R"({"name": "b", "ph": "C", "ts": 5, "args": )" + args + "}";
}

TEST_CASE("times are read to the nanosecond, from numbers and from strings") {
  Chain chain;
  const auto events = chain
                          .read(R"({"ph":"X","ts":1760000000002166.457,"dur":"0.60003125"},
                                   {"ph":"X","ts":"1760000000002166.4585","dur":1.5e-2})")
                          .records<Event>();
  REQUIRE(events.size() == 2);
  CHECK(events[0].start == 1760000000002166457);
  CHECK(events[0].duration == 600);
  CHECK(events[1].start == 1760000000002166459);
  CHECK(events[1].duration == 15);
}

TEST_CASE("ids may be numbers, strings, free text or past 64 bits") {
  Chain chain;
  const auto events = chain
                          .read(R"({"ph":"s","ts":1,"pid":"7","tid":"Main","id":936},
                                   {"ph":"f","ts":1,"pid":7.0,"tid":"Main","id":"936"},
                                   {"ph":"s","ts":1,"tid":"Other","id":36893488147419103232},
                                   {"ph":"f","ts":1,"id":"36893488147419103232"},
                                   {"ph":"f","ts":1,"id":"36893488147419103233"})")
                          .records<Event>();
  REQUIRE(events.size() == 5);
  CHECK(events[0].pid == 7);
  CHECK(events[1].pid == 7);
  CHECK(events[0].tid < 0);
  CHECK(events[0].tid == events[1].tid);
  CHECK(events[0].tid != events[2].tid);
  CHECK(events[0].flow_id == 936);
  CHECK(events[1].flow_id == 936);
  CHECK(events[2].flow_id == events[3].flow_id);
  CHECK(events[3].flow_id != events[4].flow_id);
}

TEST_CASE("args, metadata and layer names load on demand") {
  Chain chain;
  const StageResult result = chain.read(
      R"({"name":"say \"\u6b65\" }, {","ph":"C","pid":11,"ts":1,"args":{"a": [1, {"b": "}"}]}},)" +
      layer(hardware, "Ascend Hardware") + metadata("thread_name", hardware, 2, "Stream\\u00202"));
  const auto events = result.records<Event>();
  CHECK(events.at(0).name.view() == "say \"步\" }, {");
  CHECK(events.at(0).args() == R"({"a": [1, {"b": "}"}]})");
  CHECK_CONTAINS(result.table(), R"(process_name,,M,11,0,0.000,0.000,,{"name":"Ascend Hardware"})");

  Layers layers;
  for (const Event& event : events) layers.learn(event);
  CHECK(layers.kind(hardware) == Layer::hardware);
  CHECK(layers.kind(cann) == Layer::other);
  CHECK(layers.thread_name(hardware, 2) == "Stream 2");
}

TEST_CASE("a re-saved timeline reads as the original does") {
  const std::string events = first + ", " + last;
  std::string utf16 = "\xFF\xFE";
  for (const char c : "[" + events + "]") utf16 += {c, '\0'};
  const std::string pretty = "\r\n[\r\n  " + first + "\r\n  ,\r\n  " + last + "\r\n]\r\n";
  for (const std::string& text :
       {"\xEF\xBB\xBF[" + events + "]", "[" + events + ",\n]\n", utf16, pretty,
        R"({"meta": [{"a": 1}, {"b": 2}], "traceEvents" : [)" + events +
            R"(], "more": [{"ph": "i", "ts": 1}, {"ph": "i", "ts": 2}, {"c": 3}]})"}) {
    for (const std::size_t piece_size : {7, 4096}) {
      CAPTURE(text);
      Chain chain;
      const StageResult result = chain.read_file(text, piece_size);
      CHECK(brief(result) == both);
      CHECK(result.exit_status == 0);
    }
  }
}

TEST_CASE("one malformed event is skipped, and its neighbours are kept") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {with_args(R"({"x": 1.2.3})"), "it is not valid JSON"},
      {with_args(R"({"x": [01]})"), "it is not valid JSON"},
      {with_args(R"({"x": tru})"), "it is not valid JSON"},
      {with_args(R"({"x": "\q"})"), "it is not valid JSON"},
      {with_args(R"({"x": "a": 1})"), "it is not valid JSON"},
      {with_args(R"({"x": 1,})"), "it is not valid JSON"},
      {with_args("{\"x\": \"\t\"}"), "it is not valid JSON"},
      {R"({"name": "b, "ph": "i", "ts": 5})", "it is not valid JSON"},
      {R"({"name": "b", "ph": "i", "ts": 5)", "it is not valid JSON"},
      {"17", "it is not a JSON object"},
      {R"({"name": "b", "ts": 5})", "its ph is missing or not one letter"},
      {R"({"ph": "X", "ts": "soon", "dur": 1})", "its ts is missing or not a time"},
      {R"({"ph": "X", "ts": 5, "dur": NaN})", "its dur is missing or not a time"},
      {R"({"ph": "X", "ts": 5, "dur": 9e15})", "its ts or dur is out of range"},
  };
  for (const auto& entry : cases) {
    CAPTURE(entry.first);
    Chain chain;
    const StageResult result = chain.read_file(between(entry.first));
    CHECK(brief(result, "XiC") == both);
    REQUIRE(result.problems.size() == 1);
    CHECK(result.problems[0].severity == Severity::damage);
    CHECK(result.problems[0].place.byte == first.size() + 3);
    CHECK(result.problems[0].message == "skipped an event: " + entry.second);
  }
}

TEST_CASE("what JSON cannot hold is repaired, with a note") {
  Chain chain;
  const StageResult result =
      chain.read_file(between("{\"name\": \"NaN\xFF\\udc80\", \"ph\": \"C\", \"ts\": 5, \"args\": "
                              "{\"a\": NaN, \"b\": [-Infinity]}}"));
  const Event repaired = result.records<Event>().at(1);
  CHECK(repaired.name.view() == "NaN\uFFFD\uFFFD");
  CHECK(repaired.args() == R"({"a": null, "b": [null]})");
  CHECK(result.exit_status == 0);
  CHECK_CONTAINS(result.problem_lines(), "replaced bytes that are not UTF-8 (and 1 more)");
  CHECK_CONTAINS(result.problem_lines(), "wrote null for NaN or Infinity, which JSON lacks (and 1");
}

TEST_CASE("a file that is cut short, empty or something else is named") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"[" + first + ", " + last.substr(0, 20), "is cut short after byte 64; kept 1 event"},
      {"[" + first, "is cut short after byte 64; kept 1 event"},
      {R"({"traceEvents":[)" + first + "]", "is cut short after byte 79; kept 1 event"},
      {"[" + first + "][" + last + "]", "ignored what follows the end of the array; kept 1 event"},
      {"", "is empty"},
      {R"({"events": []})", "holds no array of trace events"},
  };
  for (const auto& entry : cases) {
    Chain chain;
    const StageResult result = chain.read_file(entry.first);
    REQUIRE(result.problems.size() == 1);
    CHECK(result.problems[0].severity == Severity::damage);
    CHECK(result.problems[0].place.file == "msprof.json");
    CHECK(result.problems[0].message == entry.second);
  }
}

TEST_CASE("a slice that is cut short does not cost the next one") {
  Chain chain;
  const StageResult result = chain.stage("msprof_timeline_reader")
                                 .file("slice_0.json", "[" + first + ", {\"na", role::timeline)
                                 .file("slice_1.json", "[" + last + "]", role::timeline)
                                 .run();
  CHECK(brief(result) == both);
  CHECK_CONTAINS(result.problem_lines(), "damage timeline_cut_short: slice_0.json");
}

TEST_CASE("ts 0 is damage among epoch times, and a time like any other elsewhere") {
  const std::string zero = slice("zero", 1, 1, 0, 5);
  Chain chain;
  const StageResult dated = chain.read(zero + zero + R"({"ph":"i","ts":1760000000000000.5})");
  CHECK(dated.records<Event>().size() == 1);
  CHECK_CONTAINS(dated.problem_lines(), "damage timeline_zero_time: msprof.json");
  CHECK_CONTAINS(dated.problem_lines(),
                 "left out an event with ts 0 among epoch times (and 1 more");

  const StageResult undated = chain.read(zero + last);
  CHECK(brief(undated) == "i z 1/2 9+0\nX zero 1/1 0+5\n");
  CHECK(undated.problems.empty());
}

TEST_CASE("a time that a spreadsheet rounded is refused, and an exact one with an exponent kept") {
  Chain chain;
  const StageResult result =
      chain.read(R"({"ph":"i","ts":"1.76E+15"}, {"ph":"i","ts":1.7600000000021665e+15})");
  REQUIRE(result.records<Event>().size() == 1);
  CHECK(result.records<Event>()[0].start == 1760000000002166500);
  CHECK_CONTAINS(result.problem_lines(), "damage timeline_rounded_time");
  CHECK_CONTAINS(result.problem_lines(), "whose ts was rounded, as by a spreadsheet");
}

TEST_CASE("events past the limits of size and nesting are refused") {
  Chain chain;
  const auto nested = [](int depth) {
    return between(with_args(std::string(depth, '[') + std::string(depth, ']')));
  };
  CHECK(chain.read_file(nested(127)).records<Event>().size() == 3);
  CHECK_CONTAINS(chain.read_file(nested(128)).problem_lines(),
                 "an event is nested past the limit of 128 levels");
  CHECK_CONTAINS(
      chain.read_file(between(with_args('"' + std::string(1 << 24, 'x') + '"'))).problem_lines(),
      "an event is longer than the limit of 16,777,215 bytes");
}

TEST_CASE("events past 4 GiB are found where they lie") {
  constexpr std::uint64_t gap = std::uint64_t{5} << 30;
  const MemorySource source("[", gap, first + ", " + last + "]");
  SymbolPool symbols;
  const trace::File file(source, symbols, nullptr);
  const auto piece = file.guess_and_read(gap - 10, source.size());
  REQUIRE(piece);
  CHECK(piece->ending == trace::Piece::Ending::complete);
  CHECK(piece->events.at(0).source.offset() == gap + first.size() + 3);
  CHECK(piece->events.at(0).source.load() == last);
}

/// Events chosen to mislead a search for boundaries.
std::vector<std::string> random_events() {
  return *rc::gen::container<std::vector<std::string>>(
      *rc::gen::inRange<std::size_t>(1, 12),
      rc::gen::elementOf(std::vector<std::string>{
          first, last, R"({"name": "}, {", "ph": "i", "ts": 1})",
          R"({"name": "\\\"}, {\"name\\", "ph": "i", "ts": 1})",
          with_args(R"({"list": [{"name": 1}, {"name": 2}, {"name": 3}]})"),
          "{\n \"ph\" : \"M\" ,\n \"args\" : { }\n}"}));
}

std::string array_of(const std::vector<std::string>& events) {
  std::string text = "[";
  for (const std::string& event : events) text += (text.size() > 1 ? ", " : "") + event;
  return text + "]";
}

TEST_CASE("the piece size never changes what is read, whatever the damage") {
  CHECK(rc::check([] {
    std::string text = array_of(random_events());
    for (int damage = *rc::gen::inRange(0, 3); damage > 0; --damage) {
      text[*rc::gen::inRange<std::size_t>(0, text.size())] =
          *rc::gen::element('"', '{', '}', ']', ',', '\\', '\xFF', '\0');
    }
    Chain chain;
    const StageResult whole = chain.read_file(text);
    const StageResult pieces = chain.read_file(text, *rc::gen::inRange<std::size_t>(1, 200));
    RC_ASSERT(pieces.table() == whole.table());
    RC_ASSERT(pieces.problem_lines() == whole.problem_lines());
  }));
}

TEST_CASE("a cut at any byte keeps exactly the whole events before it") {
  CHECK(rc::check([] {
    const std::vector<std::string> events = random_events();
    const std::string text = array_of(events);
    const std::size_t cut = *rc::gen::inRange<std::size_t>(0, text.size());
    std::vector<std::string> expected;
    for (const std::string& event : events) {
      expected.push_back(event);
      if (array_of(expected).size() - 1 <= cut) continue;
      expected.pop_back();
      break;
    }
    Chain chain;
    const StageResult result =
        chain.read_file(text.substr(0, cut), *rc::gen::inRange<std::size_t>(1, 200));
    std::vector<std::string> kept;
    for (const Event& event : result.records<Event>()) kept.push_back(event.source.load());
    RC_ASSERT(kept == expected);
    RC_ASSERT(result.exit_status != 0);
  }));
}

}  // namespace
}  // namespace tracemill::test::timeline
