// Matching events against learned shapes is only a quicker way to what the general parser gives.
#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include <fmt/core.h>
#include <rapidcheck.h>

#include "stages/formats/trace_skeletons.hpp"
#include "stages/formats/trace_text.hpp"
#include "tests/stages/timeline/memory_source.hpp"
#include "tests/support/check.hpp"

namespace tracemill::test::timeline {
namespace {

using Method = trace::EventParser::Method;

/// All that the parser makes of the text, spelled out; empty if it refuses it.
std::optional<std::string> parsed_by(Method method, const std::string& run) {
  const MemorySource source(run);
  SymbolPool symbols;
  trace::Parsed parsed;
  if (!trace::EventParser(symbols, method).parse(run, source, 0, parsed)) return std::nullopt;
  std::string text;
  for (const Event& event : parsed.events) {
    text += fmt::format("{} {} {} {} {} {} {} {} {} {}+{}-{}\n", event.phase, event.name.view(),
                        event.category.view(), event.start, event.duration, event.pid, event.tid,
                        event.flow_id, event.extra_args.view(), event.source.offset(),
                        event.source.size(), event.args_tail);
  }
  for (const trace::Flaw& flaw : parsed.flaws) {
    text += fmt::format("flaw at {}: {}\n", flaw.offset, flaw.reason);
  }
  return text;
}

std::string one_of(const std::vector<std::string>& choices) {
  return *rc::gen::elementOf(choices);
}

/// Events of a few shapes, in which each @ is any value.
std::string some_events() {
  const std::vector<std::string> shapes{
      R"({"name": @, "pid": @, "tid": 2, "ts": "15.5", "dur": @, "args": {"a": @}, "ph": "X"})",
      R"({"name": @, "pid": @, "tid": 2, "ts": @, "args": {"a": [@, {"ts": @}]}, "ph": "C"})",
      R"({"name":@,"ph":"s","id":@,"ts":7,"cat":@,"name":@,"args":{}})",
      R"({"ph": "M", "args": {"name": @} , "args": @, "tid" : @ })",
      R"({"name": @, "pid": [@], "ph": "i", "ts": 1e3})"};
  const std::vector<std::string> values{
      "0",   "-12.5e+3", "1736408883946920.358", "null",          "true",
      "{}",  R"("")",    R"("a long name, {}")", R"("\"\u00e9")", "\"\xE5\x90\x8D\xE5\xAD\x97\"",
      "[1]", R"("7")"};
  std::string run;
  for (int count = *rc::gen::resize(100, rc::gen::inRange(2, 24)); count > 0; --count) {
    for (const char c : one_of(shapes)) c == '@' ? run += one_of(values) : run += c;
    if (count > 1) run += one_of({",", ", ", " ,\r\n"});
  }
  return run;
}

TEST_CASE("skeletons: whole or damaged, text gives what the general parser gives") {
  CHECK(rc::check([] {
    const std::string whole = some_events();
    RC_ASSERT(parsed_by(Method::general, whole).has_value());
    RC_ASSERT(parsed_by(Method::skeletons, whole) == parsed_by(Method::general, whole));
    for (int trial = 0; trial < 30; ++trial) {
      std::string run = whole;
      const auto at = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(1, run.size() - 1));
      run.replace(at, trial % 2,
                  one_of({"", "\"", "\\", "0", ".", "-", "e", ",", "}", "{", " ", "\n", "\xFF",
                          "\\ud800", "x"}));
      RC_ASSERT(parsed_by(Method::skeletons, run) == parsed_by(Method::general, run));
    }
  }));
}

TEST_CASE("skeletons: a learned shape matches other values, and no other keys") {
  const std::string_view first = R"({"name": "a", "args": {"n": 1}})";
  trace::Skeletons skeletons;
  skeletons.learn({.fields = {.name = first.substr(9, 3)},
                   .whole = first,
                   .last_arg_end = first.data() + first.size() - 2});
  trace::EventText event;
  REQUIRE(skeletons.match(R"({"name": "longer", "args": {"n": "x"}}, {})", event));
  CHECK(event.fields.name == R"("longer")");
  CHECK(event.whole == R"({"name": "longer", "args": {"n": "x"}})");
  CHECK(event.whole.data() + event.whole.size() - event.last_arg_end == 2);
  CHECK_FALSE(skeletons.match(R"({"name": "a", "args": {"m": 1}})", event));
}

TEST_CASE("skeletons: a file of ever new shapes is read whole") {
  std::string run;
  for (int key = 0; key < 600; ++key) {
    run += fmt::format(R"({}{{"ph": "i", "ts": {}, "key{}": 0}})", key > 0 ? "," : "", key, key);
  }
  const auto parsed = parsed_by(Method::skeletons, run);
  REQUIRE(parsed);
  CHECK(std::ranges::count(*parsed, '\n') == 600);
  CHECK(parsed == parsed_by(Method::general, run));
}

}  // namespace
}  // namespace tracemill::test::timeline
