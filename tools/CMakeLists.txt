# The synthesizer links nothing of the engine or the stages, so it cannot share their mistakes.
tracemill_sources(synth_sources synth)
add_library(tracemill_synth STATIC ${synth_sources})
tracemill_compile_by_folder(tracemill_synth)
target_include_directories(tracemill_synth PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tracemill_synth PRIVATE fmt::fmt Boost::program_options TBB::tbb
                      $<LINK_ONLY:SQLiteCpp> SQLite::SQLite3)

tracemill_sources(cli_sources cli)
list(FILTER cli_sources EXCLUDE REGEX "/main[^/]*$")
add_library(tracemill_cli STATIC ${cli_sources})
tracemill_compile_by_folder(tracemill_cli)
target_link_libraries(tracemill_cli PUBLIC tracemill_stages tracemill_synth Boost::program_options)

file(GLOB asset_lists CONFIGURE_DEPENDS cli/*.cmake)
foreach(asset_list IN LISTS asset_lists)
  include(${asset_list})
endforeach()

include(../configs/built_in.cmake)

add_executable(tracemill cli/main.cpp cli/main_allocator.cpp)
target_link_libraries(tracemill PRIVATE tracemill_cli tracemill_core)
# Plugins find the SDK's functions in the program that loads them.
set_target_properties(tracemill PROPERTIES ENABLE_EXPORTS ON)
