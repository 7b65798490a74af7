// Kernels without text, their counters and kinds, and what crosses to the job.
#include <array>

#include "stages/kernels/register.hpp"
#include "tests/support/check.hpp"
#include "tests/support/command.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/kernel_counters.hpp"
#include "tracemill/ascend/kernel_kinds.hpp"
#include "tracemill/ascend/minddata.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/testing.hpp"

namespace tracemill {
namespace {

/// As a database's reader would be.
struct TextlessReader {
  explicit TextlessReader(Context& given) : context(given) {}

  void finish() {
    SpanStore store(context, "counters");
    KernelCounterWriter counters(store, context.symbols(),
                                 {"OP State", "aic_mac_time(us)", "New(KB)"});
    std::vector<Kernel> kernels;
    for (const Value& time : {Value::of_real(2.5), Value()}) {
      kernels.push_back({.name = context.symbols().intern("mm"), .start = 1000, .task_id = 4});
      counters.add(kernels, std::array{Value::of_view("static"), time, Value::of_integer(7)});
    }
    counters.attach(kernels);
    context.emit(std::move(kernels));
  }

  Context& context;
};

template <class Record>
struct AtJob {
  explicit AtJob(Context& given) : context(given) {}
  void take(const Batch<Record>& records) { context.emit(records); }

  static void declare(Registry& registry) {
    registry.add<AtJob>("at_job", Scope::job, "")
        .input("in", &AtJob::take, "")
        .template output<Record>("");
  }

