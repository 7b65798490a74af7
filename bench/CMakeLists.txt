find_package(benchmark REQUIRED)

add_executable(tracemill_benchmarks stage_benchmarks.cpp)
target_link_libraries(tracemill_benchmarks PRIVATE tracemill_cli tracemill_core benchmark::benchmark)

# Only that they still run: timings on a shared machine prove nothing.
if(TRACEMILL_TESTS)
  add_test(NAME benchmarks COMMAND tracemill_benchmarks --benchmark_min_time=0 --small)
  set_tests_properties(benchmarks PROPERTIES LABELS full)
endif()
