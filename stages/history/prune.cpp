#include "stages/history/prune.hpp"

#include <algorithm>
#include <filesystem>

#include "engine/files/file.hpp"
#include "stages/history/names.hpp"
#include "tracemill/discovery.hpp"

namespace tracemill::history {
namespace {

namespace fs = std::filesystem;

bool holds(const fs::path& folder, const std::string& path) {
  const std::string inner = fs::weakly_canonical(fs::absolute(path)) / "";
  return inner.starts_with((fs::canonical(folder) / "").string());
}

/// False if a run has it locked.
bool remove_output(const fs::path& folder) {
  const fs::path state = folder / state_folder_name;
  engine::File lock(state / "lock", engine::File::Mode::append);
  if (!lock.try_lock(false)) return false;
  // The state folder goes last, so that the next night finishes what a killed run began.
  for (const std::string& entry : engine::list_folder(folder)) {
    if (fs::path(entry).filename() != state_folder_name) fs::remove_all(entry);
  }
  lock.close();
  fs::remove_all(folder);
  return true;
}

}  // namespace

std::vector<std::string> prune(Store& store, std::string_view job, std::size_t keep,
                               std::span<const std::string> spared) {
  std::vector<RecordedNight> old = store.nights(job);
  for (std::size_t kept = 0; kept < keep && !old.empty(); old.pop_back()) {
    if (!old.back().failed()) ++kept;
  }
  std::vector<std::string> removed;
  for (const RecordedNight& night : old) {
    const fs::path usual = fs::path(job) / night.label;
    if (label_fault(night.label) || night.folder != usual) continue;
    const fs::path folder = store.folder() / usual;
    if (fs::is_symlink(folder) || !fs::is_directory(folder / state_folder_name)) continue;
    if (std::ranges::any_of(spared, [&](const auto& path) { return holds(folder, path); }))
      continue;
    if (remove_output(folder)) removed.push_back(night.label);
  }
  return removed;
}

}  // namespace tracemill::history
