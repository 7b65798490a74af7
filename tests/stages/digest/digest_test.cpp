#include "stages/digest/digest_record.hpp"
#include "stages/digest/register.hpp"
#include "tests/support/check.hpp"
#include "tracemill/ascend/communication.hpp"
#include "tracemill/ascend/kernels.hpp"
#include "tracemill/ascend/memory.hpp"
#include "tracemill/ascend/minddata.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/testing.hpp"

namespace tracemill {
namespace {

using Numbers = std::vector<std::int64_t>;

template <class List>
Numbers numbers(const List& list) {
  return {list.begin(), list.end()};
}

struct DigestTest : StageTest {
  DigestTest() : StageTest(register_digest_stages, "digest") {}

  Kernel kernel(std::string_view type, Nanoseconds start, Nanoseconds end,
                std::string_view shapes = {}) {
    return {.name = intern(type),
            .type = intern(type),
            .core = intern("AI_CORE"),
            .start = start,
            .duration = end - start,
            .input_shapes = intern(shapes)};
  }

  CommunicationOperator collective(std::string_view type, int sequence, Nanoseconds start,
                                   Nanoseconds end, int step = 0) {
    return {.type = intern(type),
            .group = intern("12586"),
            .sequence = sequence,
            .step = step,
            .start = start,
            .duration = end - start,
            .size_mb = 2};
  }

  void two_marked_steps() {
    feed("steps",
         std::vector<StepWindow>{{1, 1000, 1100, 1000, 1020}, {2, 1100, 1200, 1020, 1110}});
  }

  digest::Digest made() { return *run().records<DigestRecord>().at(0).digest; }
};

TEST_CASE_FIXTURE(DigestTest, "a capture with no inputs has a digest of its identity") {
  rank(5).capture().host = "node\xff";
  capture().device = 3;
  feed("steps", std::vector<StepWindow>{{.marked = false}});
  const auto records = run().records<DigestRecord>();
  const digest::Digest& digest = *records.back().digest;
  CHECK(digest.format() == 1);
  CHECK(digest.identity().rank() == 5);
  CHECK(digest.identity().host() == "node\xEF\xBF\xBD");
  CHECK(digest.identity().device() == 3);
  CHECK(digest.steps().empty());
}

TEST_CASE_FIXTURE(DigestTest, "without markers, the step spans the kernels around the operators") {
  feed("kernels", std::vector{kernel("MatMul", 1000, 1050), kernel("Adam", 1060, 1080)});
  feed("communication", std::vector{collective("allreduce", 0, 1050, 1060)});
  const digest::Digest digest = made();
  CHECK(digest.steps(0).start_ns() == 1000);
  CHECK(digest.steps(0).end_ns() == 1080);
  CHECK(digest.steps(0).compute_ns() == 70);
}

TEST_CASE_FIXTURE(DigestTest, "a kernel that only touches the end of an operator ends no wait") {
  feed("kernels", std::vector{kernel("MatMul", 1000, 1300), kernel("Add", 1990, 2100)});
  feed("communication", std::vector{collective("allreduce", 0, 1100, 2000)});
  CHECK(numbers(made().activity().tail_ns()) == Numbers{0, 690, 0});
}

TEST_CASE_FIXTURE(DigestTest, "a fused kernel is an operator, of the group that HCCL gives it") {
  feed("kernels", std::vector{kernel("MatmulAllReduce", 1000, 1100), kernel("Add", 1100, 1120),
                              kernel("MoeDistributeCombineV2", 1120, 1200)});
  CommunicationOperator inside = collective("allreduce", 7, 1040, 1090);
  inside.name = intern("MatmulAllReduceAicpu_586_7_1");
  feed("communication", std::vector{inside});
  const digest::Digest digest = made();
  const digest::Communication& operators = digest.communication();
  CHECK(numbers(operators.fused()) == Numbers{1, 1});
  CHECK(numbers(operators.duration_ns()) == Numbers{100, 80});
  CHECK(operators.groups(0).hash() == "12586");
  CHECK(operators.groups(1).anonymous());
  CHECK(digest.steps(0).compute_ns() == 200);
  CHECK(std::ranges::max(digest.activity().compute_ns()) == 20);
}

TEST_CASE_FIXTURE(DigestTest, "a collective is one operator, however many kernel rows it has") {
  std::vector rows = {
      kernel("hcom_allReduce_AicpuKernel_305_0_1", 1000, 1010), kernel("AivKernel", 1020, 1030),
      kernel("hcom_allReduce__305_1_1", 1020, 1030), kernel("hcom_allReduce__305_2_1", 1040, 1045),
      kernel("hcom_allReduce_AicpuKernel_305_2_1", 1041, 1052)};
  for (Kernel& row : rows) row.core = intern("COMMUNICATION");
  feed("kernels", rows);
  const digest::Digest digest = made();
  CHECK(numbers(digest.communication().sequence()) == Numbers{0, 1, 2});
  CHECK(numbers(digest.communication().duration_ns()) == Numbers{10, 10, 12});
  REQUIRE(digest.communication().groups_size() == 1);
  CHECK(digest.communication().groups(0).hash() == "305");
  CHECK(digest.operator_types().empty());
}

TEST_CASE_FIXTURE(DigestTest, "an operator with two durations has the kernel table's") {
  constexpr Nanoseconds ms = 1'000'000;
  std::vector rows = {kernel("hcom_allReduce__586_0_1", 10 * ms, 11 * ms),
                      kernel("hcom_allReduce__586_1_1", 50 * ms, 51 * ms)};
  std::vector operators = {collective("allreduce", 0, 10 * ms, 40 * ms),
                           collective("allreduce", 1, 50 * ms, 51 * ms + 9)};
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i].core = intern("COMMUNICATION");
    operators[i].name = rows[i].name;
  }
  const StageResult result = feed("kernels", rows).feed("communication", operators).run();
  CHECK(numbers(result.records<DigestRecord>().at(0).digest->communication().duration_ns()) ==
        Numbers{ms, ms + 9});
  REQUIRE(result.problems.size() == 1);
  CHECK(result.problems[0].severity == Severity::damage);
  CHECK(result.problems[0].count == 1);
  CHECK_CONTAINS(result.problems[0].message, "586_0_1 lasts 30.000 ms here but 1.000 ms in the");
}

