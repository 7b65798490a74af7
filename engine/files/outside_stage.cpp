#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>
#include <system_error>

#include <unistd.h>

#include "engine/files/sources.hpp"
#include "tracemill/discovery.hpp"

namespace tracemill {
namespace {

class UnpackedSource final : public Source {
 public:
  explicit UnpackedSource(const InputFile& file) : stored_(file, progress_) {
    if (!engine::is_compressed(stored_)) return;
    try {
      unpack();
    } catch (const std::system_error& error) {
      if (engine::is_out_of_descriptors(error)) throw;  // no fault of the file's
      throw InputError({name()},
                       "cannot be unpacked in the temporary folder, which TMPDIR names: " +
                           error.code().message());
    }
  }

  const std::string& name() const override { return stored_.name(); }
  std::uint64_t size() const override { return plain_.is_open() ? plain_size_ : stored_.size(); }
  std::size_t read(std::uint64_t offset, std::span<char> buffer) const override {
    return plain_.is_open() ? plain_.read_at(offset, buffer) : stored_.read(offset, buffer);
  }

 private:
  void unpack() {
    using engine::File;
    std::string path = std::filesystem::temp_directory_path() / "tracemill-XXXXXX";
    const int descriptor = ::mkstemp(path.data());
    if (descriptor < 0) throw std::system_error(errno, std::generic_category());
    ::close(descriptor);
    File writing(path, File::Mode::append);
    plain_ = File(path, File::Mode::read);
    engine::remove_quietly(path);
    // The stage that opens the file will report a cut.
    engine::decompress(stored_, [&](std::string_view bytes) {
      writing.write(bytes);
      plain_size_ += bytes.size();
    });
    writing.close();
  }

  std::atomic<std::uint64_t> progress_ = 0;
  engine::InputSource stored_;
  engine::File plain_;
  std::uint64_t plain_size_ = 0;
};

}  // namespace

std::unique_ptr<Source> open_outside_stage(const InputFile& file) {
  return std::make_unique<UnpackedSource>(file);
}

}  // namespace tracemill
