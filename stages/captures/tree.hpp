// The folders below the inputs. Files are only named here: an input may also hold a data set.
#pragma once

#include <list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tracemill::captures {

struct Folder {
  std::string name;
  std::string path;
  std::vector<std::string> files;  // in natural order, like the folders
  std::list<Folder> folders;
  std::vector<std::string> dead_links;
  /// Why it could not be listed; empty if it was.
  std::string error;
  /// It is, or once was, an OUT.
  bool is_output = false;

  /// Null if there is none.
  const Folder* child(std::string_view child_name) const;
};

/// A tree for each input that lies in no other. Every folder appears once, by a path without
/// links if it has one. Hidden folders are left out, and so is `output_folder` below an input.
std::list<Folder> walk(std::span<const std::string> inputs, const std::string& output_folder);

/// Absolute and without links. Empty if there is no such path.
std::string real_path(const std::string& path);

/// What follows the last slash.
std::string_view base_name(std::string_view path);

}  // namespace tracemill::captures
