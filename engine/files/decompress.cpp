#include <algorithm>
#include <array>
#include <memory>

#include <fmt/core.h>
#include <zlib.h>
#include <zstd.h>

#include "engine/files/sources.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::engine {
namespace {

constexpr std::string_view gzip_magic = "\x1F\x8B\x08";
constexpr std::string_view zstd_magic = "\x28\xB5\x2F\xFD";
/// pzstd starts its files with a skippable frame.
constexpr std::string_view zstd_skippable_magic = "\x50\x2A\x4D\x18";
constexpr std::size_t chunk_size = 1 << 20;

// Profiler text shrinks 10 to 50 times. These stop a file from filling the disk.
constexpr std::uint64_t max_expansion = 500;
constexpr std::uint64_t size_always_allowed = std::uint64_t{256} << 20;

std::string head_of(const Source& source) {
  std::array<char, 4> head{};
  return {head.data(), source.read(0, head)};
}

struct Progress {
  std::size_t produced = 0;
  bool stream_complete = false;
  const char* error = nullptr;
};

class Gzip {
 public:
  Gzip() {
    constexpr int expect_gzip_header = 16;
    if (inflateInit2(&stream_, MAX_WBITS + expect_gzip_header) != Z_OK) throw std::bad_alloc();
  }
  Gzip(const Gzip&) = delete;
  ~Gzip() { inflateEnd(&stream_); }

  Progress advance(std::span<char>& input, std::span<char> output) {
    stream_.next_in = reinterpret_cast<Bytef*>(input.data());
    stream_.avail_in = input.size();
    stream_.next_out = reinterpret_cast<Bytef*>(output.data());
    stream_.avail_out = output.size();
    const int status = inflate(&stream_, Z_NO_FLUSH);
    input = input.last(stream_.avail_in);
    Progress progress{output.size() - stream_.avail_out, status == Z_STREAM_END};
    if (status == Z_STREAM_END) {
      inflateReset(&stream_);  // another member may follow
    } else if (status != Z_OK && status != Z_BUF_ERROR) {
      progress.error = stream_.msg != nullptr ? stream_.msg : zError(status);
    }
    return progress;
  }

 private:
  z_stream stream_{};
};

class Zstd {
 public:
  Zstd() {
    if (!stream_) throw std::bad_alloc();
    // `zstd --long=31` asks for up to 2 GiB of history; by default 128 MiB are allowed.
    ZSTD_DCtx_setParameter(stream_.get(), ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }

  Progress advance(std::span<char>& input, std::span<char> output) {
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{output.data(), output.size(), 0};
    const std::size_t status = ZSTD_decompressStream(stream_.get(), &to, &from);
    input = input.subspan(from.pos);
    return {to.pos, status == 0, ZSTD_isError(status) != 0 ? ZSTD_getErrorName(status) : nullptr};
  }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> stream_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

template <class Codec>
std::optional<Problem> decompress_with(const Source& source, const ByteSink& sink) {
  const std::uint64_t limit = std::min(std::max(source.size() * max_expansion, size_always_allowed),
                                       std::uint64_t{Span::max_offset});
  Codec codec;
  std::string compressed(chunk_size, '\0');
  std::string plain(chunk_size, '\0');
  std::span<char> input;
  std::uint64_t offset = 0;
  std::uint64_t total = 0;
  for (bool between_streams = false;;) {
    if (input.empty()) {
      input = {compressed.data(), source.read(offset, compressed)};
      offset += input.size();
    }
    if (between_streams) {
      // Tapes and `dd conv=sync` pad a file with zeros, which start no stream.
      input = {std::ranges::find_if(input, [](char byte) { return byte != 0; }), input.end()};
      if (input.empty() && offset == source.size()) return std::nullopt;
      if (input.empty()) continue;
    }
    const Progress progress = codec.advance(input, plain);
    between_streams = progress.stream_complete;
    total += progress.produced;
    if (total > limit) {
      throw InputError({source.name()},
                       fmt::format("expands past {}, the limit for a compressed file of its size; "
                                   "decompress it first if it is genuine",
                                   readable_bytes(limit)));
    }
    sink({plain.data(), progress.produced});

    const bool input_ended = input.empty() && offset == source.size();
    if (input_ended && progress.stream_complete) return std::nullopt;
    if (progress.error == nullptr && (!input_ended || progress.produced > 0)) continue;
    const std::string cause =
        progress.error == nullptr ? "cut short" : fmt::format("corrupt ({})", progress.error);
    return Problem{.severity = Severity::damage,
                   .code = "compression_damaged",
                   .place = {.file = source.name(), .byte = offset - input.size()},
                   .message = fmt::format("the compressed data is {}; kept the first {}", cause,
                                          counted(total, "byte"))};
  }
}

}  // namespace

bool is_compressed(const Source& source) {
  const std::string head = head_of(source);
  return head.starts_with(gzip_magic) || head.starts_with(zstd_magic) ||
         head.starts_with(zstd_skippable_magic);
}

std::optional<Problem> decompress(const Source& source, const ByteSink& sink) {
  return head_of(source).starts_with(gzip_magic) ? decompress_with<Gzip>(source, sink)
                                                 : decompress_with<Zstd>(source, sink);
}

}  // namespace tracemill::engine
