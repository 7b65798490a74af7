cmake_minimum_required(VERSION 3.16)
project(my_plugin LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(tracemill REQUIRED)

tracemill_add_plugin(my_plugin my_plugin.cpp)

enable_testing()
tracemill_add_plugin_test(my_plugin test.cpp)
