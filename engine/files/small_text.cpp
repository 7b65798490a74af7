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

}  // namespace

std::string read_small_text(const InputFile& file, std::size_t max_size) {
  std::atomic<std::uint64_t> progress = 0;
  const engine::InputSource stored(file, progress);
  std::string bytes;
  if (engine::is_compressed(stored)) {
    bytes = decompress_start(stored, max_size);
  } else {
    bytes.resize(std::min<std::uint64_t>(stored.size(), max_size + 1));
    stored.read(0, bytes);
  }

  const MemorySource plain(file.name, bytes);
  if (!engine::is_utf16(plain)) return bytes;
  std::string text;
  engine::transcode_utf16(plain, [&](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace tracemill
