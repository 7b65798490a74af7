# What `cmake --install` and `cpack` deliver, and the targets that plugins build against.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

add_library(tracemill_sdk INTERFACE)
target_compile_features(tracemill_sdk INTERFACE cxx_std_20)
target_include_directories(tracemill_sdk INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/engine/include>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/stages/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(tracemill_sdk PROPERTIES EXPORT_NAME sdk)
add_library(tracemill::sdk ALIAS tracemill_sdk)

# A plugin's test has no tracemill program around it, so it links the same code as a library.
add_library(tracemill_testing SHARED engine/include/tracemill/testing.hpp)
target_link_libraries(tracemill_testing PUBLIC tracemill_sdk
                                        PRIVATE $<BUILD_INTERFACE:tracemill_core>)
set_target_properties(tracemill_testing PROPERTIES EXPORT_NAME testing LINKER_LANGUAGE CXX)
add_library(tracemill::testing ALIAS tracemill_testing)

include(${CMAKE_CURRENT_LIST_DIR}/plugin.cmake)

install(TARGETS tracemill)
install(TARGETS tracemill_sdk tracemill_testing EXPORT tracemill
        LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/tracemill)
install(DIRECTORY engine/include/ stages/include/ TYPE INCLUDE)
install(DIRECTORY configs DESTINATION ${CMAKE_INSTALL_DATADIR}/tracemill PATTERN *.cmake EXCLUDE)
install(DIRECTORY docs examples TYPE DOC PATTERN build EXCLUDE)
install(FILES README.md TYPE DOC OPTIONAL)
install(FILES packaging/completion.bash RENAME tracemill
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

install(CODE "execute_process(COMMAND \"${CMAKE_COMMAND}\"
  \"-DPROGRAM=$<TARGET_FILE:tracemill>\" -DVERSION=${PROJECT_VERSION}
  \"-DPAGE=${PROJECT_BINARY_DIR}/tracemill.1\" -P \"${PROJECT_SOURCE_DIR}/packaging/man_page.cmake\"
  COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${PROJECT_BINARY_DIR}/tracemill.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tracemill)
write_basic_package_version_file(packaging/tracemill-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(EXPORT tracemill NAMESPACE tracemill:: FILE targets.cmake DESTINATION ${package_folder})
install(FILES cmake/plugin.cmake packaging/tracemill-config.cmake
              ${PROJECT_BINARY_DIR}/packaging/tracemill-config-version.cmake
        DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tracemill project" CACHE STRING "The package's maintainer")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, g++")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Turns the captures of a training job into timelines, tables and a diagnosis.
Includes the headers and the CMake package for building plugins.")
include(CPack)
