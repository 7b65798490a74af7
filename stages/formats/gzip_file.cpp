#include "stages/formats/gzip_file.hpp"

#define ZLIB_CONST
#include <array>
#include <stdexcept>

#include <libdeflate.h>
#include <zlib.h>

namespace tracemill {
namespace {

constexpr std::size_t block_size = 256 << 10;
constexpr std::size_t blocks_at_once = 16;

/// A block ends on a whole byte, so that blocks can simply be joined. libdeflate is faster, but
/// can only write the last block of a stream.
std::string deflate_block(std::string_view text, bool is_last) {
  constexpr int level = 3;
  constexpr int memory_level = 8;
  constexpr std::size_t room_to_flush = 16;
  z_stream stream{};
  if (deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, memory_level, Z_DEFAULT_STRATEGY) !=
      Z_OK) {
    throw std::runtime_error("zlib could not start compressing");
  }
  std::string block(deflateBound(&stream, text.size()) + room_to_flush, '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(block.data());
  stream.avail_out = block.size();
  const int status = deflate(&stream, is_last ? Z_FINISH : Z_SYNC_FLUSH);
  const bool done = status == (is_last ? Z_STREAM_END : Z_OK) && stream.avail_out > 0;
  block.resize(stream.total_out);
  deflateEnd(&stream);
  if (!done) throw std::runtime_error("zlib could not compress a block");
  return block;
}

void write_little_endian(OutputFile& file, std::uint32_t number) {
  std::array<char, sizeof number> bytes{};
  for (char& byte : bytes) {
    byte = static_cast<char>(number);
    number >>= CHAR_BIT;
  }
  file.write({bytes.data(), bytes.size()});
}

}  // namespace

GzipFile::GzipFile(const Context& context, OutputFile& file) : context_(&context), file_(&file) {
  using std::string_view_literals::operator""sv;
  file.write("\x1f\x8b\x08\0\0\0\0\0\0\x03"sv);  // deflate, with no name and no time
}

void GzipFile::write(std::string_view text) {
  waiting_ += text;
  if (waiting_.size() <= blocks_at_once * block_size) return;
  compress((waiting_.size() - 1) / block_size * block_size, false);  // leaves some for `finish`
}

void GzipFile::finish() {
  compress(waiting_.size(), true);
  write_little_endian(*file_, checksum_);
  write_little_endian(*file_, size_);
}

void GzipFile::compress(std::size_t size, bool is_last) {
  const std::string_view text = std::string_view(waiting_).substr(0, size);
  std::vector<std::string> blocks(std::max<std::size_t>((size + block_size - 1) / block_size, 1));
  context_->parallel_for(blocks.size(), [&](std::size_t index) {
    blocks[index] = deflate_block(text.substr(index * block_size, block_size),
                                  is_last && index + 1 == blocks.size());
  });
  for (const std::string& block : blocks) file_->write(block);
  checksum_ = libdeflate_crc32(checksum_, text.data(), text.size());
  size_ += size;
  waiting_.erase(0, size);
}

}  // namespace tracemill
