// The output folder of a run that has ended. Other people's files may lie in it too, and nothing
// here touches them. Failures throw.
#pragma once

#include <string>
#include <string_view>

namespace tracemill {

/// Removes the files that tracemill wrote and nobody has changed since, and the folders that this
/// leaves empty. False, with nothing done, if it is no output folder or a run is writing it.
bool remove_output(const std::string& folder);

/// Replaces the file at `path` in the folder, if tracemill wrote one there.
void replace_output_file(const std::string& folder, const std::string& path,
                         std::string_view content);

/// Holds on to a finished run's files, by hard links where it can, while another run replaces them.
/// It lasts until it is restored or dropped, so a later process can take over from a killed one.
class OutputBackup {
 public:
  explicit OutputBackup(std::string folder);

  /// Removes what runs have written since, and puts the files back.
  void restore() const;
  void drop() const;

 private:
  std::string folder_;
  std::string backup_;
};

}  // namespace tracemill