TEST_CASE_FIXTURE(DigestTest, "operators are summed by type, step and shape") {
  two_marked_steps();
  feed("kernels",
       std::vector{kernel("Add", 1000, 1005, "2"), kernel("MatMul", 1010, 1030, "4,4"),
                   kernel("MatMul", 1100, 1140, "8,8"), kernel("MatMul", 1300, 1330, "4,4"),
                   kernel("allreduceAicpuKernel", 1040, 1090)});
  const digest::Digest digest = made();
  REQUIRE(digest.operator_types_size() == 2);
  const digest::OperatorType& top = digest.operator_types(0);
  CHECK(top.type() == "MatMul");
  CHECK(Numbers{top.calls(), top.total_ns(), top.min_ns(), top.max_ns()} == Numbers{3, 90, 20, 40});
  CHECK(numbers(top.step_calls()) == Numbers{1, 1});
  CHECK(numbers(top.step_total_ns()) == Numbers{20, 40});
  REQUIRE(digest.operator_shapes_size() == 3);
  CHECK(digest.operator_shapes(0).input_shapes() == "4,4");
  CHECK(digest.operator_shapes(0).total_ns() == 50);
  CHECK(digest.operator_shapes(2).type() == 1);
}

TEST_CASE_FIXTURE(DigestTest, "activity is cut at steps and at communication operators") {
  two_marked_steps();
  feed("kernels", std::vector{kernel("A", 1010, 1050), kernel("A", 1130, 1200)});
  feed("communication",
       std::vector{collective("allgather", 8, 1100, 1110), collective("allreduce", 7, 1040, 1090)});
  const digest::Digest digest = made();
  CHECK(digest.activity().start_ns() == 1000);
  CHECK(numbers(digest.activity().length_ns()) == Numbers{40, 50, 10, 10, 90});
  CHECK(numbers(digest.activity().compute_ns()) == Numbers{30, 10, 0, 0, 70});
  CHECK(numbers(digest.activity().tail_ns()) == Numbers{0, 40, 10, 10, 0});
  CHECK(numbers(digest.communication().start_delta_ns()) == Numbers{1040, 60});
  CHECK(numbers(digest.communication().sequence()) == Numbers{7, 8});
  CHECK(digest.communication().bytes(0) == 2'000'000);

  const digest::Step& first = digest.steps(0);  // worked out, for want of a breakdown
  CHECK(Numbers{first.compute_ns(), first.exposed_communication_ns(),
                first.overlapped_communication_ns(), first.idle_ns()} == Numbers{40, 40, 10, 20});
  CHECK(digest.steps(1).longest_pause_ns() == 20);
}

