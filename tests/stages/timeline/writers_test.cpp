#include "tests/stages/timeline/support.hpp"

namespace tracemill::test::timeline {
namespace {

std::string trace_of(Chain& chain, const StageResult& events) {
  return result_file(chain.run("trace_writer", {{"events", events}}), "trace_view.json");
}

/// The text of one event after `change`.
template <class Change>
std::string changed(const std::string& text, Change change) {
  Chain chain;
  Event event = chain.read(text).records<Event>().at(0);
  StageTest& writer = chain.stage("trace_writer");
  change(event, writer);
  const std::string trace =
      result_file(writer.feed("events", std::vector{event}).run(), "trace_view.json");
  return trace.substr(2, trace.size() - 5);
}

const std::string odd =
    R"({"ph": "X", "ts": 1.23456, "name": "\u0061", "dur": 1e0, "pid": "p", "own": [1, 2]})";

TEST_CASE("an unchanged event is copied byte for byte") {
  Chain chain;
  CHECK(trace_of(chain, chain.read(odd + ", " + odd)) == "[\n" + odd + ",\n" + odd + "\n]\n");
}

TEST_CASE("added events write their times as strings") {
  Chain chain;
  const StageResult host = chain.host({{"a\"", 7, 1, 3, 5}, {"b", 7, 4, 4}, {"flow", 7, 1, 1, 5}});
  const std::string trace = trace_of(chain, chain.run("timeline_assembler", {{"layers", host}}));
  CHECK_CONTAINS(
      trace, R"({"name":"process_name","ph":"M","pid":1,"tid":0,"args":{"name":"MindSpore"}},)");
  CHECK_CONTAINS(
      trace,
      R"({"name":"a\"","cat":"","ph":"X","pid":1,"tid":7,"ts":"1.000","dur":"2.000","args":{}},)");
  CHECK_CONTAINS(trace, R"({"name":"b","ph":"i","pid":1,"tid":7,"ts":"4.000","args":{}},)");
  CHECK_CONTAINS(trace,
                 R"({"name":"mindspore_to_self","cat":"async_mindspore","ph":"s","pid":1,"tid":7,)"
                 R"("ts":"1.000","id":"9000000000000000","bp":"e"},)");
}

TEST_CASE("a changed field takes effect, and the rest keeps its spelling") {
  CHECK(changed(odd, [](Event& event, StageTest&) { event.start += 1; }) ==
        R"({"ph":"X","ts":"1.236","name":"\u0061","dur":1e0,"pid":"p","own":[1, 2]})");
  CHECK(
      changed(odd,
              [](Event& event, StageTest& test) {
                event.pid = 4;
                event.tid = 5;
                event.duration = 7;
                event.category = test.intern("new");
              }) ==
      R"({"ph":"X","ts":1.23456,"name":"\u0061","dur":"0.007","pid":4,"own":[1, 2],"tid":5,"cat":"new"})");
}

TEST_CASE("extra args join the source's, or replace them") {
  const auto with = [](const std::string& args, const char* extra) {
    return changed(R"({"ph":"M")" + args + "}", [extra](Event& event, StageTest& test) {
      event.extra_args = test.intern(extra);
    });
  };
  const char* const extra = R"({"op":"x"})";
  CHECK(with(R"(, "args": {"a": {} } , "b": 1)", extra) ==
        R"({"ph":"M", "args": {"a": {},"op":"x" } , "b": 1})");
  CHECK(with(R"(,"args":{ })", extra) == R"({"ph":"M","args":{"op":"x" }})");
  CHECK(with("", extra) == R"({"ph":"M","args":{"op":"x"}})");
  CHECK(with(R"(,"args":null)", extra) == R"({"ph":"M","args":{"op":"x"}})");
  CHECK(with(R"(,"args":{"op":1,"a":2})", extra) == R"({"ph":"M","args":{"a":2,"op":"x"}})");
  CHECK(with(R"(,"args":{"b":1})", R"({"a":2,"b":3})") == R"({"ph":"M","args":{"a":2,"b":3}})");
}

/// A user's stage, which knows nothing of spans and seals.
class Editor {
 public:
  explicit Editor(Context& context) : new_name_(context.symbols().intern("renamed")) {}

  Batch<Event> drop(const Batch<Event>& events) const {
    std::vector<Event> kept(events.begin(), events.end());
    std::erase_if(kept, [this](const Event& event) { return event.name == old_name_; });
    return kept;
  }

  Batch<Event> rename(const Batch<Event>& events) const {
    std::vector<Event> renamed(events.begin(), events.end());
    for (Event& event : renamed) {
      if (event.name == old_name_) event.name = new_name_;
    }
    return renamed;
  }

