tracemill_sources(sources .)
add_library(tracemill_engine OBJECT ${sources})
tracemill_compile_by_folder(tracemill_engine)
target_include_directories(tracemill_engine PUBLIC include ${PROJECT_SOURCE_DIR})
target_link_libraries(tracemill_engine
  PUBLIC fmt::fmt
  PRIVATE tracemill_proto TBB::tbb Boost::headers yaml-cpp simdjson::simdjson FastFloat::fast_float
          absl::flat_hash_map ZLIB::ZLIB PkgConfig::zstd PkgConfig::xxhash Threads::Threads
          ${CMAKE_DL_LIBS})
target_compile_definitions(tracemill_engine PRIVATE BOOST_PROCESS_USE_STD_FS)
set_source_files_properties(base/version.cpp PROPERTIES
  COMPILE_DEFINITIONS TRACEMILL_VERSION="${PROJECT_VERSION}")

# oneTBB's flow graph casts a task's address after destroying it, to free it. That is harmless, but
# UBSan stops at it.
if(TRACEMILL_SANITIZE MATCHES undefined)
  set_source_files_properties(flow/graph.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=vptr)
endif()