TEST_CASE_FIXTURE(DigestTest, "a fetch belongs to the step that the host was working on") {
  two_marked_steps();
  feed("kernels", std::vector{kernel("A", 1010, 1200)});
  feed("host",
       std::vector<Event>{
           {.start = 1030, .duration = 9, .name = intern("Dataset::Iterator::GetNext")},
           {.start = 1030, .duration = 50, .name = intern("Dataset::MapOp::WorkerProcess")}});
  feed("launches", std::vector<Launch>{{.start = 1010, .launch_start = 1004}});
  feed("communication", std::vector{collective("allreduce", 0, 1050, 1060)});
  const digest::Digest digest = made();
  CHECK(digest.steps(1).host_start_ns() == 1020);
  CHECK(digest.communication().launch_lag_ns(0) == 46);
  CHECK(digest.has_host_events());
  CHECK(digest.steps(0).data_wait_ns() == 0);
  CHECK(digest.steps(1).data_wait_ns() == 9);
  CHECK(digest.steps(0).launch_lag_ns() == 6);
}

TEST_CASE_FIXTURE(DigestTest, "a GetNext kernel is data wait and not compute") {
  two_marked_steps();
  feed("kernels", std::vector{kernel("GetNext", 1000, 1060), kernel("A", 1060, 1200)});
  const digest::Digest digest = made();
  CHECK(digest.steps(0).data_wait_ns() == 60);
  CHECK(digest.steps(0).idle_in_fetch_ns() == 60);
  CHECK(digest.steps(0).longest_pause_ns() == 0);
  CHECK(digest.activity().compute_ns(0) == 40);
}

TEST_CASE_FIXTURE(DigestTest, "without a timeline, steps are placed by their operators") {
  feed("step_times",
       std::vector<StepTime>{{.step = 7, .computing = 60, .not_overlapped = 30, .free = 10},
                             {.step = 8, .computing = 60, .not_overlapped = 30, .free = 15}});
  feed("communication", std::vector{collective("allreduce", 0, 1070, 1100, 7),
                                    collective("allreduce", 1, 1175, 1205, 8)});
  const digest::Digest digest = made();
  REQUIRE(digest.steps_size() == 2);
  CHECK(digest.has_step_markers());
  CHECK(Numbers{digest.steps(0).start_ns(), digest.steps(1).start_ns(), digest.steps(1).end_ns()} ==
        Numbers{1000, 1100, 1205});
  CHECK(step_time(digest.steps(1)) == 105);
  CHECK_FALSE(digest.has_activity());
}

TEST_CASE_FIXTURE(DigestTest, "communication kernels stand in for communication.json") {
  Kernel hccl = kernel("Launch::send/hcom_allReduce__586_3_1", 1000, 1050);
  hccl.core = intern("HCCL");
  feed("kernels", std::vector{hccl});
  const digest::Communication operators = made().communication();
  CHECK(operators.types(0) == "allreduce");
  CHECK(operators.groups(0).hash() == "586");
  CHECK(operators.groups(0).abbreviated());
  CHECK(operators.sequence(0) == 3);
}

