cmake_minimum_required(VERSION 3.16)
project(idle_gaps LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(tracemill REQUIRED)

tracemill_add_plugin(idle_gaps idle_gaps.cpp)

enable_testing()
tracemill_add_plugin_test(idle_gaps test.cpp)
