# Included as "proto/NAME.pb.h".
file(GLOB schemas CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *.proto)

add_library(tracemill_proto OBJECT)
foreach(schema IN LISTS schemas)
  string(REGEX REPLACE "proto$" "pb" stem ${PROJECT_BINARY_DIR}/generated/${schema})
  add_custom_command(
    OUTPUT ${stem}.cc ${stem}.h
    COMMAND protobuf::protoc --cpp_out=${PROJECT_BINARY_DIR}/generated ${schema}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    DEPENDS ${PROJECT_SOURCE_DIR}/${schema})
  target_sources(tracemill_proto PRIVATE ${stem}.cc)
endforeach()
target_include_directories(tracemill_proto SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(tracemill_proto PUBLIC protobuf::libprotobuf)
