// Adds the stages of shared libraries to a registry.
#pragma once

#include <string>
#include <vector>

namespace tracemill {

class Registry;

/// A failure throws UsageError, naming the file and the remedy, and adds none of its stages.
/// Libraries stay loaded until the process ends, since records and errors may refer to their code.
class Plugins {
 public:
  explicit Plugins(Registry& registry) : registry_(&registry) {}

  /// `file` is a path, never a name to search for. Loading a file again does nothing.
  void load(const std::string& file);

  /// Loads what TRACEMILL_PLUGIN_PATH lists, between colons: files, and the *.so files of folders
  /// by name. Empty and absent entries are skipped, and relative ones refused.
  void load_from_environment();

  /// Absolute, in load order.
  const std::vector<std::string>& files() const { return files_; }

 private:
  Registry* registry_;
  std::vector<std::string> files_;
  std::vector<void*> libraries_;
};

}  // namespace tracemill
