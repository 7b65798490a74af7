#include "tools/synth/output_file.hpp"

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include <fmt/compile.h>

namespace tracemill::synth {
namespace {

constexpr std::size_t buffer_size = 256 * kibibyte;

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)), file_(nullptr, std::fclose) {
  // If this fails then so does opening the file, with a better message.
  std::error_code ignored;
  std::filesystem::create_directories(std::filesystem::path(path_).parent_path(), ignored);
  file_.reset(std::fopen(path_.c_str(), "wb"));
  if (!file_) fail();
}

void OutputFile::write(std::string_view bytes) {
  buffer_.append(bytes);
  if (buffer_.size() >= buffer_size) flush();
}

void OutputFile::close() {
  flush();
  if (std::fclose(file_.release()) != 0) fail();
}

void OutputFile::print_arguments(fmt::string_view format, fmt::format_args arguments) {
  fmt::vformat_to(fmt::appender(buffer_), format, arguments);
  if (buffer_.size() >= buffer_size) flush();
}

void OutputFile::flush() {
  if (std::fwrite(buffer_.data(), 1, buffer_.size(), file_.get()) != buffer_.size()) fail();
  buffer_.clear();
}

void OutputFile::fail() const {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), "cannot write " + path_);
}

void write_file(std::string path, std::string_view text) {
  OutputFile file(std::move(path));
  file.write(text);
  file.close();
}

}  // namespace tracemill::synth

fmt::appender fmt::formatter<tracemill::synth::Microseconds>::format(
    tracemill::synth::Microseconds value, format_context& context) {
  using tracemill::synth::microsecond;
  return format_to(context.out(), FMT_COMPILE("{}{}.{:03}"), value.time < 0 ? "-" : "",
                   std::abs(value.time / microsecond), std::abs(value.time % microsecond));
}
