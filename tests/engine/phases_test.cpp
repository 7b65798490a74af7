// The job phase, the revisit, resuming and shards.

#include "engine/data/record_types.hpp"
#include "engine/store/batch_codec.hpp"
#include "tests/engine/toy_job.hpp"

namespace tracemill::test {
namespace {

const std::string job_pipeline = R"(
readers: {count: {type: count, to: 2}}
sinks:
  own: {type: print, inputs: [count]}
  all: {type: print, scope: job, inputs: [count], file: all.txt}
)";

const std::string three_ranks =
    "0 0 even\n0 1 odd\n1 1000 even\n1 1001 odd\n2 2000 even\n2 2001 odd\n";

TEST_CASE("a job-scope stage gets every capture's rows in rank order, with the rank") {
  const ToyJob job(3);
  CHECK(job.run(job_pipeline).exit_status() == 0);
  CHECK(job.folder.read("out/all.txt") == three_ranks);
}

/// Sends the largest number back to the capture that it came from.
struct Largest {
  explicit Largest(Context& context) : context(context) {}

  void take(const Batch<Number>& numbers) { last = numbers; }
  void finish() { context.emit(last); }

  Context& context;
  Rows last;
};

struct Add {
  explicit Add(Context& context) : context(context) {}

  void take_offset(const Batch<Number>& numbers) { offset = numbers[0].value; }
  void take(const Batch<Number>& numbers) {
    context.emit(std::vector<Number>{{numbers[0].value + offset}});
  }

  Context& context;
  std::int64_t offset = 0;
};

TEST_CASE("a revisit reads the selected capture again, and can feed the job once more") {
  ToyJob job(3);
  job.registry.add<Largest>("largest", Scope::job, "")
      .input("numbers", &Largest::take, "")
      .output<Number>("");
  job.registry.add<Add>("add", Scope::capture, "")
      .input("offset", &Add::take_offset, "")
      .input("numbers", &Add::take, "")
      .output<Number>("");
  const std::string pipeline = R"(
readers: {count: {type: count, to: 2}}
transforms:
  largest: {type: largest, inputs: [count]}
  add: {type: add, inputs: {offset: largest, numbers: count}}
sinks:
  own: {type: print, inputs: [add]}
  all: {type: print, scope: job, inputs: {first: largest, second: add}, file: all.txt}
)";
  for (const std::size_t reused : {0, 3}) {
    CHECK(job.run(pipeline).captures_reused == reused);
    CHECK(job.folder.list("out") ==
          std::vector<std::string>{"all.txt", "rank_2/numbers.txt", "summary.json"});
    CHECK(job.folder.read("out/all.txt") == "2 2001 odd\n2 4001 \n2 4002 \n");
  }
}

TEST_CASE("a rerun redoes just the captures whose inputs, outputs or options changed") {
  ToyJob job(3);
  job.run(job_pipeline);
  const std::string summary = job.folder.read("out/summary.json");
  CHECK(job.run(job_pipeline).captures_reused == 3);
  CHECK(job.folder.read("out/all.txt") == three_ranks);
  CHECK(job.folder.read("out/summary.json") == summary);

  job.folder.write("in/rank_0/data", "other data");
  job.folder.write("out/rank_1/numbers.txt", "cut");
  job.folder.write("in/rank_3/data", "a late rank");
  const auto report = job.run(job_pipeline);
  CHECK(report.captures_reused == 1);
  CHECK(job.folder.read("out/rank_1/numbers.txt") == "1000 even\n1001 odd\n");
  CHECK(job.folder.read("out/all.txt") == three_ranks + "3 3000 even\n3 3001 odd\n");

  std::string changed = job_pipeline;
  CHECK(job.run(changed.replace(changed.find("all.txt"), 3, "job")).captures_reused == 4);
  CHECK(job.run(changed.replace(changed.find("to: 2"), 5, "to: 1")).captures_reused == 0);
  job.settings.force = true;
  CHECK(job.run(changed).captures_reused == 0);
}

TEST_CASE("a capture with a failed stage is tried again") {
  const ToyJob job(2);
  const std::string pipeline =
      "readers: {a: {type: count, fail_at: 1}}\nsinks: {p: {type: print, inputs: a}}";
  job.run(pipeline);
  CHECK(job.run(pipeline).captures_reused == 1);
}

TEST_CASE("shards are balanced by size, and a merge names one that did not run") {
  ToyJob job(3);
  job.folder.write("in/rank_1/data", "as large as the others together");
  const auto run_as = [&job](std::optional<engine::Shard> shard) {
    job.settings.shard = shard;
    job.settings.merge = !shard;
    return job.run(job_pipeline);
  };

  CHECK(run_as({{0, 2}}).exit_status() == 0);
  CHECK(job.folder.list("out") == std::vector<std::string>{"rank_1/numbers.txt"});
  const auto early = run_as({});
  CHECK(early.exit_status() == 3);
  CHECK_CONTAINS(problems_of(early),
                 "shard 1 of 2 did not finish ranks 0,2; run it again with --shard 1/2");
  CHECK(job.folder.read("out/all.txt") == "1 1000 even\n1 1001 odd\n");

  CHECK(run_as({{1, 2}}).captures_finished == 2);
  CHECK(run_as({}).exit_status() == 0);
  job.settings = {.output = job.folder.path("single")};
  job.run(job_pipeline);
  CHECK(job.folder.differences("out", "single").empty());
}

