# tracemill_embed(TARGET FUNCTION NAME=FILE...) compiles files into TARGET. It defines
#
#   std::span<const tracemill::EmbeddedFile> tracemill::embedded::FUNCTION();
#
# which the user declares for itself; EmbeddedFile is in tracemill/built_in.hpp.
function(tracemill_embed target function)
  set(code "#include <span>\n#include \"tracemill/built_in.hpp\"\n")
  set(entries "")
  set(files "")
  foreach(pair IN LISTS ARGN)
    string(REGEX MATCH "^([^=]+)=(.+)$" matched "${pair}")
    set(name ${CMAKE_MATCH_1})
    get_filename_component(file ${CMAKE_MATCH_2} ABSOLUTE)
    file(READ ${file} hex HEX)
    string(LENGTH "${hex}" digits)
    math(EXPR size "${digits} / 2")
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
    string(APPEND entries "{\"${name}\", {\"${escaped}\", ${size}}},\n")
    list(APPEND files ${file})
  endforeach()
  string(APPEND code "namespace tracemill::embedded {\n"
         "std::span<const EmbeddedFile> ${function}() {\n"
         "static constexpr EmbeddedFile files[] = {\n${entries}};\nreturn files;\n}\n}\n")

  set(source ${PROJECT_BINARY_DIR}/embedded/${function}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT "${code}" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  target_sources(${target} PRIVATE ${source})
endfunction()
