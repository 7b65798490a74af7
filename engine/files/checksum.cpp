#include <memory>

#include <fmt/core.h>
#include <xxhash.h>

#include "engine/files/file.hpp"
#include "tracemill/built_in.hpp"

namespace tracemill {
namespace {

/// Protobuf's field 2047 with 32 bytes, which a reader that knows of no checksum skips.
constexpr std::string_view checksum_tag = "\xFA\x7F\x20";
constexpr std::size_t checksum_field_size = checksum_tag.size() + 32;
/// Field 1, the format, with which a message without a checksum starts.
constexpr char format_tag = '\x08';

}  // namespace

std::string engine::hash_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string engine::hash_of_file(const std::string& path) {
  const File file(path, File::Mode::read);
  constexpr std::size_t piece_size = 1 << 18;
  const auto piece = std::make_unique_for_overwrite<char[]>(piece_size);
  std::string hashes;
  for (std::uint64_t offset = 0;; offset += piece_size) {
    const std::size_t count = file.read_at(offset, {piece.get(), piece_size});
    if (count > 0) hashes += hash_of({piece.get(), count});
    if (count < piece_size) return hash_of(hashes);
  }
}

std::string with_checksum(std::string_view message) {
  return fmt::format("{}{}{}", checksum_tag, engine::hash_of(message), message);
}

std::string_view checked_message(std::string_view file) {
  if (file.starts_with(format_tag)) return file;
  if (file.size() < checksum_field_size) return {};
  const std::string_view message = file.substr(checksum_field_size);
  return file.starts_with(std::string(checksum_tag) + engine::hash_of(message)) ? message : "";
}

}  // namespace tracemill
