# Defines tracemill::sdk, tracemill::testing, tracemill_add_plugin and tracemill_add_plugin_test.
include("${CMAKE_CURRENT_LIST_DIR}/targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/plugin.cmake")
