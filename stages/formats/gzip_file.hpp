#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "tracemill/context.hpp"

namespace tracemill {

/// Writes one gzip member, which every reader takes, compressing its blocks in parallel. The
/// bytes do not depend on how the text was divided between calls.
class GzipFile {
 public:
  GzipFile(const Context& context, OutputFile& file);

  void write(std::string_view text);
  void finish();

 private:
  void compress(std::size_t size, bool is_last);

  const Context* context_;
  OutputFile* file_;
  std::string waiting_;
  std::uint32_t checksum_ = 0;
  std::uint32_t size_ = 0;  // modulo 2^32, as gzip has it
};

}  // namespace tracemill
