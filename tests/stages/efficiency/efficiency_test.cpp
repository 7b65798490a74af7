// operator_efficiency.csv and the job's MFU, from a capture to `compare` and the nightly metrics.
#include "tracemill/ascend/efficiency.hpp"

#include <cstdint>
#include <string>
#include <vector>

#include "engine/files/file.hpp"
#include "engine/store/batch_codec.hpp"
#include "proto/analysis.pb.h"
#include "proto/digest.pb.h"
#include "stages/diagnosis/register.hpp"
#include "stages/efficiency/register.hpp"
#include "tests/stages/efficiency/kernel_job.hpp"
#include "tests/support/check.hpp"
#include "tracemill/testing.hpp"
#include "tracemill/text.hpp"

namespace tracemill::test {
namespace {

using doctest::Approx;

ListedKernel counted_product(double ms) {
  ListedKernel product = square_product(ms);
  product.mac_ms = 0.9;
  return product;
}

double mfu_pct(double tflop, double step_ms) {
  return 100 * tflop / (KernelJob::peak_tflops * step_ms / 1000);
}

TEST_CASE_FIXTURE(KernelJob, "each shape has its work in a step, its rates and what bounds it") {
  write({counted_product(1),
         counted_product(1),
         elementwise("Exp", 0.2),
         elementwise("Erf", 0.2),
         elementwise("Sort", 0.1),
         {"Cumsum", "AI_VECTOR_CORE", 0.5, "1000", "1000"}});
  CHECK(run("--set efficiency.memory_gb_s=1250").says("MFU: 55.9% of 164 TFLOP/s\n"));
  const simdjson::dom::element efficiency = summary()["efficiency"];
  CHECK(double(efficiency["peak_tflops"]) == Approx(peak_tflops));
  CHECK(text_of(efficiency["peak_from"]) == "counters");
  CHECK(double(efficiency["tflop_per_step"]) == Approx(2 * square_tflop).epsilon(1e-3));

  const auto number = [&](const char* type, const char* column) {
    return std::stod(cell(type, column));
  };
  CHECK(number("MatMulV3", "calls") == 2);
  CHECK(number("MatMulV3", "flops") == Approx(2e12 * square_tflop));
  CHECK(number("MatMulV3", "executed_flops") == Approx(2 * 0.9e9 * peak_tflops));
  CHECK(number("MatMulV3", "peak_pct") == Approx(mfu_pct(square_tflop, 1)));
  CHECK(cell("MatMulV3", "bound") == "arithmetic");
  CHECK(cell("Exp", "flops").empty());
  CHECK(number("Exp", "bytes") == 200e6);
  CHECK(number("Exp", "gb_s") == Approx(1000));
  CHECK(number("Exp", "memory_ms") == Approx(0.16));
  CHECK(cell("Exp", "bound") == "memory");
  CHECK(cell("Cumsum", "bound") == "neither");
}

TEST_CASE_FIXTURE(KernelJob, "a chip whose peak nothing gives has no MFU until it is stated") {
  write({square_product(2)});
  CHECK(run().says("MFU: unknown; see the notes"));
  CHECK_CONTAINS(notes(), "Neither info.json nor the counters give the peak of rank 0.");
  CHECK(summary()["efficiency"]["peak_tflops"].is_null());
  CHECK(summary()["efficiency"]["mfu_pct"].is_null());
  CHECK(cell("MatMulV3", "peak_pct").empty());
  CHECK(std::stod(cell("MatMulV3", "tflops")) == Approx(500 * square_tflop));

  run("--set efficiency.peak_tflops=163.84");
  CHECK(text_of(summary()["efficiency"]["peak_from"]) == "option");
  CHECK(double(summary()["efficiency"]["mfu_pct"]) ==
        Approx(mfu_pct(square_tflop, 2)).epsilon(1e-3));

  run("--set efficiency.peak_tflops=10");
  CHECK(summary()["efficiency"]["mfu_pct"].is_null());
  CHECK_CONTAINS(notes(), "The FLOPs of rank 0 exceed the peak");
}

TEST_CASE_FIXTURE(KernelJob, "products that outrun the peak discredit it, however idle the job") {
  write({square_product(1), elementwise("Add", 9)});
  run("--set efficiency.peak_tflops=100");
  CHECK(summary()["efficiency"]["mfu_pct"].is_null());
  CHECK_CONTAINS(notes(), "exceed the peak");
}

TEST_CASE_FIXTURE(KernelJob, "only kernels that stream their bytes show the memory's rate") {
  write({square_product(4)});
  run();
  CHECK(summary()["efficiency"]["memory_gb_s"].is_null());
  CHECK(cell("MatMulV3", "bound").empty());

  write({square_product(4), {"MatMulV2", "AI_CORE", 1, "1,5000;5000,100000", "1,100000"}});
  run("--force");
  CHECK(double(summary()["efficiency"]["memory_gb_s"]) == Approx(1000).epsilon(1e-3));
  CHECK(cell("MatMulV2", "bound") == "memory");
}

TEST_CASE_FIXTURE(KernelJob, "an unknown operator is priced by its counters, or else is listed") {
  ListedKernel unknown{"MyOwnKernel", "MIX_AIC", 3, "4096,4096", "4096,4096"};
  double tflop = square_tflop;
  SUBCASE("with counters") {
    unknown.mac_ms = 1;
    tflop += peak_tflops / 1000;
    write({counted_product(1), unknown});
    run();
    CHECK(cell("MyOwnKernel", "flops_from") == "counters");
    CHECK(notes() == "[]");
  }
  SUBCASE("without") {
    write({counted_product(1), unknown});
    CHECK(run().says("see the notes"));
    CHECK(cell("MyOwnKernel", "flops").empty());
    CHECK(cell("MyOwnKernel", "bound").empty());
    CHECK(text_of(summary()["efficiency"]["unpriced"].at(0)["type"]) == "MyOwnKernel");
    CHECK_CONTAINS(notes(), "matrix kernels that take up to 3.00 ms a step");
  }
  CHECK(double(summary()["efficiency"]["mfu_pct"]) == Approx(mfu_pct(tflop, 4)).epsilon(1e-3));
}

TEST_CASE_FIXTURE(KernelJob, "counters cap masked attention, and without them it is a bound") {
  const std::string heads = "1,32,4096,128";
  ListedKernel attention{"FlashAttentionScore", "MIX_AIC", 2, heads + ";" + heads + ";" + heads,
                         heads};
  write({counted_product(1), attention});
  run();
  CHECK(std::stod(cell("FlashAttentionScore", "flops")) == Approx(2e12 * square_tflop));
  CHECK_CONTAINS(notes(), "67% of the FLOPs are an upper bound");

  attention.mac_ms = 1;
  write({counted_product(1), attention});
  run("--force");
  CHECK(std::stod(cell("FlashAttentionScore", "flops")) == Approx(1e9 * peak_tflops));
  CHECK(notes() == "[]");
}

TEST_CASE_FIXTURE(KernelJob, "INT8 is held to twice the peak") {
  ListedKernel quantized = counted_product(1);
  quantized.data_type = "INT8";
  write({quantized});
  run();
  CHECK(double(summary()["efficiency"]["mfu_pct"]) ==
        Approx(mfu_pct(square_tflop / 2, 1)).epsilon(1e-3));
}

TEST_CASE_FIXTURE(KernelJob, "more shapes than a digest lists still add up") {
  std::vector<ListedKernel> kernels;
  double tflop = 0;
  for (int rows = 1001; rows <= 1300; ++rows) {
    const std::string left = std::to_string(rows) + ",4096";
    kernels.push_back({"MatMulV3", "AI_CORE", 1, left + ";4096,4096", left});
    tflop += square_tflop * rows / 4096;
  }
  write(kernels);
  run();
  CHECK(double(summary()["efficiency"]["tflop_per_step"]) == Approx(tflop).epsilon(1e-4));
  CHECK(cell("MatMulV3", "input_shapes").empty());
  CHECK(std::stod(cell("MatMulV3", "calls")) == 300 - 256);
}

TEST_CASE_FIXTURE(KernelJob, "a damaged kernel table does not lower the MFU") {
  write({counted_product(1)}, 0);
  write({counted_product(1)}, 1);
  const std::string path = "job/rank_1_ascend_pt/ASCEND_PROFILER_OUTPUT/kernel_details.csv";
  const std::string table = folder.read(path);
  folder.write(path, table.substr(0, table.rfind("AI_CORE")));
  CHECK(run().status == 3);
  CHECK(double(summary()["efficiency"]["mfu_pct"]) ==
        Approx(mfu_pct(square_tflop, 1)).epsilon(1e-3));
  CHECK_CONTAINS(notes(), "The FLOPs of rank 1 are left out");
}

double gauge(const std::string& metrics, const std::string& name) {
  const std::size_t line = metrics.find("\ntracemill_" + name + "{");
  REQUIRE_MESSAGE(line != std::string::npos, metrics);
  return std::stod(metrics.substr(metrics.find("} ", line) + 2));
}

TEST_CASE_FIXTURE(KernelJob, "a simulated job's MFU reaches compare, the history and Prometheus") {
  const auto true_mfu = [&](const std::string& name, const std::string& options) {
    synth(name, "--chip=910B4 --truth=" + folder.path("truth.json") + " " + options);
    simdjson::dom::parser parser;
    return double(parser.parse(folder.read("truth.json"))["efficiency"]["mfu_pct"]);
  };
  const double before = true_mfu("a", "");
  const double after = true_mfu("b", "--plant=aicpu:ms=60 --start-time=2025-10-10");
  const auto night = [&](const std::string& name) {
    return run_tracemill({"nightly", folder.path(name), "--store", folder.path("store"), "--job",
                          "j", "--label", name});
  };
  CHECK(night("a").status == 0);
  CHECK(gauge(folder.read("store/j.prom"), "mfu_ratio") * 100 == Approx(before).epsilon(0.005));
  const Finished compared = run_tracemill(
      {"compare", folder.path("store/j/a"), folder.path("b"), "--csv", folder.path("changes.csv")});
  CHECK(compared.says("MFU went from"));
  CHECK_CONTAINS(folder.read("changes.csv"), "\nefficiency,MFU,");

  folder.remove("store/j/a");  // the baseline is the history's
  CHECK(night("b").status == 4);
  simdjson::dom::parser parser;
  const simdjson::dom::element night_b = parser.parse(folder.read("store/j/b/summary.json"));
  CHECK(text_of(night_b["efficiency"]["peak_from"]) == "info.json");
  const simdjson::dom::element change = night_b["regression"]["efficiency"];
  CHECK(double(change["baseline_mfu_pct"]) == Approx(before).epsilon(0.005));
  CHECK(double(change["mfu_pct"]) == Approx(after).epsilon(0.005));
  CHECK_CONTAINS(folder.read("store/j.md"), "MFU went from");
  const std::string metrics = folder.read("store/j.prom");
  CHECK(gauge(metrics, "mfu_ratio") * 100 == Approx(after).epsilon(0.005));
  CHECK(gauge(metrics, "top_opportunity_cost_seconds") * 1000 == Approx(60).epsilon(0.05));
}

TEST_CASE_FIXTURE(KernelJob, "a night without an MFU exports none, and is compared with none") {
  write({square_product(2)});
  CHECK(
      run_tracemill({"nightly", folder.path("job"), "--store", folder.path("store"), "--job", "j"})
          .status == 0);
  CHECK_FALSE(contains(folder.read("store/j.prom"), "mfu"));
  run("--set efficiency.peak_tflops=200");
  const Finished compared = run_tracemill({"compare", folder.path("out"), folder.path("job")});
  CHECK(compared.says("Unchanged"));
  CHECK_FALSE(compared.says("MFU"));
}

TEST_CASE("the first release's digests are still judged, and say what they lack") {
  SymbolPool symbols;
  StageTest diagnosis(register_diagnosis_stages, "diagnosis");
  StageTest efficiency(register_efficiency_stages, "efficiency");
  for (const std::string& path :
       engine::list_folder(built_file("stored_fixtures/version_1/out/.tracemill/captures"))) {
    if (!path.ends_with(".edge")) continue;
    // One batch, after its length.
    const Batch<DigestRecord> digests(
        engine::decode_batch(engine::read_file(path).substr(sizeof(std::uint64_t)),
                             &record_type<DigestRecord>(), symbols));
    const int rank = DigestView(digests[0]).rank();
    diagnosis.rank(rank).feed("digests", digests);
    efficiency.rank(rank).feed("digests", digests);
  }
  // A merge runs the shards' own pipeline, so the diagnosis alone must say it.
  const StageResult diagnosed = diagnosis.run();
  const AnalysisView view(diagnosed.records<AnalysisRecord>().at(0));
  CHECK(view.findings().at(0).kind == "slow_compute");
  CHECK(view.ranks_with_limit("no_kernel_work") == std::vector{0, 1});

  efficiency.feed_from_job("analysis", diagnosed.batches.at(0));
  const AnalysisRecord result = efficiency.run().records<AnalysisRecord>().at(0);
  CHECK_FALSE(result.analysis->efficiency().has_mfu_pct());
  CHECK_CONTAINS(result.analysis->efficiency().notes(0), "Analyse the captures again");
}

}  // namespace
}  // namespace tracemill::test
