#include "tracemill/spool.hpp"

#include <algorithm>

#include "tests/engine/toy_job.hpp"

namespace tracemill {
namespace {

class FakeDisk final : public ScratchFile, public Source {
 public:
  std::uint64_t append(std::string_view more) override {
    ++writes;
    bytes += more;
    return bytes.size() - more.size();
  }
  const Source& source() const override { return *this; }
  const std::string& name() const override { return name_; }
  std::uint64_t size() const override { return bytes.size(); }
  std::size_t read(std::uint64_t offset, std::span<char> buffer) const override {
    ++reads;
    return bytes.copy(buffer.data(), buffer.size(), offset);
  }

  std::string bytes;
  int writes = 0;
  mutable int reads = 0;

 private:
  std::string name_ = "things";
};

struct SpooledPoint {
  std::int64_t x = 0;
  std::int64_t unlisted = 0;

  static RecordType describe() {
    return Describe<SpooledPoint>("spooled_point").column("x", &SpooledPoint::x);
  }
};

TEST_CASE("a spool uses the disk only beyond its limit, and reads across the two") {
  FakeDisk disk;
  Spool spool(disk, 8);
  const Spool::Extent first = spool.add("abcd");
  spool.add("efgh");
  CHECK(spool.read(first) == "abcd");
  CHECK(disk.writes == 0);

  const Spool::Extent third = spool.add("ij");
  CHECK(disk.bytes == "abcdefgh");
  CHECK(spool.read(third) == "ij");
  CHECK(spool.read({6, 3}) == "ghi");
  CHECK(spool.read(spool.add("longer than the limit")) == "longer than the limit");
  CHECK(spool.read(spool.add("")).empty());
  CHECK(spool.read_records<int>(spool.add_records(std::vector{3, 4})) == std::vector{3, 4});
  CHECK(spool.source().size() == 31 + 2 * sizeof(int));
  CHECK_THROWS_AS(spool.read({30, 100}), std::logic_error);
}

TEST_CASE("a spool notices that its file was cut short") {
  FakeDisk disk;
  Spool spool(disk, 0);
  const Spool::Extent extent = spool.add("abcd");
  disk.bytes.pop_back();
  CHECK_THROWS_WITH(spool.read(extent), "the temporary file of things has been cut short");
  CHECK_THROWS(spool.add("more"));
}

TEST_CASE("a spool gathers neighbouring blocks in one read") {
  FakeDisk disk;
  Spool spool(disk, 0);
  const Spool::Extent a = spool.add("aa");
  spool.add("gap");
  const Spool::Extent b = spool.add("b");
  spool.add(std::string(10'000, '-'));
  const Spool::Extent c = spool.add("ccc");
  std::string room;
  CHECK(spool.gather(std::vector{c, a, b, a}, room) ==
        std::vector<std::string_view>{"ccc", "aa", "b", "aa"});
  CHECK(disk.reads == 2);
  CHECK(spool.gather({}, room).empty());
}

TEST_CASE("batches go to disk while the memory is taken") {
  FakeDisk disk;
  BatchSpool spool(disk, sizeof(SpooledPoint));
  const Batch<SpooledPoint> points(std::vector<SpooledPoint>{{1, 2}});
  SpooledBatch in_memory = spool.add(points);
  CHECK(in_memory.load().records() == points.records());
  CHECK(disk.writes == 0);

  CHECK(Batch<SpooledPoint>(spool.add(points).load())[0].unlisted == 2);
  CHECK(disk.writes == 1);

  in_memory = {};
  spool.add(points);
  CHECK(disk.writes == 1);
}

TEST_CASE("a table comes back from disk with its cells and its origin") {
  Table table({{"a", ValueKind::null}});
  const std::vector cells{Value(),
                          Value::of_integer(-1),
                          Value::of_real(0.5),
                          Value::of_time(1500),
                          Value::of_view(""),
                          Value::of_view("text")};
  for (const Value& cell : cells) table.add(cell);
  Capture capture;
  capture.rank = 7;

  FakeDisk disk;
  const Rows rows = BatchSpool(disk, 0).add(table.take().with_origin(capture)).load();
  CHECK(disk.reads == 1);
  CHECK(rows.origin() == &capture);
  REQUIRE(rows.columns().size() == 2);
  REQUIRE(rows.size() == cells.size());
  for (std::size_t row = 0; row < cells.size(); ++row) {
    CHECK(rows.cell(row, 0).integer() == 7);
    CHECK(rows.cell(row, 1).kind() == cells[row].kind());
    CHECK(rows.cell(row, 1).to_string() == cells[row].to_string());
  }
}

/// Emits 100 tables, and then tells how many of them are still in memory.
struct TableFlood {
  explicit TableFlood(Context& context) : context(context) {}

  Routine finish() {
    std::vector<std::weak_ptr<const void>> sent;
    for (int index = 0; index < 100; ++index) {
      Table table({{"text", ValueKind::text}});
      table.add(Value::of_text(std::string(10'000, 'x') + std::to_string(index)));
      Rows rows = table.take();
      sent.emplace_back(rows.records());
      context.emit(std::move(rows));
      co_yield Pause::until_room;
    }
    const auto held = std::ranges::count(sent, false, &std::weak_ptr<const void>::expired);
    context.create_file("held").write(std::to_string(held));
  }

  Context& context;
};

TEST_CASE("tables that wait for their turn go to disk") {
  test::ToyJob job;
  job.registry.add<TableFlood>("flood", Scope::capture, "").output_table("");
  job.settings.memory = 400'000;  // an eighth of which takes four tables
  job.settings.threads = 1;
  job.run("readers: {a: {type: flood}}\nsinks: {p: {type: print, inputs: [a, a]}}");
  CHECK(std::stoi(job.folder.read("out/rank_0/held")) <= 10);

  const std::string printed = job.folder.read("out/rank_0/numbers.txt");
  CHECK(printed.ends_with("x99\n"));
  CHECK(printed.substr(0, printed.size() / 2) == printed.substr(printed.size() / 2));
}

}  // namespace
}  // namespace tracemill
