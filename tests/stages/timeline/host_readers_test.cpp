#include <rapidcheck.h>

#include "tests/stages/timeline/support.hpp"

namespace tracemill::test::timeline {
namespace {

template <class... Numbers>
std::string packed(Numbers... numbers) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
  return bytes;
}

std::string tlv(int type, const std::string& body) {
  return packed(static_cast<std::uint16_t>(type), static_cast<std::uint32_t>(body.size())) + body;
}

struct Record {
  std::string fields = tlv(14, "op");
  std::uint64_t start = 100;
  std::uint64_t end = 300;
  std::uint16_t module = 0;
  std::uint16_t event = 0;
  std::uint16_t stage = 0;
  bool is_graph_data = false;
  bool is_stage = false;
  bool is_stack = false;

  std::string bytes() const {
    return tlv(1, packed(std::uint64_t{7}, no_flow, std::uint64_t{0}, start, end, std::int32_t{1},
                         module, event, stage, std::int8_t{0}, is_graph_data, is_stage, is_stack) +
                      fields);
  }
};

StageTest& ranges(Chain& chain, const std::string& bytes) {
  return chain.stage("op_range_reader").file("op_range", bytes, role::op_range);
}

std::string name_of(const Record& record, const std::string& version = "") {
  Chain chain;
  chain.info.mindspore_version = version;
  return std::string(ranges(chain, record.bytes()).run().records<HostRange>().at(0).name.view());
}

TEST_CASE("a host event is named by the first rule that applies") {
  const std::string all =
      tlv(13, "n") + tlv(14, "full") + tlv(15, "m") + tlv(16, "e") + tlv(99, "?");
  CHECK(name_of({.fields = all, .is_graph_data = true, .is_stack = true}) == "n");
  CHECK(name_of({.fields = all, .is_graph_data = true, .is_stage = true}) == "m::e::n");
  CHECK(name_of({.fields = all, .stage = 3, .is_stage = true}) == "RunGraph");
  CHECK(name_of({.fields = tlv(13, "flow") + tlv(14, "full"), .module = 4}) == "full");
  CHECK(name_of({.fields = all, .module = 4, .event = 4}) == "Kernel::KernelLaunch::full");
  CHECK(name_of({.module = 8, .event = 69}) == "Default::Default::op");
  CHECK(name_of({.stage = 10, .is_stage = true}) == "Default");
}

TEST_CASE("MindSpore 2.6 numbers its later events one lower") {
  CHECK(name_of({.event = 49}, "2.6.0") == "Default::PyBoostLaunchAclnn::op");
  CHECK(name_of({.event = 50}, "2.6.0") == "Default::PyNativeNewGraph::op");
  CHECK(name_of({.event = 50}, "2.7.0") == "Default::PyBoostLaunchAtb::op");
  CHECK(name_of({.event = 68}) == "Default::NativeFunc::op");
}

TEST_CASE("the 2.5 layout carries its own name and args") {
  const auto u64 = [](int number) { return static_cast<std::uint64_t>(number); };
  const std::string fixed = packed(u64(100), u64(300), std::int64_t{-1}, u64(1), u64(7), u64(8),
                                   u64(9), u64(5), u64(0), std::int8_t{0}, false);
  const std::string fields = tlv(3, "A::B::c") + tlv(4, "f32") + tlv(5, "2,3") + tlv(6, "f|g") +
                             tlv(7, "Net") + tlv(8, "12") + tlv(9, "k:v;url:a:b");
  Chain chain;
  const StageResult result =
      chain.stage("op_range_reader")
          .file("op_range_0", tlv(1, fixed + fields) + tlv(1, fixed), role::op_range_v25)
          .run();
  CHECK(rows_of(result) ==
        R"(A::B::c,1.000,2.000,7,5,0,k:v;url:a:b,{"Sequence number":-1,"Fwd thread id":9,)"
        R"("Input type":"f32","Input Dims":"2,3","Call stack":"f\r\ng","Module Hierarchy":"Net",)"
        R"("flops":"12","custom_info":{"k":"v","url":"a:b"}})"
        "\n"
        R"(,1.000,2.000,7,5,0,,{"Sequence number":-1,"Fwd thread id":9})"
        "\n");
}

StageResult with_clock(const std::string& log, const std::string& frequency) {
  Chain chain;
  chain.info.has_prof_folder = true;
  StageResult result =
      ranges(chain, Record{.start = 999, .end = 1005}.bytes())
          .file("host_start.log", log, role::host_start_log)
          .file("start_info",
                R"({"collectionTimeBegin": "1760000000000000", "clockMonotonicRaw": 70})",
                role::start_info)
          .file("info.json", R"({"CPU": [{"Frequency": ")" + frequency + "\"}]}", role::host_info)
          .run();
  return result;
}

