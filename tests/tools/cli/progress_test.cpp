#include <array>
#include <cstdio>
#include <memory>

#include <pty.h>
#include <unistd.h>

#include "tests/support/check.hpp"
#include "tests/support/folder.hpp"
#include "tools/cli/console.hpp"

namespace tracemill::cli {
namespace {

using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

constexpr engine::Progress a_quarter{16, 64, 100'000'000, 400'000'000};

TEST_CASE("progress gives the rate and the time left, once there are any") {
  CHECK(progress_text({0, 64, 0, 400}, 1) == "0 of 64 captures");
  CHECK(progress_text(a_quarter, 25) == "16 of 64 captures, 4 MB/s, 1:15 left");
  CHECK(progress_text({64, 64, 400, 400}, 9) == "job-wide stages");
}

TEST_CASE("a log gets a plain line of progress every ten seconds") {
  const test::Folder folder;
  {
    const Stream log(std::fopen(folder.path("log").c_str(), "w"), std::fclose);
    ProgressDisplay display(log.get());
    for (const double seconds : {1.0, 10.0, 19.0, 20.0}) display.show(a_quarter, seconds);
  }
  CHECK(folder.read("log") ==
        "16 of 64 captures, 10 MB/s, 0:30 left\n16 of 64 captures, 5 MB/s, 1:00 left\n");
}

TEST_CASE("a terminal gets a bar that fits its width and is erased at the end") {
  int screen = -1;
  int terminal = -1;
  const winsize size{.ws_row = 24, .ws_col = 36};
  REQUIRE(openpty(&screen, &terminal, nullptr, nullptr, &size) == 0);
  {
    const Stream stream(fdopen(terminal, "w"), std::fclose);
    ProgressDisplay(stream.get()).show(a_quarter, 1);
  }
  std::string shown;
  std::array<char, 256> piece{};
  for (ssize_t count = 0; (count = read(screen, piece.data(), piece.size())) > 0;) {
    shown.append(piece.data(), count);
  }
  close(screen);
  CHECK(shown == "\r\x1B[K[######                  ] 16 of 64\r\x1B[K");
}

}  // namespace
}  // namespace tracemill::cli
