# Built by tools/fuzz, which compiles everything with clang's coverage instrumentation.
file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzzer.cpp)
foreach(source IN LISTS fuzzers)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE tracemill_core)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
