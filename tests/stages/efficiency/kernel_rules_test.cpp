// The rules memory_bound, slow_matrix, conversion and aicpu, and a user's own.
#include <filesystem>
#include <string>
#include <vector>

#include "tests/stages/diagnosis/job_script.hpp"
#include "tests/stages/efficiency/kernel_job.hpp"
#include "tests/support/check.hpp"
#include "tracemill/ascend/efficiency.hpp"
#include "tracemill/text.hpp"

namespace tracemill::test {
namespace {

using doctest::Approx;

struct RuledJob : KernelJob {
  /// The one opportunity of that kind.
  simdjson::dom::element only(std::string_view kind) const {
    const auto found = opportunities(kind);
    REQUIRE_MESSAGE(found.size() == 1, simdjson::minify(summary()["opportunities"]));
    return found[0];
  }

  void check_price(std::string_view kind, double cost_ms, double saving_ms) const {
    CHECK(double(only(kind)["cost_ms"]) == Approx(cost_ms).epsilon(1e-3));
    CHECK(double(only(kind)["saving_ms"]) == Approx(saving_ms).epsilon(1e-3));
  }
};

TEST_CASE_FIXTURE(RuledJob, "a run of vector kernels is priced as its longest alone") {
  const ListedKernel labels{"Less", "AI_VECTOR_CORE", 0.01, "5000", "5000"};
  write({square_product(1), elementwise("Cast", 0.2), elementwise("Sub", 0.2), labels,
         elementwise("Exp", 0.3), elementwise("RealDiv", 0.2)});
  run();
  check_price("memory_bound", 0.9, 0.6);
  const simdjson::dom::element fusion = only("memory_bound");
  CHECK(text_of(fusion["operators"].at(0)["type"]) == "Exp");
  CHECK_CONTAINS(text_of(fusion["message"]), "Runs of 4 vector kernels");
  CHECK_CONTAINS(text_of(fusion["advice"]), "npu_cross_entropy_loss");

  run("--set memory_bound.least_kernels=5");
  CHECK(opportunities("memory_bound").empty());
}

TEST_CASE_FIXTURE(RuledJob, "vector kernels that no fusion would help make no run") {
  std::vector kernels{elementwise("Exp", 0.2), elementwise("Mul", 0.2)};
  std::string options;
  SUBCASE("a product parts them") {
    kernels.insert(kernels.begin() + 1, square_product(0.01));
    kernels.push_back(square_product(0.01));
  }
  SUBCASE("their tensors differ") {
    kernels[1].inputs = kernels[1].outputs = "5000,9000";
  }
  SUBCASE("one type loops over tensors") {
    kernels[0].type = "Mul";
  }
  SUBCASE("one is a cast") {
    kernels[0].type = "Cast";
  }
  SUBCASE("the memory is not their limit") {
    options = "--set efficiency.memory_gb_s=5000";
  }
  write(kernels);
  run(options);
  CHECK(opportunities("memory_bound").empty());
}

TEST_CASE_FIXTURE(RuledJob, "a slow shape is priced at the rate of the rank's best") {
  const ListedKernel odd{"MatMulV2", "AI_CORE", 4, "4096,4100;4100,4096", "4096,4096"};
  write({square_product(1), odd, elementwise("Add", 0.2)});
  run();
  check_price("slow_matrix", 4, 4 - 4100.0 / 4096);
  CHECK_CONTAINS(text_of(only("slow_matrix")["message"]), "(34 against 137 TFLOP/s)");
  CHECK_CONTAINS(text_of(only("slow_matrix")["advice"]), "4,100 is not a multiple of 512 bytes");
}

TEST_CASE_FIXTURE(RuledJob, "matrix kernels that are as fast as they can be are not slow") {
  ListedKernel other = square_product(4);
  SUBCASE("reading its weights takes that long") {
    other = {"MatMulV2", "AI_CORE", 1, "1,4096;4096,120000", "1,120000"};
  }
  SUBCASE("32 bits have a quarter of the rate") {
    other.data_type = "FLOAT";
  }
  SUBCASE("it waits for other ranks") {
    other.type = "MatmulAllReduce";
  }
  write({square_product(1), other, elementwise("Add", 0.2)});
  run();
  CHECK(opportunities("slow_matrix").empty());
}

TEST_CASE_FIXTURE(RuledJob, "a slow chip is not taken for slow shapes") {
  write({square_product(1)}, 0);
  write({square_product(3)}, 1);
  run();
  CHECK(opportunities("slow_matrix").empty());
}

TEST_CASE_FIXTURE(RuledJob, "conversions count while they run alone, unless they are ignored") {
  ListedKernel hidden = elementwise("TransData", 0.5);
  hidden.is_aside = true;
  write({hidden, square_product(1), elementwise("Transpose", 0.6), elementwise("Cast", 0.2)});
  run();
  check_price("conversion", 0.8, 0.8);
  CHECK(text_of(only("conversion")["advice"]).starts_with("Transpose: "));
  CHECK_FALSE(contains(text_of(only("conversion")["advice"]), "TransData"));

  run("--set conversion.ignore=[Transpose]");
  check_price("conversion", 0.2, 0.2);
}

TEST_CASE_FIXTURE(RuledJob, "the AI CPU's operators count, unless they wait or communicate") {
  write({{"GetNext", "AI_CPU", 1},
         {"allreduceAicpuKernel", "AI_CPU", 1},
         {"IndexPut", "AI_CPU", 3, "5000,10000", "5000,10000"},
         elementwise("Add", 0.2)});
  run();
  check_price("aicpu", 3, 2.8);
  CHECK_CONTAINS(text_of(only("aicpu")["advice"]), "torch.where");
}

TEST_CASE("speeding up kernels that nobody waits for saves nothing") {
  JobScript job(2);
  job.data_parallel(3, [&](int rank, int) { job.compute(rank, rank == 1 ? 20 : 15); });
  const AnalysisRecord analysis = job.record();
  const auto price = [&](int rank, double saved_ms) {
    KernelSavings savings;
    savings.add(rank, {"Cast", "", 8}, saved_ms);
    return savings.price(analysis, {"conversion", "Casts", "If they were gone", ""});
  };
  CHECK(price(0, 8).empty());
  CHECK(price(1, 0.2).empty());  // under 1% of the step
  CHECK(price(1, 8).at(0).message ==
        "Casts take 8.00 ms a step on rank 1. If they were gone, the step would be 5.00 ms "
        "shorter.");
}

TEST_CASE_FIXTURE(RuledJob, "each planted kind is priced as the job with the change would run") {
  for (const std::string kind : {"memory_bound", "slow_matrix", "conversion", "aicpu"}) {
    CAPTURE(kind);
    synth("job", "--analysed --plant=" + kind + " --truth=" + folder.path("truth.json"));
    run("--force");
    simdjson::dom::parser parser;
    const double truth =
        parser.parse(folder.read("truth.json"))["opportunities"].at(0)["saving_ms"];
    CHECK(double(only(kind)["saving_ms"]) / truth == Approx(1).epsilon(0.05));
  }
}

TEST_CASE_FIXTURE(RuledJob, "a rank without a kernel table is taken to be like its peers") {
  synth("job", "--analysed --plant=aicpu:ms=20");
  for (const std::string& file : folder.list("job")) {
    if (!file.ends_with("kernel_details.csv")) continue;
    folder.remove("job/" + file);
    break;
  }
  run();
  CHECK(simdjson::minify(only("aicpu")["ranks"]) == "[0,1]");
  CHECK(double(only("aicpu")["saving_ms"]) == Approx(20).epsilon(0.05));
  CHECK_CONTAINS(text_of(only("aicpu")["message"]), "are unknown, and taken to be like its peers'");
}

TEST_CASE_FIXTURE(RuledJob, "a well-tuned job gets no advice") {
  REQUIRE(
      run_tracemill({"synth", folder.path("job"), "--preset=well-tuned", "--analysed"}).status ==
      0);
  run();
  CHECK(simdjson::minify(summary()["opportunities"]) == "[]");
  CHECK(text_of(summary()["assessment"]["state"]) == "healthy");
}

TEST_CASE_FIXTURE(RuledJob, "inputs+ on the assessment adds a plugin's rule, and null drops one") {
  ListedKernel wide = square_product(4);
  wide.data_type = "FLOAT";
  write({wide, elementwise("Cast", 0.2)});
  std::filesystem::create_symlink(built_file("example_plugins"), folder.path("build"));
  std::filesystem::copy(built_file("example_plugins/float32_products.yaml"), folder.path("p.yaml"));
  CHECK(run("", folder.path("p.yaml")).says("Matrix kernels in 32 bits (MatMulV3) take 4.00 ms"));
  check_price("float32_products", 4, 3);
  CHECK(text_of(summary()["opportunities"].at(1)["kind"]) == "conversion");

  run("", folder.write("fewer.yaml", "extends: p.yaml\ntransforms: {conversion: null}"));
  CHECK(opportunities("conversion").empty());
  check_price("float32_products", 4, 3);
}

}  // namespace
}  // namespace tracemill::test
