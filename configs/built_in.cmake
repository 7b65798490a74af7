# Compiles each NAME.yaml of this folder into the program, as the pipeline NAME.
file(GLOB files CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.yaml)
list(TRANSFORM files REPLACE "^(.*/([^/]+)\\.yaml)$" "\\2=\\1" OUTPUT_VARIABLE pipelines)
tracemill_embed(tracemill_cli pipelines ${pipelines})
