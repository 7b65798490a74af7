#include "tracemill/past_output.hpp"

#include <filesystem>

#include <unistd.h>

#include "engine/files/output_folder.hpp"
#include "tracemill/discovery.hpp"

namespace tracemill {

bool remove_output(const std::string& folder) {
  namespace fs = std::filesystem;
  const fs::path state = fs::path(folder) / state_folder_name;
  if (!fs::is_directory(fs::symlink_status(state))) return false;
  if (!engine::File(state / "lock", engine::File::Mode::append).try_lock(false)) return false;
  engine::OutputFolder(folder, std::nullopt, false).remove_stale([](const auto&) { return true; });
  // The ledger goes last, so that the next call finishes what a killed one began.
  fs::remove_all(state);
  ::rmdir(folder.c_str());  // takes only an empty one
  return true;
}

}  // namespace tracemill
