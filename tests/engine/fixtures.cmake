add_test(NAME layering COMMAND ${CMAKE_COMMAND} -DCHECK=${PROJECT_SOURCE_DIR}/cmake/layering.cmake
         -DROOT=${PROJECT_BINARY_DIR}/layering_sample -P ${CMAKE_CURRENT_LIST_DIR}/layering_test.cmake)