TEST_CASE("ticks are put on the timeline's clock") {
  const std::string log =
      "[Device]\ncntvct: 1\n[Host]\r\ncntvct_diff: 3\r\ncntvct = 1000\r\nclock_monotonic_raw: 90\n";
  const HostRange fast = with_clock(log, "600.0").records<HostRange>().at(0);
  CHECK(fast.start == 1760000000000000018);  // -1.67 rounds to -2, and 90 - 70 is added
  CHECK(fast.duration == 10);                // 8.33 rounds to 8
  CHECK(with_clock(log, "").records<HostRange>().at(0).start == 1760000000000000010);

  Chain chain;
  const Record epoch{.start = 176000000000000001, .end = 176000000000000002};
  CHECK(ranges(chain, epoch.bytes()).run().records<HostRange>().at(0).start == 1760000000000000010);
}

TEST_CASE("without a sound clock no host event is placed by guesswork") {
  const StageResult cut = with_clock("[Host]\nclock_monotonic_raw: 90\ncnt", "");
  CHECK(cut.batches.empty());
  CHECK_CONTAINS(with_clock("[Host]\nclock_monotonic_raw: 90\ncntvct: 10", "").problem_lines(),
                 "is cut short in cntvct");
  CHECK_CONTAINS(cut.problem_lines(),
                 "has no number for cntvct in its [Host] section, so host events cannot be placed");
  CHECK_CONTAINS(with_clock("[Host]\nclock_monotonic_raw: 9\ncntvct: 1\n", "fast").problem_lines(),
                 "has a CPU Frequency that is not a number of megahertz");

  Chain chain;
  chain.info.has_prof_folder = true;
  const StageResult missing = ranges(chain, Record().bytes()).run();
  CHECK_CONTAINS(missing.problem_lines(), "host/host_start.log");
  CHECK_CONTAINS(missing.problem_lines(), "is missing, so host events cannot be placed");
}

TEST_CASE("one bad TLV record is skipped and named") {
  struct Case {
    std::string bytes;
    Severity severity;
    std::string message;
  };
  const std::string good = Record().bytes();
  for (const Case& bad :
       std::vector<Case>{{Record{.start = 0}.bytes(), Severity::note,
                          "dropped a host event that has no start time"},
                         {Record{.end = 99}.bytes(), Severity::damage,
                          "skipped a host event that ends before it starts, or is out of range"},
                         {Record{.end = 70'000'000'000'000}.bytes(), Severity::damage,
                          "skipped a host event that ends before it starts, or is out of range"},
                         {tlv(1, "short"), Severity::damage,
                          "skipped a record that is shorter than its fixed part"},
                         {tlv(0, ""), Severity::damage, "skipped a record that is empty"},
                         {Record{.fields = tlv(14, "name").substr(0, 8)}.bytes(), Severity::damage,
                          "skipped a record that has a field that runs past its end"}}) {
    Chain chain;
    const StageResult result = ranges(chain, (good + bad.bytes).append(good)).run();
    CHECK(result.records<HostRange>().size() == 2);
    REQUIRE(result.problems.size() == 1);
    CHECK(result.problems[0].severity == bad.severity);
    CHECK(result.problems[0].place.byte == good.size());
    CHECK(result.problems[0].message == bad.message);
  }
}

TEST_CASE("a TLV length is not trusted") {
  Chain chain;
  const StageResult huge =
      ranges(chain, Record().bytes() + packed(std::uint16_t{1}, ~std::uint32_t{0}) + "rest").run();
  CHECK(huge.records<HostRange>().size() == 1);
  CHECK_CONTAINS(huge.problem_lines(), "ends inside a record at byte 68; kept 1 record");

  CHECK_CONTAINS(ranges(chain, tlv(1, std::string((16 << 20) + 1, 'x'))).run().problem_lines(),
                 "a record of 16,777,217 bytes is past the limit of 16,777,216 bytes");
  CHECK_CONTAINS(ranges(chain, "").run().problem_lines(),
                 "damage tlv_cut_short: op_range: is empty");
}

