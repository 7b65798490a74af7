#include <algorithm>

#include "engine/files/sources.hpp"
#include "tracemill/discovery.hpp"

namespace tracemill {
namespace {

class MemorySource final : public Source {
 public:
  MemorySource(const std::string& name, std::string_view bytes) : name_(&name), bytes_(bytes) {}

  const std::string& name() const override { return *name_; }
  std::uint64_t size() const override { return bytes_.size(); }
  std::size_t read(std::uint64_t offset, std::span<char> buffer) const override {
    return bytes_.copy(buffer.data(), buffer.size(), std::min(offset, size()));
  }

 private:
  const std::string* name_;
  std::string_view bytes_;
};

std::string decompress_start(const Source& source, std::size_t max_size) {
  struct Enough {};
  std::string bytes;
  try {
    const auto problem = engine::decompress(source, [&](std::string_view piece) {
      bytes += piece;
      if (bytes.size() > max_size) throw Enough();
    });
    if (problem) throw InputError(problem->place, problem->message);
  } catch (const Enough&) {
    bytes.resize(max_size + 1);
  }
  return bytes;
}

/// Up to one byte more than `max_size`.
std::string read_start(const InputFile& file, std::size_t max_size) {
  std::atomic<std::uint64_t> progress = 0;
  const engine::InputSource stored(file, progress);
  if (engine::is_compressed(stored)) return decompress_start(stored, max_size);
  std::string bytes(std::min<std::uint64_t>(stored.size(), max_size + 1), '\0');
  stored.read(0, bytes);
  return bytes;
}

std::string in_utf8(std::string bytes, const std::string& name) {
  const MemorySource plain(name, bytes);
  if (!engine::is_utf16(plain)) return bytes;
  std::string text;
  engine::transcode_utf16(plain, [&](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace

std::string read_small_text(const InputFile& file, std::size_t max_size) {
  return in_utf8(read_start(file, max_size), file.name);
}

std::optional<std::string> read_whole_text(const InputFile& file, std::size_t max_size) {
  std::string bytes = read_start(file, max_size);
  if (bytes.size() > max_size) return std::nullopt;
  return in_utf8(std::move(bytes), file.name);
}

}  // namespace tracemill
