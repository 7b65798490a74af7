#include <cstdio>
#include <utility>

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "tools/cli/console.hpp"

namespace tracemill::cli {
namespace {

constexpr double seconds_between_lines = 10;
constexpr std::size_t bar_width = 24;
constexpr const char* erase_line = "\r\x1B[K";

std::size_t terminal_width(std::FILE* stream) {
  winsize size{};
  return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

std::string progress_text(const engine::Progress& progress, double elapsed_seconds) {
  if (progress.captures_done == progress.captures) return "job-wide stages";
  std::string text = fmt::format("{} of {} captures", progress.captures_done, progress.captures);
  if (progress.bytes_done == 0) return text;
  const double rate = static_cast<double>(progress.bytes_done) / elapsed_seconds;
  const auto left =
      static_cast<std::uint64_t>(static_cast<double>(progress.bytes - progress.bytes_done) / rate);
  return fmt::format("{}, {:.0f} MB/s, {}:{:02} left", text, rate / 1e6, left / 60, left % 60);
}

ProgressDisplay::ProgressDisplay(std::FILE* stream)
    : stream_(stream),
      on_terminal_(isatty(fileno(stream)) != 0),
      next_line_seconds_(seconds_between_lines) {}

double ProgressDisplay::elapsed_seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void ProgressDisplay::show(const engine::Progress& progress, double elapsed) {
  std::string text = progress_text(progress, elapsed);
  if (on_terminal_) {
    const std::size_t filled =
        progress.bytes == 0 ? bar_width : bar_width * progress.bytes_done / progress.bytes;
    text = fmt::format("[{:<{}}] {}", std::string(filled, '#'), bar_width, text);
    text = erase_line + text.substr(0, terminal_width(stream_) - 1);
    bar_showing_ = true;
  } else if (elapsed >= next_line_seconds_) {
    text += '\n';
    next_line_seconds_ = elapsed + seconds_between_lines;
  } else {
    return;
  }
  // Not fmt::print, which would throw on this thread if the terminal had gone.
  std::fputs(text.c_str(), stream_);
}

void ProgressDisplay::clear() {
  if (std::exchange(bar_showing_, false)) std::fputs(erase_line, stream_);
}

}  // namespace tracemill::cli
