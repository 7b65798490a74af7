#include "stages/perfetto/records.hpp"

#include "engine/store/batch_codec.hpp"
#include "tests/stages/timeline/support.hpp"
#include "tracemill/ascend/events.hpp"

namespace tracemill::test::timeline {
namespace {

template <class Record>
Rows stored_and_read(std::vector<Record> records, const RecordType& stored_as,
                     SymbolPool& symbols) {
  const Batch<Record> batch(std::move(records));
  return engine::decode_batch(engine::encode_batch(Rows(stored_as, batch.records(), batch.size())),
                              &record_type<Record>(), symbols);
}

template <class Record>
Record crossed(const Record& record, SymbolPool& symbols) {
  return Batch<Record>(stored_and_read(std::vector{record}, record_type<Record>(), symbols))[0];
}

TEST_CASE("records keep what their columns do not show when they are stored") {
  SymbolPool symbols;
  const Launch launch = crossed(
      Launch{symbols.intern("k"), 1, 2, 3, 4, Layer::mstx, true, symbols.intern("host"), 5, 6},
      symbols);
  CHECK(StageResult{.batches = {Batch<Launch>(std::vector{launch})}}.table().ends_with(
      "\nk,0.001,0.002,3,4,host,0.005,6,1\n"));
  CHECK(launch.layer == Layer::mstx);
  for (const std::uint64_t id : {std::uint64_t{0}, no_flow - 1, no_flow}) {
    CHECK(crossed(HostRange{.flow_id = id}, symbols).flow_id == id);
    CHECK(crossed(Event{.flow_id = id}, symbols).flow_id == id);
  }
  const StepWindow step = crossed(StepWindow{1, 2, 3, 4, 5, false, false, false}, symbols);
  CHECK(StageResult{.batches = {Batch<StepWindow>(std::vector{step})}}.table().ends_with(
      "\n1,0.002,0.003,0.004,0.005,0,0,0\n"));
}

TEST_CASE("events that the first release stored as columns open whole") {
  SymbolPool symbols;
  RecordType released = record_type<Event>();
  released.encode = nullptr;
  const Event flow{.flow_id = 7, .extra_args = symbols.intern(R"({"a":1})"), .phase = 'f'};
  const Event event = Batch<Event>(stored_and_read(std::vector{flow}, released, symbols))[0];
  CHECK(event.phase == 'f');
  CHECK(event.flow_id == 7);
  CHECK(event.args() == R"({"a":1})");
}

TEST_CASE("a trace chunk opens in today's form and in the first release's") {
  SymbolPool symbols;
  Interner intern(symbols);
  const RecordType& type = record_type<perfetto::TraceChunk>();
  const perfetto::TraceChunk chunk{"job.pftrace", -3, "\n\xff"};
  for (const std::string& stored : {type.encode(&chunk), std::string("job.pftrace\n-3\n\n\xff")}) {
    perfetto::TraceChunk read;
    type.decode(&read, stored, intern);
    CHECK(std::tie(read.file, read.step, read.bytes) ==
          std::tie(chunk.file, chunk.step, chunk.bytes));
  }
  perfetto::TraceChunk read;
  CHECK_THROWS_WITH(type.decode(&read, "file\nstep\n", intern), doctest::Contains("is corrupt"));
}

class ArgsReader {
 public:
  explicit ArgsReader(Context& context) {
    SpanStore store(context, "args");
    EventBatch batch(store);
    const Symbol extra = context.symbols().intern(R"({"b":2})");
    batch.add({}, R"( { "a":1 } )");
    batch.add({}, "{ }");
    batch.add({.extra_args = extra}, R"({"a":1})");
    batch.add({.extra_args = extra}, R"({"b":1,"a":1})");
    CHECK_THROWS_WITH(batch.add({}, "[1]"), "the args of an event must be a JSON object");
    context.emit(batch.take());
  }
};

TEST_CASE("a reader without text gives events their args") {
  Chain chain;
  const auto add = [](Registry& registry) {
    registry.add<ArgsReader>("args", Scope::capture, "Makes events.").output<Event>("events");
  };
  const StageResult events = chain.stage("args", {}, add).run();
  const std::string trace =
      result_file(chain.run("trace_writer", {{"events", events}}), "trace_view.json");
  const std::string expected = R"(,,X,0,0,0.000,0.000,,{"a":1}
,,X,0,0,0.000,0.000,,{}
,,X,0,0,0.000,0.000,,{"a":1,"b":2}
,,X,0,0,0.000,0.000,,{"a":1,"b":2}
)";
  CHECK(rows_of(events) == expected);
  CHECK(rows_of(chain.read_file(trace)) == expected);
}

}  // namespace
}  // namespace tracemill::test::timeline
