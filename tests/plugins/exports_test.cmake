# Fails unless BINARY exports every symbol in the file SYMBOLS, which built plugins may look for.
execute_process(COMMAND ${NM} --dynamic --defined-only ${BINARY} COMMAND grep -Ff ${SYMBOLS}
                OUTPUT_VARIABLE exported COMMAND_ERROR_IS_FATAL ANY)
file(STRINGS ${SYMBOLS} symbols)
if(NOT symbols)
  message(FATAL_ERROR "${SYMBOLS} is empty")
endif()
foreach(symbol IN LISTS symbols)
  string(FIND "${exported}" " ${symbol}\n" at)
  if(at EQUAL -1)
    message(SEND_ERROR "${BINARY} no longer exports ${symbol}")
  endif()
endforeach()
