tracemill_sources(sources .)
add_library(tracemill_stages OBJECT ${sources})
tracemill_compile_by_folder(tracemill_stages)
target_include_directories(tracemill_stages PUBLIC include)
target_link_libraries(tracemill_stages
  PUBLIC tracemill_engine tracemill_proto Boost::headers simdjson::simdjson FastFloat::fast_float
         absl::flat_hash_map absl::flat_hash_set $<LINK_ONLY:SQLiteCpp> SQLite::SQLite3
         PkgConfig::deflate PkgConfig::xxhash PkgConfig::re2 ZLIB::ZLIB)

# A folder that embeds files says so in its own assets.cmake.
file(GLOB asset_lists CONFIGURE_DEPENDS */assets.cmake)
foreach(asset_list IN LISTS asset_lists)
  include(${asset_list})
endforeach()

# An object library's objects reach only the targets that name them.
add_library(tracemill_core INTERFACE)
target_link_libraries(tracemill_core INTERFACE tracemill_stages
  $<TARGET_OBJECTS:tracemill_stages> $<TARGET_OBJECTS:tracemill_engine>
  $<TARGET_OBJECTS:tracemill_proto>)