TEST_CASE("the pipeline that shards record is the same pipeline") {
  const ToyJob job;
  const std::string recorded = to_yaml(job.check(job_pipeline));
  CHECK_CONTAINS(recorded, R"("all": {"file":"all.txt","type":"print","scope":"job")");
  CHECK(to_yaml(job.check(recorded)) == recorded);
}

struct Sample {
  std::optional<Nanoseconds> time;
  double weight = 0;
  std::string text;
  int hidden = 0;

  static RecordType describe() {
    return Describe<Sample>("sample")
        .time("time_us", &Sample::time)
        .column("weight", &Sample::weight)
        .column("text", &Sample::text)
        .computed("twice", ValueKind::integer,
                  [](const Sample& s) { return Value::of_integer(2 * s.hidden); });
  }
};

TEST_CASE("a stored batch keeps its fields and its whole table view") {
  SymbolPool symbols;
  const Batch<Sample> batch(
      std::vector<Sample>{{1'760'000'000'002'166'457, 0.1, "\xFF", 4}, {{}, -2, "", 5}});
  const std::string bytes = engine::encode_batch(batch);
  const Batch<Sample> back(engine::decode_batch(bytes, batch.type(), symbols));
  REQUIRE(back.size() == 2);
  CHECK(back.cell(0, 0).to_string() == "1760000000002166.457");
  CHECK(back[0].text == "\xFF");
  CHECK_FALSE(back[1].time.has_value());
  CHECK(back[1].weight == -2);
  CHECK(back.pick(std::vector<std::size_t>{1}).cell(0, 3).integer() == 10);

  CHECK(engine::decode_batch(bytes, nullptr, symbols).cell(0, 1).real() == 0.1);
  CHECK_THROWS_WITH(engine::decode_batch(bytes.substr(0, bytes.size() - 1), batch.type(), symbols),
                    "stored records are corrupt; run again with --force");
}

TEST_CASE("a batch that was stored by its columns opens once its type has a codec") {
  SymbolPool symbols;
  const std::string bytes =
      engine::encode_batch(Batch<Sample>(std::vector<Sample>{{1, 2, "a", 4}}));
  RecordType later = Sample::describe();
  later.encode = [](const void* /*record*/) { return std::string(); };
  later.decode = [](void* /*record*/, std::string_view /*bytes*/, Interner& /*intern*/) {};
  const Rows rows = engine::decode_batch(bytes, &later, symbols);
  CHECK(rows.cell(0, 2).text() == "a");
  CHECK(rows.cell(0, 3).integer() == 8);
}

struct Motley {
  bool flag = true;
  std::optional<std::int32_t> small;
  Symbol symbol;
  float ratio = 0;
  std::int32_t number = -1;
  std::optional<std::string> text;
  std::optional<double> real;
  char last = 'x';
};

TEST_CASE("a type is stored whole only if each field is a column") {
  const auto is_whole_without = [](std::string_view left_out) {
    Describe<Motley> type("motley");
    const auto column = [&](std::string_view name, auto member) {
      if (name != left_out) type.column(name, member);
    };
    column("flag", &Motley::flag);
    column("small", &Motley::small);
    column("symbol", &Motley::symbol);
    column("ratio", &Motley::ratio);
    column("number", &Motley::number);
    column("text", &Motley::text);
    column("real", &Motley::real);
    column("last", &Motley::last);
    return is_stored_whole(type);
  };
  CHECK(is_whole_without(""));
  for (const char* field : {"flag", "small", "symbol", "ratio", "text", "real", "last"}) {
    CHECK_MESSAGE(!is_whole_without(field), std::string(field));
  }
}

struct Lossy {
  std::int64_t shown = 0;
  std::vector<int> unlisted;

  static RecordType describe() { return Describe<Lossy>("lossy").column("shown", &Lossy::shown); }
};

struct LossyUser {
  explicit LossyUser(Context& /*context*/) {}
  void take(const Batch<Lossy>& /*records*/) {}
  void take_rows(const Rows& /*rows*/) {}
};

TEST_CASE("validation warns where records that lost fields reach a typed port") {
  ToyJob job;
  job.registry.add<LossyUser>("lossy", Scope::capture, "").output<Lossy>("");
  job.registry.add<LossyUser>("same", Scope::job, "")
      .input("rows", &LossyUser::take_rows, "")
      .output_like_input("");
  job.registry.add<LossyUser>("use", Scope::capture, "").input("records", &LossyUser::take, "");
  const engine::Pipeline pipeline = job.check(R"(readers: {a: {type: lossy}}
transforms: {crossed: {type: same, inputs: a}}
sinks:
  at_home: {type: use, inputs: a}
  as_table: {type: print, inputs: crossed}
  revisit: {type: use, inputs: crossed}
)");
  REQUIRE(pipeline.warnings.size() == 1);
  CHECK_CONTAINS(pipeline.warnings[0],
                 "p.yaml:6: stage 'revisit': the lossy records from 'crossed' keep only their");
}

}  // namespace
}  // namespace tracemill::test
