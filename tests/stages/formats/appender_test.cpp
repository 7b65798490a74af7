#include "stages/formats/appender.hpp"

#include "tests/support/check.hpp"

namespace tracemill::test {
namespace {

TEST_CASE("an appender adds to what the string has, and leaves no spare bytes") {
  std::string text = "[";
  {
    Appender out(text);
    out.integer(-12).raw(',').real(0.5).raw(',').microseconds(1500).raw(',');
    out.json_string("plain").raw(',').json_string("a\"\xFF").raw("]");
    CHECK(out.back() == ']');
  }
  CHECK(text == "[-12,0.5,1.500,\"plain\",\"a\\\"\uFFFD\"]");
}

TEST_CASE("an appender grows past any guess at the size") {
  std::string expected;
  const std::string text = appended(10, [&](Appender& out) {
    for (int size = 0; size < 10'000; size += 997) {
      out.raw(std::string(size, 'x')).integer(size);
      expected += std::string(size, 'x') + std::to_string(size);
    }
  });
  CHECK(text == expected);
}

}  // namespace
}  // namespace tracemill::test
