#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tracemill::test {

/// A temporary folder, removed with everything in it.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  std::string path(std::string_view name = {}) const;

  /// Makes the folders on the way, and returns the file's path.
  std::string write(std::string_view name, std::string_view content) const;
  /// Throws if there is no such file.
  std::string read(std::string_view name) const;
  bool exists(std::string_view name) const;
  void remove(std::string_view name) const;

  /// Every file below `name`, relative to it and sorted, leaving out .tracemill/.
  std::vector<std::string> list(std::string_view name = {}) const;
  /// The files that are not the same in the two folders, leaving out .tracemill/.
  std::vector<std::string> differences(std::string_view a, std::string_view b) const;

 private:
  std::string root_;
};

}  // namespace tracemill::test
