#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "tracemill/context.hpp"

namespace tracemill::communication {

/// Streams {"outer": {"inner": {members}}}, the shape of every communication file. The file is
/// created with its first object.
class NestedFile {
 public:
  enum class IfEmpty { list, omit };

  NestedFile(const Context& context, std::string path, IfEmpty if_empty)
      : context_(context), path_(std::move(path)), if_empty_(if_empty) {}

  /// `members` is `"key":value` pairs joined by commas. Calls with the same `outer`, and within
  /// them those with the same `inner`, must follow one another.
  void write(const std::string& outer, const std::string& inner, std::string_view members);
  /// A deferred `write`, whose members `format` makes on any thread.
  void add(std::string outer, std::string inner, std::function<std::string()> format);
  /// Call it once the stage has settled.
  void finish();

 private:
  const Context& context_;
  std::string path_;
  IfEmpty if_empty_;
  OutputFile* file_ = nullptr;
  std::string outer_;
  std::string inner_;
  bool has_members_ = false;
};

}  // namespace tracemill::communication
