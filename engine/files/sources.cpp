#include "engine/files/sources.hpp"

#include <algorithm>
#include <system_error>

#include <sys/resource.h>

#include "engine/base/meter.hpp"

namespace tracemill::engine {

namespace {

/// An eighth of the limit on open files, and none of one so low that stages may need it all.
std::int64_t descriptors_to_spare() {
  constexpr rlim_t low_limit = 256;
  constexpr rlim_t plenty = 1024;
  rlimit open_files{};
  getrlimit(RLIMIT_NOFILE, &open_files);
  if (open_files.rlim_cur < low_limit) return 0;
  return static_cast<std::int64_t>(std::min(open_files.rlim_cur / 8, plenty));
}

/// How many more descriptors may be kept.
std::atomic<std::int64_t>& keepable() {
  static std::atomic<std::int64_t> count = descriptors_to_spare();
  return count;
}

}  // namespace

const File& ReadHandle::open(const std::string& path, File& spare) {
  const std::lock_guard lock(mutex_);
  if (kept_.is_open()) return kept_;
  spare = File(path, File::Mode::read);
  if (--keepable() >= 0) return kept_ = std::move(spare);
  ++keepable();
  return spare;
}

void ReadHandle::close() {
  if (!kept_.is_open()) return;
  kept_ = File();
  ++keepable();
}

InputSource::InputSource(const InputFile& file, std::atomic<std::uint64_t>& progress)
    : name_(file.name), path_(file.path), progress_(&progress) {
  File spare;
  stamp_ = open(spare).stamp();
}

const File& InputSource::open(File& spare) const {
  try {
    return handle_.open(path_, spare);
  } catch (const std::system_error& error) {
    if (is_out_of_descriptors(error)) throw;  // no fault of the file's
    throw InputError({name_}, "cannot be read: " + error.code().message());
  }
}

std::size_t InputSource::read(std::uint64_t offset, std::span<char> buffer) const {
  if (offset >= size()) return 0;
  File spare;
  const File& file = open(spare);
  const std::size_t count =
      file.read_at(offset, buffer.first(std::min<std::uint64_t>(buffer.size(), size() - offset)));
  if (file.stamp() != stamp_) {
    throw InputError({name_}, "changed while it was being read; run again once it is complete");
  }
  Meter::count_read(count);

  const std::uint64_t end = offset + count;
  std::uint64_t furthest = furthest_;
  while (end > furthest && !furthest_.compare_exchange_weak(furthest, end)) {
  }
  if (end > furthest) *progress_ += end - furthest;
  return count;
}

Scratch::~Scratch() {
  handle_.close();
  if (exists_) remove_quietly(path_);
}

std::uint64_t Scratch::append(std::string_view bytes) {
  const std::lock_guard lock(append_mutex_);
  exists_ = true;
  File file(path_, File::Mode::append);
  // Not size_: an earlier append may have failed halfway, on a full disk.
  const std::uint64_t offset = file.stamp().size;
  file.write(bytes);
  file.close();
  size_ = offset + bytes.size();
  return offset;
}

std::size_t Scratch::read(std::uint64_t offset, std::span<char> buffer) const {
  if (offset >= size()) return 0;
  const std::size_t wanted = std::min<std::uint64_t>(buffer.size(), size() - offset);
  File spare;
  return handle_.open(path_, spare).read_at(offset, buffer.first(wanted));
}

std::uint64_t input_bytes(const Capture& capture) {
  constexpr std::uint64_t typical_compression = 12;
  std::uint64_t total = 0;
  for (const InputFile& file : capture.files) {
    const bool compressed = file.path.ends_with(".gz") || file.path.ends_with(".zst");
    if (!file.role.empty()) total += file.size * (compressed ? typical_compression : 1);
  }
  return total;
}

}  // namespace tracemill::engine
