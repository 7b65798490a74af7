find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)

# Tests spend their time in the product's code; optimising their own only slows the build.
add_compile_options(-O0)

tracemill_sources(sources support engine stages tools end_to_end)
add_executable(tracemill_tests main.cpp ${sources})
tracemill_compile_by_folder(tracemill_tests)
target_link_libraries(tracemill_tests PRIVATE tracemill_cli tracemill_core doctest::doctest
                      rapidcheck PkgConfig::zstd)
set_target_properties(tracemill_tests PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(tracemill_tests tracemill)

foreach(folder engine stages tools end_to_end)
  add_test(NAME ${folder} COMMAND tracemill_tests --source-file=*/tests/${folder}/*)
  set_tests_properties(${folder} PROPERTIES FAIL_REGULAR_EXPRESSION "test cases: +0 ")
endforeach()

# A folder that builds fixtures of its own, such as plugins, says so in its fixtures.cmake.
file(GLOB_RECURSE fixture_lists CONFIGURE_DEPENDS fixtures.cmake)
foreach(fixture_list IN LISTS fixture_lists)
  include(${fixture_list})
endforeach()

# Slow tests that need outside programs. They may be skipped, by exit status 77, but never in CI.
file(GLOB full_tests CONFIGURE_DEPENDS full/*_test.py full/*_test.sh)
foreach(script IN LISTS full_tests)
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME ${name} COMMAND ${script} ${PROJECT_BINARY_DIR}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES LABELS full TIMEOUT 2400)
  if(NOT DEFINED ENV{CI})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endforeach()
# Its real captures are not in the repository, so CI may lack them too.
set_tests_properties(diagnosis_test PROPERTIES SKIP_RETURN_CODE 77)
