# Compiler and linker settings shared by every target.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The same objects go into the program and into the library that plugin tests link.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-fno-semantic-interposition -fvisibility-inlines-hidden)

# Fused multiply-add would make aarch64 and x86 disagree in the last digit of a result.
add_compile_options(-ffp-contract=off)

# Designated initialisers leave defaulted fields out on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
if(TRACEMILL_UNITY AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC takes the sources of a unity build for headers, where their private types would be a risk.
  add_compile_options(-Wno-subobject-linkage)
endif()
if(TRACEMILL_WERROR)
  add_compile_options(-Werror)
endif()

if(TRACEMILL_SANITIZE)
  add_compile_options(-fsanitize=${TRACEMILL_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${TRACEMILL_SANITIZE})
endif()

if(TRACEMILL_PROFILE STREQUAL generate)
  add_compile_options(-fprofile-generate)
  add_link_options(-fprofile-generate)
elseif(TRACEMILL_PROFILE STREQUAL use)
  # What the training never ran is optimised as usual, not for size: real captures differ from it.
  add_compile_options(-fprofile-use -fprofile-partial-training -fprofile-correction
                      -Wno-missing-profile -flto=auto)
  add_link_options(-flto=auto)
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=mold HAVE_MOLD)
if(HAVE_MOLD)
  add_link_options(-fuse-ld=mold)
endif()
add_link_options(LINKER:--as-needed)

# Sets `variable` to the C++ sources under the given folders.
function(tracemill_sources variable)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# Compiles the target's tracemill_sources a folder at a time, if TRACEMILL_UNITY is on.
function(tracemill_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${TRACEMILL_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()
