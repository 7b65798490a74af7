#include "tracemill/past_output.hpp"

#include <algorithm>
#include <filesystem>

#include <unistd.h>

#include "engine/files/staged_file.hpp"
#include "tracemill/discovery.hpp"

namespace tracemill {
namespace {

namespace fs = std::filesystem;

bool is_output(const fs::path& folder) {
  return fs::is_directory(fs::symlink_status(folder / state_folder_name));
}

void remove_written_files(engine::OutputFolder& out) {
  out.remove_stale([](const engine::WrittenFile& /*file*/) { return true; });
}

/// The time is part of the stamp by which the ledger knows a file.
void link_or_copy(const fs::path& from, const fs::path& to) {
  fs::create_directories(to.parent_path());
  fs::remove(to);
  std::error_code no_links;
  fs::create_hard_link(from, to, no_links);
  if (!no_links) return;
  fs::copy_file(from, to);
  fs::last_write_time(to, fs::last_write_time(from));
}

void link_tree(const fs::path& from, const fs::path& to) {
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(from, absent)) {
    if (entry.is_regular_file()) link_or_copy(entry, to / entry.path().lexically_relative(from));
  }
}

}  // namespace

bool remove_output(const std::string& folder) {
  const fs::path state = fs::path(folder) / state_folder_name;
  if (!is_output(folder)) return false;
  if (!engine::File(state / "lock", engine::File::Mode::append).try_lock(false)) return false;
  {
    engine::OutputFolder out(folder, std::nullopt, false);
    remove_written_files(out);
  }
  // The ledger goes last, so that the next call finishes what a killed one began.
  fs::remove_all(state);
  ::rmdir(folder.c_str());  // takes only an empty one
  return true;
}

void replace_output_file(const std::string& folder, const std::string& path,
                         std::string_view content) {
  if (!is_output(folder)) return;
  engine::OutputFolder out(folder, std::nullopt, false);
  for (const engine::WrittenFile& file : out.written_files()) {
    if (file.path != path) continue;
    engine::StagedFile staged(out, file);
    staged.write(content);
    staged.publish();
  }
}

OutputBackup::OutputBackup(std::string folder)
    : folder_(std::move(folder)), backup_(fs::path(folder_) / state_folder_name / "backup") {
  // Without a summary the last run was cut short, and the backup from before it still holds.
  if (!is_output(folder_) || !fs::exists(fs::path(folder_) / "summary.json")) return;
  engine::OutputFolder out(folder_, std::nullopt, false);
  const fs::path staged = out.new_staging_path();
  for (const engine::WrittenFile& file : out.written_files()) {
    const fs::path path = out.path_of(file.path);
    if (fs::is_regular_file(path)) link_or_copy(path, staged / file.path);
  }
  for (const char* state : {"ledger", "captures"}) {
    link_tree(out.state_path(state), staged / state_folder_name / state);
  }
  drop();
  fs::rename(staged, backup_);
}

void OutputBackup::restore() const {
  if (!fs::exists(backup_)) return;
  engine::OutputFolder out(folder_, std::nullopt, false);
  remove_written_files(out);
  link_tree(backup_, folder_);
  drop();
}

void OutputBackup::drop() const {
  std::error_code no_folder;
  fs::remove_all(backup_, no_folder);
}

}  // namespace tracemill
