#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "tools/synth/units.hpp"

namespace tracemill::synth {

// A buffered file, made with its folders. Failures are thrown as std::system_error naming it.
class OutputFile {
 public:
  explicit OutputFile(std::string path);

  template <typename... Arguments>
  void print(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    print_arguments(format, fmt::make_format_args(arguments...));
  }
  void write(std::string_view bytes);
  // Without this, the end of the file is lost.
  void close();

 private:
  void print_arguments(fmt::string_view format, fmt::format_args arguments);
  void flush();
  [[noreturn]] void fail() const;

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  fmt::memory_buffer buffer_;
};

void write_file(std::string path, std::string_view text);

// Gives nothing before a list's first item and a comma before the others.
class Separator {
 public:
  std::string_view operator()() { return std::exchange(next_, ", "); }

 private:
  std::string_view next_;
};

// Formats a time that is not negative as microseconds with three decimals.
struct Microseconds {
  Nanoseconds time;
};

}  // namespace tracemill::synth

template <>
struct fmt::formatter<tracemill::synth::Microseconds> {
  static constexpr auto parse(format_parse_context& context) { return context.begin(); }
  static appender format(tracemill::synth::Microseconds value, format_context& context);
};
