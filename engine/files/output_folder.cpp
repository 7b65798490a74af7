#include "engine/files/output_folder.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/util/delimited_message_util.h>
#include <unistd.h>

#include "engine/files/stored.hpp"
#include "tracemill/discovery.hpp"
#include "tracemill/text.hpp"

namespace tracemill::engine {
namespace {

namespace fs = std::filesystem;
namespace protobuf = google::protobuf;

std::string ledger_line(const WrittenFile& file) {
  std::string bytes;
  protobuf::io::StringOutputStream stream(&bytes);
  protobuf::util::SerializeDelimitedToZeroCopyStream(to_stored(file), &stream);
  return bytes;
}

bool stays_inside(std::string_view path) {
  return std::ranges::none_of(split(path, '/'), [](std::string_view part) {
    return part.empty() || part == "." || part == "..";
  });
}

bool have_same_bytes(const std::string& staged, const std::string& earlier) {
  std::error_code absent;
  return fs::file_size(earlier, absent) == fs::file_size(staged) &&
         hash_of_file(earlier) == hash_of_file(staged);
}

}  // namespace

bool is_state_file(std::string_view path) {
  return std::ranges::count(split(path, '/'), state_folder_name) > 0;
}

OutputFolder::OutputFolder(std::string root, std::optional<int> shard, bool force)
    : root_(std::move(root)),
      writer_(shard ? fmt::format("shard-{}", *shard) : "run"),
      force_(force) {
  make_folders(root_);
  make_folders(state_path("ledger"));
  real_root_ = fs::canonical(root_);
  lock(shard);
  remove_quietly(state_path(shard ? "staging/" + writer_ : "staging"));
  make_folders(state_path("staging/" + writer_));
  load_ledgers();
  start_ledger(!shard);
}

OutputFolder::~OutputFolder() {
  remove_quietly(state_path("staging/" + writer_));
}

void OutputFolder::lock(std::optional<int> shard) {
  run_lock_ = File(state_path("lock"), File::Mode::append);
  if (!run_lock_.try_lock(shard.has_value())) {
    throw std::runtime_error(
        fmt::format("{} is locked by another run; wait for it, or choose another folder", root_));
  }
  if (!shard) return;
  shard_lock_ = File(state_path(writer_ + ".lock"), File::Mode::append);
  if (!shard_lock_.try_lock(false)) {
    throw std::runtime_error(fmt::format("{} is locked by another run of shard {}", root_, *shard));
  }
}

void OutputFolder::load_ledgers() {
  for (const std::string& path : list_folder(state_path("ledger"))) {
    const std::string bytes = read_file(path);
    protobuf::io::ArrayInputStream stream(bytes.data(), static_cast<int>(bytes.size()));
    // A killed run may leave half an entry at the end; its file was never published.
    for (stored::WrittenFile message;
         protobuf::util::ParseDelimitedFromZeroCopyStream(&message, &stream, nullptr);
         message.Clear()) {
      if (!stays_inside(message.path())) continue;
      WrittenFile& known = entries_[message.path()].file;
      if (message.modified_ns() >= known.stamp.modified_ns) known = from_stored(message);
    }
  }
}

void OutputFolder::start_ledger(bool absorb_others) {
  if (absorb_others) {
    std::erase_if(entries_, [this](const auto& entry) { return !stamp_of(path_of(entry.first)); });
  }
  std::string bytes;
  for (const auto& [path, entry] : entries_) bytes += ledger_line(entry.file);
  write_state("ledger/" + writer_, bytes);

  const std::string own_path = state_path("ledger/" + writer_);
  for (const std::string& path : list_folder(state_path("ledger"))) {
    if (absorb_others && path != own_path) remove_quietly(path);
  }
  ledger_ = File(own_path, File::Mode::append);
}

std::string OutputFolder::path_of(std::string_view relative) const {
  return fmt::format("{}{}{}", root_, root_.ends_with('/') ? "" : "/", relative);
}

std::string OutputFolder::state_path(std::string_view name) const {
  return path_of(fmt::format("{}/{}", state_folder_name, name));
}

std::string OutputFolder::job_path(std::string_view path) const {
  const bool is_a_captures = path.starts_with(fmt::format("{}/captures/", state_folder_name));
  return job_folder_ == "." || is_a_captures ? std::string(path)
                                             : fmt::format("{}/{}", job_folder_, path);
}

std::string OutputFolder::new_staging_path() {
  return state_path(fmt::format("staging/{}/{}", writer_, staged_count_++));
}

void OutputFolder::claim(const WrittenFile& file) {
  if (!stays_inside(file.path)) {
    throw std::invalid_argument(
        fmt::format("'{}' is not a path inside the output folder", file.path));
  }
  const bool exists = stamp_of(path_of(file.path)).has_value();
  const std::lock_guard lock(mutex_);
  const std::hash<std::string> hash;
  const Claim own{hash(file.capture), file.stage};
  const Claim& holder = claims_.try_emplace(hash(file.path), own).first->second;
  if (holder.stage != own.stage || holder.capture_hash != own.capture_hash) {
    throw std::runtime_error(
        fmt::format("{} is also written by stage '{}'", file.path, holder.stage));
  }
  if (exists && !force_ && !entries_.contains(file.path) && !is_state_file(file.path)) {
    throw std::runtime_error(
        fmt::format("{} exists and tracemill did not write it; pass --force to replace it",
                    path_of(file.path)));
  }
}

WrittenFile OutputFolder::publish(WrittenFile file, const std::string& staging_path) {
  if (is_state_file(file.path)) {
    file.checksum = hash_of_file(staging_path);
  } else if (auto caches = caches_of(file.path);
             !caches.empty() && !have_same_bytes(staging_path, path_of(file.path))) {
    const std::lock_guard lock(mutex_);
    outdated_caches_.merge(caches);
  }
  const auto record = [&](const std::string& path) {
    const FileStamp stamp = stamp_of(path).value_or(FileStamp());
    if (std::exchange(file.stamp, stamp) == stamp) return;
    const std::lock_guard lock(mutex_);
    ledger_.write(ledger_line(file));
    entries_[file.path] = {file, true};
  };
  // The ledger comes first, so that a run killed in between still owns what it published.
  record(staging_path);
  move_into_place(staging_path, path_of(file.path));
  record(path_of(file.path));  // the stamp differs only if the file had to be copied
  return file;
}

void OutputFolder::write_state(std::string_view name, std::string_view bytes) {
  const std::string staging_path = new_staging_path();
  File file(staging_path, File::Mode::replace, state_path(name));
  file.write(bytes);
  file.close();
  move_into_place(staging_path, state_path(name));
}

bool OutputFolder::keep_if_intact(std::span<const WrittenFile> files) {
  const auto is_intact = [this](const WrittenFile& file) {
    const std::string path = path_of(file.path);
    return stamp_of(path) == file.stamp &&
           (file.checksum.empty() || hash_of_file(path) == file.checksum);
  };
  if (!std::ranges::all_of(files, is_intact)) return false;
  const std::lock_guard lock(mutex_);
  for (const WrittenFile& file : files) entries_[file.path] = {file, true};
  return true;
}

bool OutputFolder::overlaps(const std::string& path) const {
  std::error_code unreachable;
  const std::string real = fs::canonical(path, unreachable) / "";
  const std::string root = fs::path(real_root_) / "";
  return real.starts_with(root) || root.starts_with(real);
}

bool OutputFolder::wrote(const std::string& path) const {
  std::error_code unreachable;
  const std::string real = fs::canonical(path, unreachable);
  if (!real.starts_with(real_root_ + '/')) return false;
  const std::lock_guard lock(mutex_);
  return entries_.contains(real.substr(real_root_.size() + 1));
}

std::vector<WrittenFile> OutputFolder::written_files() const {
  const std::lock_guard lock(mutex_);
  std::vector<WrittenFile> files;
  files.reserve(entries_.size());
  for (const auto& [path, entry] : entries_) files.push_back(entry.file);
  return files;
}

void OutputFolder::retire_state_files_of(std::string_view stage) {
  const std::lock_guard lock(mutex_);
  const std::string folder = fmt::format("{}/captures/", state_folder_name);
  for (auto at = entries_.lower_bound(folder);
       at != entries_.end() && at->first.starts_with(folder); ++at) {
    if (at->second.file.stage == stage) at->second.current = false;
  }
}

void OutputFolder::remove_stale(const std::function<bool(const WrittenFile&)>& was_run) {
  const std::lock_guard lock(mutex_);
  for (const auto& [path, entry] : entries_) {
    if (entry.current || !was_run(entry.file)) continue;
    if (stamp_of(path_of(path)) != entry.file.stamp) continue;
    ::unlink(path_of(path).c_str());
    if (!is_state_file(path)) outdated_caches_.merge(caches_of(path));
    // rmdir takes only empty folders.
    fs::path folder = fs::path(path).parent_path();
    while (!folder.empty() && ::rmdir(path_of(folder.string()).c_str()) == 0) {
      folder = folder.parent_path();
    }
  }
}

std::map<std::string, std::string> OutputFolder::caches_of(const std::string& path) const {
  std::map<std::string, std::string> found;
  const fs::path folder = fs::path(path).parent_path();
  for (const ForeignCache& cache : caches_) {
    for (const fs::path& place : {folder, folder.parent_path()}) {
      const std::string candidate = place / cache.file_name;
      if (stamp_of(path_of(candidate))) found.emplace(candidate, cache.program);
    }
  }
  return found;
}

std::vector<Problem> OutputFolder::outdated_caches() const {
  const std::lock_guard lock(mutex_);
  std::vector<Problem> notes;
  for (const auto& [path, program] : outdated_caches_) {
    // One that this run copied came with its data.
    if (const auto own = entries_.find(path); own != entries_.end() && own->second.current)
      continue;
    if (!stamp_of(path_of(path))) continue;
    notes.push_back({.code = "cache_outdated",
                     .place = {path},
                     .message = fmt::format("the results beside it have changed, and {} shows the "
                                            "old ones until you delete this file from OUT",
                                            program)});
  }
  return notes;
}

}  // namespace tracemill::engine
