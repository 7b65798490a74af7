# Building plugins. This file is installed, and loaded by find_package(tracemill).

# tracemill_add_plugin(NAME SOURCE...) builds NAME.so. It links no library of tracemill's, since
# the program that loads it holds the functions that the headers declare.
function(tracemill_add_plugin name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE tracemill::sdk)
  # Hidden symbols keep two plugins' classes of one name apart.
  set_target_properties(${name} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden
                                           VISIBILITY_INLINES_HIDDEN ON)
endfunction()

# tracemill_add_plugin_test(NAME SOURCE...) builds the program NAME_test from the sources and the
# plugin NAME's own code, and gives it to CTest.
function(tracemill_add_plugin_test name)
  add_executable(${name}_test ${ARGN} $<TARGET_OBJECTS:${name}>)
  target_link_libraries(${name}_test PRIVATE tracemill::testing
                                             $<TARGET_PROPERTY:${name},LINK_LIBRARIES>)
  add_dependencies(${name}_test ${name})
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()
