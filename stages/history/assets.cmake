file(GLOB page_files CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/page/*)
list(TRANSFORM page_files REPLACE "^(.*/([^/]+))$" "\\2=\\1")
tracemill_embed(tracemill_stages history_page ${page_files})
