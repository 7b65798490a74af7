#include <cstdio>

#include "tracemill/ascend/kernels.hpp"
#include "tracemill/plugin.hpp"
#include "tracemill/testing.hpp"

using namespace tracemill;

int main() {
  StageTest test(tracemill_plugin()->register_stages, "my_plugin");
  std::vector<Kernel> kernels{
      {.core = test.intern("AI_CPU"), .duration = 7'000},
      {.core = test.intern("AI_CORE"), .duration = 1'500},
      {.core = test.intern("AI_CORE"), .duration = 2'000},
  };
  const StageResult result = test.feed("kernels", std::move(kernels)).run();

  const std::string actual = result.table() + result.problem_lines();
  const std::string expected =
      "core,kernels,total_us\n"
      "AI_CORE,2,3.500\n"
      "AI_CPU,1,7.000\n";
  if (actual == expected) return 0;
  std::printf("expected:\n%sgot:\n%s", expected.c_str(), actual.c_str());
  return 1;
}
