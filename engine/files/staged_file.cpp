#include "engine/files/staged_file.hpp"

#include "engine/base/meter.hpp"

namespace tracemill::engine {
namespace {

constexpr std::size_t buffer_size = 128 * 1024;

}  // namespace

StagedFile::StagedFile(OutputFolder& folder, WrittenFile target)
    : folder_(&folder), target_(std::move(target)), staging_path_(folder.new_staging_path()) {
  folder.claim(target_);
  file_ = File(staging_path_, File::Mode::replace, folder.path_of(target_.path));
}

StagedFile::~StagedFile() {
  if (!staging_path_.empty()) remove_quietly(staging_path_);
}

void StagedFile::write(std::string_view bytes) {
  if (buffer_.size() + bytes.size() < buffer_size) {
    buffer_ += bytes;
    return;
  }
  write_through(buffer_);
  buffer_.clear();
  write_through(bytes);
}

void StagedFile::write_through(std::string_view bytes) {
  file_.write(bytes);
  Meter::count_written(bytes.size());
}

void StagedFile::close() {
  write_through(std::exchange(buffer_, {}));
  buffer_.shrink_to_fit();
  file_.close();
}

void StagedFile::copy(const Source& source, const std::string* plain_path) {
  if (plain_path == nullptr || !file_.clone(File(*plain_path, File::Mode::read))) {
    std::string piece(std::min<std::uint64_t>(source.size(), 2 * buffer_size), '\0');
    for (std::uint64_t offset = 0; offset < source.size(); offset += piece.size()) {
      write_through({piece.data(), source.read(offset, piece)});
    }
  }
  close();
}

WrittenFile StagedFile::publish() {
  close();
  WrittenFile published = folder_->publish(target_, staging_path_);
  staging_path_.clear();
  return published;
}

}  // namespace tracemill::engine