  Context& context;
};

void declare_textless(Registry& registry) {
  registry.add<TextlessReader>("textless", Scope::capture, "").output<Kernel>("");
}

std::string cell_of(const Rows& rows, std::size_t row, std::string_view column) {
  return rows.cell(row, find_column(rows.columns(), column).value()).to_string();
}

TEST_CASE("counters are named in lower case") {
  CHECK(counter_name("aic_mac_time(us)") == "aic_mac_time_us");
  CHECK(counter_name("aic_l1_read_bw(GB/s)") == "aic_l1_read_bw_gb_s");
  CHECK(counter_name("cube_utilization(%)") == "cube_utilization_pct");
}

TEST_CASE("a reader without text gives kernels counters, for columns, C++ and kernel_details") {
  StageTest reader(declare_textless, "textless");
  const StageResult read = reader.run();
  const Rows& rows = read.batches.at(0);
  CHECK(cell_of(rows, 0, "aic_mac_time_us") == "2.5");
  CHECK(cell_of(rows, 1, "aic_mac_time_us") == "");
  CHECK(cell_of(rows, 0, "aiv_time_us") == "");
  CHECK(cell_of(rows, 0, "other_counters") == "new_kb=7");
  CHECK(KernelCounters().read(read.records<Kernel>().at(1), KernelCounter("new_kb")) == 7);

  StageTest writer(register_kernels_stages, "kernel_details_writer");
  const std::string file = writer.feed("kernels", read.records<Kernel>())
                               .run()
                               .files.at("rank_0/ASCEND_PROFILER_OUTPUT/kernel_details.csv");
  CHECK_CONTAINS(file,
                 ",vector_fops,OP State,aic_mac_time(us),New(KB)\nN/A,4,N/A,mm,N/A,N/A,1.000,");
  CHECK_CONTAINS(file, ",static,2.5,7\n");
  CHECK(file.ends_with(",static,N/A,7\n"));
}

TEST_CASE("a kernel crosses to the job whole, in one capture after another") {
  for (const std::string ratio : {"0.25", "0.75"}) {
    StageTest reader(register_kernels_stages, "op_summary_reader");
    reader.file("op_summary_0_1_3.csv",
                "Step ID,Task ID,Op Name,Task Start Time(us),Task Duration(us),Input Shapes,"
                "aiv_vector_fops,aic_mac_ratio,\"a,b\"\n5,6,mm,1,2,\"\"\"3,4\"\"\",8," +
                    ratio + ",9\n",
                role::op_summary);
    const StageResult before = reader.run();
    StageTest job(AtJob<Kernel>::declare, "at_job");
    const StageResult after = job.feed("in", before.records<Kernel>()).run();
    for (const Column& column : record_type<Kernel>().columns) {
      CHECK(cell_of(after.batches.at(0), 0, column.name) ==
            cell_of(before.batches.at(0), 0, column.name));
    }
    CHECK(cell_of(after.batches.at(0), 0, "aic_mac_ratio") == ratio);
    const Kernel crossed = after.records<Kernel>().at(0);
    CHECK(crossed.vector_fops == 8);
    CHECK(crossed.header == before.records<Kernel>().at(0).header);
    CHECK(crossed.row.load() == before.records<Kernel>().at(0).row.load());
  }
}

template <class Record>
Record after_crossing(const Record& record) {
  StageTest job(AtJob<Record>::declare, "at_job");
  return job.feed("in", std::vector{record}).run().template records<Record>().at(0);
}

TEST_CASE("records with lists cross to the job whole") {
  CHECK(after_crossing(Iteration{.reductions = {{1, 2}, {3, 4}}}).reductions.at(1).duration == 4);
  const DataOperator profiled = after_crossing(DataOperator{.children = {1, 2},
                                                            .queue_samples = {0, 5},
                                                            .sampling_interval_ms = 10,
                                                            .fully_profiled = true});
  CHECK(profiled.children == std::vector<std::int64_t>{1, 2});
  CHECK(profiled.queue_samples == std::vector<std::int64_t>{0, 5});
  CHECK(profiled.sampling_interval_ms == 10);
  CHECK(profiled.fully_profiled);
  const DataOperatorSummary summary =
      after_crossing(DataOperatorSummary{.children = {3}, .push_time_ms = 2});
  CHECK(summary.children == std::vector<std::int64_t>{3});
  CHECK(summary.push_time_ms == 2);
}

TEST_CASE("kernel kinds") {
  SymbolPool pool;
  const auto kind = [&](const char* name, const char* type, const char* core) {
    return to_string(kind_of({pool.intern(name), pool.intern(type), pool.intern(core)}));
  };
  CHECK(kind("hcom_allReduce__1_0_1", "hcom_allReduce_", "COMMUNICATION") == "communication");
  CHECK(kind("allreduceAicpuKernel", "allreduceAicpuKernel", "AI_CPU") == "drives_communication");
  CHECK(kind("a", "Cast", "AI_CPU") == "aicpu");
  CHECK(kind("a", "Cast", "AI_VECTOR_CORE") == "conversion");
  CHECK(kind("a", "MatMulV3", "AI_CORE") == "matrix");
  CHECK(kind("aclnnMatmul_MatMulCommon", "N/A", "N/A") == "matrix");
  CHECK(kind("a", "Custom", "MIX_AIC") == "matrix");
  CHECK(kind("a", "Add", "AI_CORE") == "vector");
  CHECK(kind("a", "DSARandomUniform", "DSA_SQE") == "other");
}

TEST_CASE("kernel_table_check: a table that the other files contradict is damaged") {
  StageTest test(register_kernels_stages, "kernel_table_check");
  test.file("k.csv", "", role::kernel_details);
  test.feed("kernels", std::vector<Kernel>{{.duration = 1'000'000},
                                           {.core = test.intern("HCCL"), .duration = 9'000'000}});
  const auto problems = [&](std::int64_t calls, Nanoseconds computing) {
    test.feed("statistics", std::vector<OperatorStatistic>{{.count = calls}});
    return test.feed("step_times", std::vector<StepTime>{{.computing = computing}})
        .run()
        .problem_lines();
  };
  SUBCASE("they agree") {
    CHECK(problems(1, 1'020'000) == "");
  }
  SUBCASE("by count") {
    CHECK_CONTAINS(
        problems(2, 0),
        "damage kernel_rows_missing: k.csv: lists 1 compute kernel where op_statistic counts 2");
  }
  SUBCASE("by time") {
    CHECK_CONTAINS(problems(0, 2'000'000),
                   "lists 1.000 ms of compute kernels where the steps computed for 2.000 ms");
  }
}

TEST_CASE("a kernel table that ends at a whole row makes the run partial, and accuses nobody") {
  const test::Folder folder;
  REQUIRE(test::run_tracemill({"synth", folder.path("job"), "--ranks", "4", "--layers", "1",
                               "--steps", "3", "--analysed"})
              .status == 0);
  for (const std::string& file : folder.list("job")) {
    if (!file.ends_with("/kernel_details.csv")) continue;
    const std::string table = folder.read("job/" + file);
    folder.write("job/" + file, table.substr(0, table.find('\n', table.size() / 3) + 1));
    break;
  }
  CHECK(test::run_tracemill({"run", folder.path("job"), "-o", folder.path("out"), "-p", "cluster"})
            .status == 3);
  CHECK_CONTAINS(folder.read("out/summary.json"), "kernel_rows_missing");
  CHECK_CONTAINS(folder.read("out/summary.json"), R"("findings":[])");
}

}  // namespace
}  // namespace tracemill
