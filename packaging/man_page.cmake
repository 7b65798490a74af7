# cmake -DPROGRAM=... -DVERSION=... -DPAGE=... -P man_page.cmake
# The commands' sections are the program's own help, so they cannot go stale.

function(read_help variable)
  execute_process(COMMAND ${PROGRAM} ${ARGN} --help OUTPUT_VARIABLE help
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} "${help}" PARENT_SCOPE)
endfunction()

read_help(overview)
string(REGEX MATCHALL "\n  [a-z][a-z-]*  " commands "${overview}")
list(TRANSFORM commands STRIP)

set(COMMANDS "")
foreach(command IN LISTS commands)
  read_help(help ${command})
  string(REPLACE "\\" "\\e" help "${help}")
  string(REPLACE "-" "\\-" help "${help}")
  string(REPLACE "\n" "\n\\&" help "\n${help}")
  string(APPEND COMMANDS ".SS ${command}\n.nf${help}\n.fi\n")
endforeach()
string(STRIP "${COMMANDS}" COMMANDS)
configure_file(${CMAKE_CURRENT_LIST_DIR}/tracemill.1.in ${PAGE} @ONLY)
