cmake_minimum_required(VERSION 3.25)
project(tracemill VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Streaming analysis of Ascend profiler captures")

option(TRACEMILL_TESTS "Build the tests" ON)
option(TRACEMILL_BENCHMARKS "Build the micro-benchmarks" OFF)
option(TRACEMILL_FUZZERS "Build the libFuzzer targets; see tools/fuzz" OFF)
option(TRACEMILL_UNITY "Compile a folder at a time: quicker from scratch, slower after an edit" ON)
option(TRACEMILL_WERROR "Treat warnings as errors" OFF)
set(TRACEMILL_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
set(TRACEMILL_PROFILE "" CACHE STRING "generate or use: the two builds of tools/package")

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/embed.cmake)

add_subdirectory(proto)
add_subdirectory(engine)
add_subdirectory(stages)
add_subdirectory(tools)
include(cmake/install.cmake)

add_custom_target(layering COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}
                                   -P ${PROJECT_SOURCE_DIR}/cmake/layering.cmake)
add_dependencies(tracemill layering)

if(TRACEMILL_FUZZERS)
  add_subdirectory(tests/fuzz)
endif()

if(TRACEMILL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(TRACEMILL_BENCHMARKS)
  add_subdirectory(bench)
endif()
