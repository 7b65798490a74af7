#include "engine/files/sources.hpp"

#include <system_error>

#include "engine/base/meter.hpp"

namespace tracemill::engine {

InputSource::InputSource(const InputFile& file, std::atomic<std::uint64_t>& progress)
    : name_(file.name), path_(file.path), progress_(&progress) {
  stamp_ = open().stamp();
}

File InputSource::open() const {
  try {
    return {path_, File::Mode::read};
  } catch (const std::system_error& error) {
    if (is_out_of_descriptors(error)) throw;  // no fault of the file's
    throw InputError({name_}, "cannot be read: " + error.code().message());
  }
}

std::size_t InputSource::read(std::uint64_t offset, std::span<char> buffer) const {
  if (offset >= size()) return 0;
  const File file = open();
  const std::size_t count = file.read_at(offset, buffer);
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

std::uint64_t Scratch::append(std::string_view bytes) {
  const std::lock_guard lock(append_mutex_);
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
  return File(path_, File::Mode::read).read_at(offset, buffer.first(wanted));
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
