find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)

# Tests spend their time in the product's code; optimising their own only slows the build.
add_compile_options(-O0)

tracemill_sources(sources support engine stages tools end_to_end)
add_executable(tracemill_tests main.cpp ${sources})
target_link_libraries(tracemill_tests PRIVATE tracemill_cli tracemill_core doctest::doctest
                      rapidcheck PkgConfig::zstd)
set_target_properties(tracemill_tests PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(tracemill_tests tracemill)

foreach(folder engine stages tools end_to_end)
  add_test(NAME ${folder} COMMAND tracemill_tests --source-file=*/tests/${folder}/*)
endforeach()

# A folder that builds fixtures of its own, such as plugins, says so in its fixtures.cmake.
file(GLOB_RECURSE fixture_lists CONFIGURE_DEPENDS fixtures.cmake)
foreach(fixture_list IN LISTS fixture_lists)
  include(${fixture_list})
endforeach()