TEST_CASE_FIXTURE(DigestTest, "links are summed, leaving out picks") {
  const auto link = [&](Pick pick, std::uint32_t target, double megabytes) {
    return LinkTransfer{.type = intern("reduce"),
                        .group = intern("12586"),
                        .pick = pick,
                        .source = 1,
                        .target = target,
                        .transport = intern("HCCS"),
                        .size_mb = megabytes,
                        .transit_ms = 1};
  };
  feed("communication", std::vector{collective("reducescatter", 0, 1000, 1100)});
  feed("links", std::vector{link(Pick::total, 0, 10), link(Pick::top1, 0, 7),
                            link(Pick::total, 0, 20), link(Pick::total, 1, 99)});
  const digest::Digest digest = made();
  REQUIRE(digest.links_size() == 1);
  CHECK(digest.links(0).megabytes() == 30);
  CHECK(digest.links(0).transit_ms() == 2);
  CHECK(digest.communication().types(digest.links(0).type()) == "reducescatter");
  CHECK(digest.communication().groups(0).position() == 1);
}

TEST_CASE_FIXTURE(DigestTest, "the memory curve is thinned without losing its peak") {
  std::vector<MemorySample> samples;
  for (int time = 1; time <= 5000; ++time) {
    samples.push_back({intern("MindSpore+GE"), {}, time, time == 777 ? 900 : 100, 1000});
  }
  samples.push_back({intern("APP"), {}, 5001, 0, 9999});
  feed("memory", samples);
  feed("allocations", std::vector<Allocation>{{intern("weights"), {}, 50, std::nullopt},
                                              {intern("scores"), {}, 30, 700, 800},
                                              {intern("scores"), {}, 40, 777, 800},
                                              {intern("freed"), {}, 500, 10, 777}});
  const digest::Memory memory = made().memory();
  CHECK(Numbers{memory.peak_allocated_bytes(), memory.peak_reserved_bytes(),
                memory.peak_time_ns()} == Numbers{900, 1000, 777});
  CHECK(memory.curve_time_ns_size() == 200);
  CHECK(std::ranges::max(memory.curve_allocated_bytes()) == 900);
  REQUIRE(memory.live_at_peak_size() == 2);
  CHECK(memory.live_at_peak(0).name() == "scores");
  CHECK(Numbers{memory.live_at_peak(0).bytes(), memory.live_at_peak(0).count()} == Numbers{70, 2});
}

TEST_CASE_FIXTURE(DigestTest, "MindData's figures and advice are kept") {
  feed("minddata", std::vector<DataOperatorSummary>{{.label = "Map(id=1)",
                                                     .workers = 4,
                                                     .queue_utilization_pct = 1.5,
                                                     .bottleneck_advice = "Add workers."}});
  const digest::DataPipeline pipeline = made().data_pipeline();
  CHECK(pipeline.bottleneck() == "Map(id=1)");
  CHECK(pipeline.advice(0) == "Add workers.");
  CHECK(pipeline.operators(0).queue_used_pct() == 1.5);
  CHECK_FALSE(pipeline.operators(0).has_cpu_pct_per_worker());
}

TEST_CASE("a stored digest is checked when it is read") {
  digest::Digest digest;
  digest.set_format(1);
  CHECK(parse_digest(digest.SerializeAsString()).digest->format() == 1);
  CHECK_THROWS_WITH(parse_digest("\xff\xff"), "the digest is damaged");
  digest.mutable_communication()->add_type(0);
  CHECK_THROWS_WITH(parse_digest(digest.SerializeAsString()), "the digest is damaged");
  digest.set_format(2);
  CHECK_THROWS_WITH(parse_digest(digest.SerializeAsString()),
                    "the digest has format 2, and this version of tracemill reads up to 1");
}

}  // namespace
}  // namespace tracemill
