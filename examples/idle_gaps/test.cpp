#include <cstdio>

#include "tracemill/ascend/kernels.hpp"
#include "tracemill/ascend/timeline.hpp"
#include "tracemill/plugin.hpp"
#include "tracemill/testing.hpp"

using namespace tracemill;

int main() {
  StageTest test(tracemill_plugin()->register_stages, "idle_gaps");
  // Busy from 1 to 5, 6 to 7, 17 to 18 and 21 to 22 microseconds.
  std::vector<Kernel> kernels{
      {.name = test.intern("Adam"), .start = 21'000, .duration = 1'000},
      {.name = test.intern("AllReduce"), .start = 1'000, .duration = 4'000},
      {.name = test.intern("Hidden"), .start = 2'000, .duration = 1'000},
      {.name = test.intern("Add"), .start = 6'000, .duration = 1'000},
      {.name = test.intern("MatMul"), .start = 17'000, .duration = 1'000},
  };
  std::vector<HostRange> ranges{
      {.name = test.intern("Step"), .start = 0, .duration = 18'000},
      {.name = test.intern("GetNext"), .start = 6'000, .duration = 10'000},
  };
  test.option("count", "2").feed("kernels", std::move(kernels)).feed("host", std::move(ranges));

  const std::string table = test.run().table();
  if (table ==
      "start_us,duration_us,kernel_before,kernel_after,host_activity,host_overlap_us\n"
      "7.000,10.000,Add,MatMul,GetNext,9.000\n"
      "18.000,3.000,MatMul,Adam,,0.000\n") {
    return 0;
  }
  std::printf("wrong gaps:\n%s", table.c_str());
  return 1;
}
