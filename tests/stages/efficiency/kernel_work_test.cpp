#include "tracemill/ascend/kernel_work.hpp"

#include <optional>
#include <string_view>

#include "tests/support/check.hpp"

namespace tracemill::test {
namespace {

struct Shapes {
  struct Tensors {
    std::string_view inputs;
    std::string_view outputs;
    std::string_view input_types = "DT_BF16;DT_BF16;DT_BF16;DT_BF16";
    std::string_view input_formats = {};
    std::string_view output_types = "DT_BF16";
    std::string_view output_formats = {};
  };

  KernelWork work(std::string_view type, const Tensors& tensors,
                  std::string_view core = "AI_CORE") {
    return work_of({.name = symbols.intern(type),
                    .type = symbols.intern(type),
                    .core = symbols.intern(core),
                    .input_shapes = symbols.intern(tensors.inputs),
                    .input_types = symbols.intern(tensors.input_types),
                    .input_formats = symbols.intern(tensors.input_formats),
                    .output_shapes = symbols.intern(tensors.outputs),
                    .output_types = symbols.intern(tensors.output_types),
                    .output_formats = symbols.intern(tensors.output_formats)},
                   counters);
  }

  double flops(std::string_view type, const Tensors& tensors) { return work(type, tensors).flops; }

  std::optional<double> vector_bytes(std::string_view type, const Tensors& tensors) {
    return work(type, tensors, "AI_VECTOR_CORE").bytes;
  }

