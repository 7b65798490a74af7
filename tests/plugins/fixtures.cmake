# Plugins for the tests, built into fixture_plugins/ in the build folder.
function(fixture_plugin name source)
  tracemill_add_plugin(${name} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${source})
  target_compile_definitions(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fixture_plugins)
  add_dependencies(tracemill_tests ${name})
endfunction()

fixture_plugin(file_sizes file_sizes.cpp)
fixture_plugin(respan respan.cpp)
foreach(fault no_entry wrong_abi wrong_toolchain missing_symbol taken_record throwing)
  string(TOUPPER ${fault} macro)
  fixture_plugin(${fault} faulty.cpp ${macro})
endforeach()

# Plugins as built against the first release, in released_plugins/build/.
set(release ${PROJECT_SOURCE_DIR}/tests/fixtures/version_1)
file(GLOB released_sources ${release}/plugins/*.cpp)
foreach(source IN LISTS released_sources ITEMS ${CMAKE_CURRENT_LIST_DIR}/namesakes.cpp)
  get_filename_component(name ${source} NAME_WE)
  add_library(released_${name} MODULE ${source})
  target_include_directories(released_${name} PRIVATE ${release}/sdk/include)
  set_target_properties(released_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/released_plugins/build)
  add_dependencies(tracemill_tests released_${name})
endforeach()

foreach(target tracemill tracemill_testing)
  add_test(NAME exports_of_${target} COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM}
           -DBINARY=$<TARGET_FILE:${target}> -DSYMBOLS=${release}/sdk/symbols.txt
           -P ${CMAKE_CURRENT_LIST_DIR}/exports_test.cmake)
endforeach()

# The examples and the scaffold are projects of their own, which tests/full builds. These targets
# serve the linter and the check of the docs, and are built only on request.
add_custom_target(example_plugins)
foreach(folder examples/idle_gaps examples/loss_log tools/plugin_template)
  get_filename_component(name ${folder} NAME)
  file(GLOB source ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
  list(FILTER source EXCLUDE REGEX "/test\\.cpp$")
  tracemill_add_plugin(${name} EXCLUDE_FROM_ALL ${source})
  set_target_properties(${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/example_plugins)
  add_dependencies(example_plugins ${name})
  add_library(${name}_test OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/${folder}/test.cpp)
  target_link_libraries(${name}_test PRIVATE tracemill::sdk)
endforeach()

# The example of a rule is always built, since the tests run it with its own pipeline.
set(rule ${PROJECT_SOURCE_DIR}/examples/float32_products)
tracemill_add_plugin(float32_products ${rule}/float32_products.cpp)
set_target_properties(float32_products PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/example_plugins)
configure_file(${rule}/pipeline.yaml ${PROJECT_BINARY_DIR}/example_plugins/float32_products.yaml
               COPYONLY)
add_dependencies(example_plugins float32_products)
add_dependencies(tracemill_tests float32_products)
