cmake_minimum_required(VERSION 3.16)
project(loss_log LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(tracemill REQUIRED)

tracemill_add_plugin(loss_log loss_log.cpp)

enable_testing()
tracemill_add_plugin_test(loss_log test.cpp)
