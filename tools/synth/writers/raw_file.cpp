#include "tools/synth/writers/raw_file.hpp"

namespace tracemill::synth {

RawRecord& RawRecord::put(std::size_t at, std::uint64_t value, std::size_t size) {
  for (std::size_t byte = 0; byte < size; ++byte) {
    bytes_.at(at + byte) = static_cast<char>(value >> (8 * byte));
  }
  return *this;
}

void SlicedFile::write(std::string_view record) {
  constexpr std::size_t slice_size = 2 * mebibyte;
  if (!slice_) slice_.emplace(path());
  slice_->write(record);
  size_ += record.size();
  if (size_ >= slice_size) close();
}

void SlicedFile::close() {
  if (!slice_) return;
  slice_->close();
  slice_.reset();
  write_file(path() + ".done", fmt::format("filesize:{}\n", std::exchange(size_, 0)));
  ++number_;
}

std::string SlicedFile::path() const {
  return fmt::format("{}.slice_{}", stem_, number_);
}

}  // namespace tracemill::synth