  SymbolPool symbols;
  KernelCounters counters;
};

TEST_CASE_FIXTURE(Shapes, "a product is 2mnk, whichever factor is transposed") {
  for (const char* inputs : {"30,50;50,70", "30,50;70,50", "50,30;50,70", "50,30;70,50;70"}) {
    CAPTURE(inputs);
    const KernelWork product = work("MatMulV3", {inputs, "30,70"});
    CHECK(product.flops == 2 * 30 * 50 * 70);
    CHECK(product.basis == FlopsBasis::shapes);
  }
  CHECK(flops("MatMulV2", {"50,30;50,50", "30,50"}) == 2 * 30 * 50 * 50);
  CHECK(flops("MatMulV2", {"30,50;30,50", "50,50"}) == 2 * 30 * 50 * 50);
  CHECK(flops("MatMulV2", {"30,50;30,50", "30,30"}) == 2 * 30 * 50 * 30);
}

TEST_CASE_FIXTURE(Shapes, "batches, groups and fused collectives count each row once") {
  constexpr double one = 2 * 30 * 50 * 70;
  CHECK(flops("BatchMatMulV2", {"4,2,30,50;4,2,50,70", "4,2,30,70"}) == 8 * one);
  CHECK(flops("BatchMatMulV2", {"8,30,50;50,70", "8,30,70"}) == 8 * one);
  CHECK(flops("BatchMatMulV2", {"30,50;8,50,70", "8,30,70"}) == 8 * one);
  CHECK(flops("AllGatherMatmul", {"30,50;50,70", "120,70"}) == 4 * one);
  CHECK(flops("MatmulReduceScatter", {"120,50;50,70", "30,70"}) == 4 * one);

  const KernelWork experts = work("GroupedMatmul", {"30,50;8,50,70", "30,70"});
  CHECK(experts.flops == one);
  CHECK(experts.basis == FlopsBasis::at_most);
  CHECK(flops("GroupedMatmul", {"30,50;30,70", "8,50,70"}) == one);
}

TEST_CASE_FIXTURE(Shapes, "the tiles of FRACTAL_NZ are undone, and their padding is not counted") {
  // 1,000 columns take 63 tiles.
  CHECK(flops("MatMulV2", {.inputs = "8,256;63,16,16,16",
                           .outputs = "8,1000",
                           .input_formats = "ND;FRACTAL_NZ"}) == 2 * 8 * 256 * 1000);
  CHECK(flops("MatMulV2", {.inputs = "16,2,16,16;32,16,16,16",
                           .outputs = "32,2,16,16",
                           .input_formats = "FORMAT_FRACTAL_NZ;FORMAT_FRACTAL_NZ",
                           .output_formats = "FORMAT_FRACTAL_NZ"}) == 2 * 32 * 256 * 512);
}

TEST_CASE_FIXTURE(Shapes, "a convolution and both its gradients do the same work") {
  constexpr double expected = 2.0 * (2 * 64 * 28 * 28) * (32 * 3 * 3);
  CHECK(flops("Conv2D", {"2,32,56,56;64,32,3,3", "2,64,28,28"}) == expected);
  CHECK(flops("Conv2DBackpropInput", {"4;64,32,3,3;2,64,28,28", "2,32,56,56"}) == expected);
  CHECK(flops("Conv2DBackpropFilter", {"2,32,56,56;4;2,64,28,28", "64,32,3,3"}) == expected);

  const KernelWork tiled = work("Conv2D", {.inputs = "2,2,56,56,16;18,4,16,16",
                                           .outputs = "2,4,28,28,16",
                                           .input_formats = "NC1HWC0;FRACTAL_Z",
                                           .output_formats = "NC1HWC0"});
  CHECK(tiled.flops == expected);
  CHECK(tiled.basis == FlopsBasis::at_most);
}

TEST_CASE_FIXTURE(Shapes, "attention is two products forward and five backward, in any layout") {
  // 2 sequences of 512, with 16 heads of 64 and 4 heads of keys.
  constexpr double product = 2.0 * 2 * 16 * 512 * 512 * 64;
  for (const char* inputs :
       {"2,16,512,64;2,4,512,64;2,4,512,64", "2,512,16,64;2,512,4,64;2,512,4,64",
        "2,512,1024;2,512,256;2,512,256", "512,2,1024;512,2,256;512,2,256"}) {
    CAPTURE(inputs);
    const Tensors tensors{.inputs = inputs, .outputs = "2,16,512,8", .output_types = "FLOAT"};
    CHECK(flops("FlashAttentionScore", tensors) == 2 * product);
    CHECK(flops("FlashAttentionScoreGrad", tensors) == 5 * product);
    CHECK(work("FlashAttentionScore", tensors).basis == FlopsBasis::at_most);
  }
  CHECK(flops("IncreFlashAttention", {"2,16,1,64;2,4,512,64;2,4,512,64", "2,16,1,64"}) ==
        2 * product / 512);
}

TEST_CASE_FIXTURE(Shapes, "what the shapes do not tell is not guessed") {
  const auto is_unknown = [&](std::string_view type, const Tensors& tensors) {
    return work(type, tensors, "MIX_AIC").basis == FlopsBasis::none;
  };
  CHECK(is_unknown("MyOwnKernel", {"30,50;50,70", "30,70"}));
  CHECK(is_unknown("FlashAttentionScore", {"900,16,64;900,16,64;900,16,64", "900,16,64"}));
  CHECK(is_unknown("PagedAttention", {"2,16,64;80,128,4,64;80,128,4,64", "2,16,64"}));
  for (const char* inputs : {"", "30,50", "30,50;60,70", "-1,50;50,70", "30,x;50,70", ";",
                             "30,0;0,70", "99999999999,99999999999;99999999999,70"}) {
    CAPTURE(inputs);
    CHECK(is_unknown("MatMulV2", {inputs, "30,70"}));
  }
  // Without the result, this is 30 by 30 or 50 by 50.
  CHECK(is_unknown("MatMulV2", {"30,50;30,50", ""}));
}

TEST_CASE_FIXTURE(Shapes, "the data type sets the speed of the cube units") {
  const auto speed = [&](std::string_view types) {
    return work("MatMulV2", {"32,64;64,32", "32,32", types}).speed;
  };
  CHECK(speed("FLOAT16;FLOAT16") == 1);
  CHECK(speed("INT8;INT8") == 2);
  CHECK(speed("DT_BF16;INT8") == 1);
  CHECK(speed("FLOAT;FLOAT") == 0.25);
}

TEST_CASE_FIXTURE(Shapes, "bytes are those of the tensors that a kernel passes through") {
  CHECK(vector_bytes("Cast", {"10,10", "10,10", "FLOAT"}) == 400 + 200);
  CHECK(vector_bytes("Add", {"10,10;;10", "10,10"}) == 200 + 20 + 200);
  CHECK(vector_bytes("GatherV2", {"9000,10;10", "10,10", "DT_BF16;INT64"}) == 2 * 200);
  CHECK(vector_bytes("ZerosLike", {"10,10", "10,10"}) == 200);
  CHECK(vector_bytes("ApplyAdamWV2", {"100;100;100;100", ""}) == (4 + 3) * 200);
  CHECK_FALSE(vector_bytes("ScatterUpdate", {"9000,10;10;10,10", "9000,10"}));
  CHECK_FALSE(vector_bytes("Add", {"10,10", "10,10", "UNDEFINED"}));
}

TEST_CASE("counters cap an upper bound and fill a gap, and leave an exact figure alone") {
  CHECK(with_executed({.basis = FlopsBasis::shapes, .flops = 100}, 60).flops == 100);
  CHECK(with_executed({.basis = FlopsBasis::at_most, .flops = 100}, 60).flops == 60);
  CHECK(with_executed({.basis = FlopsBasis::at_most, .flops = 100}, 130).flops == 100);
  CHECK(with_executed({}, 60).flops == 60);
  CHECK(with_executed({}, 60).basis == FlopsBasis::counters);
  CHECK(with_executed({}, 0).basis == FlopsBasis::none);
}

}  // namespace
}  // namespace tracemill::test