 private:
  std::string_view old_name_ = "old";
  Symbol new_name_;
};

void register_editors(Registry& registry) {
  registry.add<Editor>("drop", Scope::batch, "Drops.")
      .map("events", &Editor::drop, "events")
      .output<Event>("the rest");
  registry.add<Editor>("rename", Scope::batch, "Renames.")
      .map("events", &Editor::rename, "events")
      .output<Event>("all");
}

TEST_CASE("a stage that drops events, and one that renames them, change trace_view.json") {
  Chain chain;
  const StageResult events = chain.read(R"({"name":"old","ph":"i","ts":1,"s":"g"},)" + odd);
  CHECK(trace_of(chain, chain.stage("drop", {{"events", events}}, register_editors).run()) ==
        "[\n" + odd + "\n]\n");
  CHECK(trace_of(chain, chain.stage("rename", {{"events", events}}, register_editors).run()) ==
        "[\n"
        R"({"name":"renamed","ph":"i","ts":1,"s":"g"})"
        ",\n" +
            odd + "\n]\n");
}

TEST_CASE("relative times count from the earliest event, with small numeric ids") {
  Chain chain;
  const StageResult events = chain.read(
      R"({"ph":"M","pid":5000000000,"tid":0},
         {"ph":"X","pid":5000000000,"tid":46,"ts":"1760000000000010.001","dur":"2"},
         {"ph":"s","pid":"text","tid":"text","ts":1760000000000009,"id":"free text"},
         {"ph":"s","cat":"other","pid":"text","tid":46,"ts":1760000000000009,"id":"free text"},
         {"ph":"f","pid":5000000000,"tid":46,"ts":1760000000000010.001,"id":"free text"})");
  CHECK(result_file(
            chain.stage("trace_writer", {{"events", events}}).option("relative", "true").run(),
            "trace_view.json") == R"([
{"ph":"M","pid":1,"tid":0},
{"ph":"X","pid":1,"tid":46,"ts":1.001,"dur":2.000},
{"ph":"s","pid":2,"tid":2147483646,"ts":0.000,"id":1},
{"ph":"s","cat":"other","pid":2,"tid":46,"ts":0.000,"id":2},
{"ph":"f","pid":1,"tid":46,"ts":1.001,"id":1}
]
)");
}

TEST_CASE("a compressed trace holds the same text, in the same bytes whatever the batches") {
  std::string text = "[";
  for (int index = 1; index <= 5000; ++index) text += slice(std::string(1000, 'n'), 1, 1, index, 1);
  text += "]";
  Chain chain;
  const auto compressed = [&](std::size_t piece_size) {
    StageTest& writer =
        chain.stage("trace_writer", {{"events", chain.read_file(text, piece_size)}});
    return result_file(writer.option("gzip", "true").run(), "trace_view.json.gz");
  };
  const std::string bytes = compressed(1 << 20);
  CHECK(bytes.size() < text.size() / 10);
  CHECK((bytes == compressed(300'000)));

  const StageResult reread =
      chain.stage("msprof_timeline_reader").file("trace.json.gz", bytes, role::timeline).run();
  CHECK(reread.problem_lines() == "");
  CHECK((trace_of(chain, reread) == trace_of(chain, chain.read_file(text))));
}

TEST_CASE("dataset.csv groups ranges with a duration by operation, stage and custom info") {
  Chain chain;
  StageTest& test = chain.stage("dataset_writer");
  const auto range = [&](const char* name, Nanoseconds duration, const char* info = "") {
    return HostRange{
        .name = test.intern(name), .duration = duration, .custom_info = test.intern(info)};
  };
  test.feed("ranges", std::vector{range("Dataset::Map::Work", 1000, "k:it's;w:0"),
                                  range("Dataset::Iterator::GetNext", 1000),
                                  range("Dataset::Iterator::GetNext", 0),
                                  range("Dataset::Map::Work", 3000, "w:1"),
                                  range("Dataset::Iterator::GetNext", 2346),
                                  range("Dataset::Short", 1), range("Other::Dataset::a::b", 1)});
  CHECK(result_file(test.run(), "dataset.csv") ==
        "Operation,Stage,Occurrences,Avg. time (us),Custom Info\n"
        "Map,Work,1,1.0,\"{'k': 'it\\'s', 'w': '0'}\"\n"
        "Iterator,GetNext,2,1.67,\n"
        "Map,Work,1,3.0,{'w': '1'}\n");
}

TEST_CASE("a table without rows is not written") {
  Chain chain;
  StageTest& test = chain.stage("dataset_writer");
  CHECK(test.feed("ranges", std::vector<HostRange>{{.duration = 1}}).run().files.empty());
}

TEST_CASE("operator_details.csv has a row for each call, and no formulas") {
  Chain chain;
  StageTest& test = chain.stage("operator_details_writer");
  test.feed("shapes", std::vector<OperatorShapes>{{test.intern("Add"), test.intern("2,3;3")},
                                                  {test.intern("=cmd()")}});
  CHECK(result_file(test.run(), "operator_details.csv") ==
        "Name,Input Shapes\nAdd,\"2,3;3\"\n'=cmd(),\n");
}

}  // namespace
}  // namespace tracemill::test::timeline
