cmake_minimum_required(VERSION 3.16)
project(float32_products LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(tracemill REQUIRED)

tracemill_add_plugin(float32_products float32_products.cpp)

# A rule needs a diagnosis to replay, so its test runs the program on a capture of three kernels.
enable_testing()
find_program(TRACEMILL tracemill)
add_test(NAME float32_products COMMAND ${TRACEMILL} run sample -o ${PROJECT_BINARY_DIR}/out
         -p pipeline.yaml WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(float32_products PROPERTIES PASS_REGULAR_EXPRESSION
                     "in 32 bits .MatMulV3. take 4.00 ms.*3.00 ms shorter")
