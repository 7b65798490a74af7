// Shared by everything that keeps protobuf messages under OUT/.tracemill/.
#pragma once

#include "engine/files/output_folder.hpp"
#include "proto/manifest.pb.h"
#include "tracemill/built_in.hpp"

namespace tracemill::engine {

constexpr std::uint32_t stored_format = 1;

inline stored::WrittenFile to_stored(const WrittenFile& file) {
  stored::WrittenFile message;
  message.set_path(file.path);
  message.set_capture(file.capture);
  message.set_stage(file.stage);
  message.set_size(file.stamp.size);
  message.set_modified_ns(file.stamp.modified_ns);
  message.set_checksum(file.checksum);
  return message;
}

inline WrittenFile from_stored(const stored::WrittenFile& message) {
  return {message.path(), message.capture(), message.stage(),
          FileStamp{message.size(), message.modified_ns()}, message.checksum()};
}

/// False if the file is damaged.
inline bool read_stored(const std::string& path, google::protobuf::MessageLite& message) {
  const std::string file = read_file(path);
  const std::string_view bytes = checked_message(file);
  return !bytes.empty() && message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

}  // namespace tracemill::engine