TEST_CASE("recorded shapes are read, with bytes that are not UTF-8 replaced") {
  Chain chain;
  const StageResult result =
      chain.stage("record_shapes_reader")
          .file("shapes", tlv(1, tlv(0, "Add\xFF") + tlv(1, "2;3") + tlv(2, "f32")),
                role::record_shapes)
          .run();
  CHECK(rows_of(result) == "Add\uFFFD,2;3,f32\n");
  CHECK_CONTAINS(result.problem_lines(), "note invalid_utf8: shapes");
}

TEST_CASE("a TLV file cut at any byte keeps exactly its whole records, in pieces of any size") {
  CHECK(rc::check([] {
    std::string bytes;
    std::vector<std::size_t> ends;
    for (int count = *rc::gen::inRange(1, 10); count > 0; --count) {
      const std::string name(*rc::gen::inRange<std::size_t>(0, 40), 'n');
      bytes += Record{.fields = tlv(14, name), .start = ends.size() + 1}.bytes();
      ends.push_back(bytes.size());
    }
    const std::size_t cut = *rc::gen::inRange<std::size_t>(1, bytes.size() + 1);
    std::erase_if(ends, [cut](std::size_t end) { return end > cut; });

    Chain chain;
    const StageResult result = ranges(chain, bytes.substr(0, cut))
                                   .piece_size(*rc::gen::inRange<std::size_t>(1, 300))
                                   .run();
    const std::vector<HostRange> kept = result.records<HostRange>();
    RC_ASSERT(kept.size() == ends.size());
    for (std::size_t index = 0; index < kept.size(); ++index) {
      RC_ASSERT(kept[index].start == static_cast<Nanoseconds>(10 * (index + 1)));
    }
    RC_ASSERT(result.problems.empty() == (!ends.empty() && ends.back() == cut));
  }));
}

StageResult cpu_runs(Chain& chain, const std::string& text, std::size_t piece_size = 4096) {
  return chain.stage("cpu_op_reader").file("ops", text, role::cpu_ops).piece_size(piece_size).run();
}

TEST_CASE("CPU operators start exactly where the file says") {
  for (const std::size_t piece_size : {1, 50, 4096}) {
    Chain chain;
    const StageResult result =
        cpu_runs(chain,
                 "\xEF\xBB\xBF"
                 "A/b;Add;1760000000002187130,0.004,41 2000,1.5,42 \r\n\r\nOld;Mul;3000,1e-3\n",
                 piece_size);
    CHECK(rows_of(result) ==
          "A/b,Add,1760000000002187.130,4.000,41\nA/"
          "b,Add,2.000,1500.000,42\nOld,Mul,3.000,1.000,0\n");
    CHECK(result.problems.empty());
  }
}

TEST_CASE("damaged CPU operator lines lose only what is damaged") {
  Chain chain;
  const StageResult bad_run = cpu_runs(chain, "a;T;1000,1,1 \nb;T;x,1,1 2000,1,1 \n", 5);
  CHECK(bad_run.records<CpuOperator>().size() == 2);
  CHECK_CONTAINS(bad_run.problem_lines(),
                 "damage cpu_ops_malformed: ops, line 2: skipped a run that is not <start>,");
  CHECK_CONTAINS(cpu_runs(chain, "nonsense\n").problem_lines(),
                 "line 1: skipped a line that is not <name>;<type>;<runs>");

  const StageResult cut = cpu_runs(chain, "a;T;1000,1,41 2000,1,4");
  CHECK(rows_of(cut) == "a,T,1.000,1000.000,41\n");
  CHECK_CONTAINS(cut.problem_lines(), "damage cpu_ops_cut_short: ops, line 1: ends inside a run");

  const StageResult whole = cpu_runs(chain, "a\xC0;T;1000,1,41 ");
  CHECK(rows_of(whole) == "a\uFFFD,T,1.000,1000.000,41\n");
  CHECK(whole.exit_status == 0);
  CHECK_CONTAINS(whole.problem_lines(), "has no final newline; kept its runs");
  CHECK_CONTAINS(cpu_runs(chain, "").problem_lines(), "damage cpu_ops_cut_short: ops: is empty");
}

}  // namespace
}  // namespace tracemill::test::timeline
