#include <cmath>
#include <limits>

#include <fmt/core.h>
#include <rapidcheck.h>

#include "tests/support/check.hpp"
#include "tracemill/json_writer.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/symbol.hpp"
#include "tracemill/text.hpp"

namespace tracemill::test {
namespace {

TEST_CASE("microseconds are read exactly") {
  CHECK(parse_microseconds("1760000000002166.457") == 1'760'000'000'002'166'457);
  CHECK(parse_microseconds("56635864652.490005") == 56'635'864'652'490);
  CHECK(parse_microseconds("0.9995") == 1000);
  CHECK(parse_microseconds("-0.0014") == -1);
  CHECK(parse_microseconds("1.76E+15") == 1'760'000'000'000'000'000);
  CHECK(parse_microseconds("5e-4") == 1);
  CHECK(parse_microseconds(".5") == 500);
  for (const char* wrong :
       {"", "-", ".", "1.2.3", "1e", "1e+-2", " 1", "1,5", "NaN", "9223372036854775.808", "1e99"}) {
    CHECK_MESSAGE(!parse_microseconds(wrong), std::string(wrong));
  }
}

TEST_CASE("time text round-trips") {
  CHECK(rc::check("any time", [] {
    constexpr auto largest = std::numeric_limits<Nanoseconds>::max();
    const auto time = *rc::gen::inRange<Nanoseconds>(0, largest) >> *rc::gen::inRange(0, 63);
    for (const Nanoseconds signed_time : {time, -time}) {
      std::string text;
      append_microseconds(text, signed_time);
      RC_ASSERT(parse_microseconds(text).value() == signed_time);
      RC_ASSERT(parse_microseconds(text + "4").value() == signed_time);
    }
  }));
}

TEST_CASE("integers of every length are written right") {
  std::vector<std::int64_t> numbers = {std::numeric_limits<std::int64_t>::min(),
                                       std::numeric_limits<std::int64_t>::max()};
  for (std::int64_t power = 1; power < 1'000'000'000'000'000'000; power *= 10) {
    numbers.insert(numbers.end(), {power - 1, power, -power, 10 * power / 7});
  }
  for (std::int64_t half = 0; half < 10'000; ++half) numbers.push_back(half * 10'001);
  std::string got;
  std::string wanted;
  for (const std::int64_t number : numbers) {
    append_integer(got, number);
    wanted += std::to_string(number);
  }
  CHECK((got == wanted));
}

TEST_CASE("numbers are written and rounded as Python does") {
  const auto text_of = [](double number) { return Value::of_real(number).to_string(); };
  CHECK(text_of(3) == "3.0");
  CHECK(text_of(0.1 + 0.2) == "0.30000000000000004");
  CHECK(text_of(9.6e-05) == "9.6e-05");
  CHECK(round_to(2.675, 2) == 2.67);
  CHECK(counted(1204, "record") == "1,204 records");
  CHECK(readable_bytes(85'300'000) == "85.3 MB");
}

TEST_CASE("a number is written as the shortest text that reads back as it") {
  CHECK(rc::check([] {
    const auto digits = *rc::gen::inRange<std::int64_t>(1, std::int64_t{1} << 56);
    for (double scale = 1; digits / scale >= 1e-4 && digits / scale < 1e16; scale *= 10) {
      for (const double number : {digits / scale, std::nextafter(digits / scale, 1e17)}) {
        std::string text;
        append_real(text, number);
        const std::string shortest = fmt::format("{}", number);
        RC_ASSERT(text == shortest + (contains(shortest, ".") ? "" : ".0"));
      }
    }
  }));
}

TEST_CASE("a byte that JSON cannot hold as it is, is found at any place in a text") {
  for (const std::size_t size : {1, 7, 8, 9, 17}) {
    for (std::size_t at = 0; at < size; ++at) {
      std::string refused;
      for (int byte = 0; byte < 256; ++byte) {
        std::string text(size, 'a');
        text[at] = static_cast<char>(byte);
        if (is_plain_in_json(text) != (byte >= ' ' && byte < 0x80)) refused += text[at];
      }
      CHECK(refused == "\"\\");
    }
  }
}

TEST_CASE("sizes and number sets") {
  CHECK(parse_byte_size("1.5g") == 3U << 29);
  CHECK(parse_byte_size("512MiB") == 512U << 20);
  CHECK_FALSE(parse_byte_size("G"));
  const NumberSet set = NumberSet::parse("0-7, 16").value();
  CHECK((set.contains(7) && set.contains(16) && !set.contains(8)));
  for (const char* wrong : {"7-0", "1-", "-1", "1,,2", "a"}) CHECK_FALSE(NumberSet::parse(wrong));
  CHECK(as_ranges(std::vector{0, 1, 2, 5, 7, 8}) == "0-2,5,7-8");
}

TEST_CASE("names sort naturally") {
  CHECK(natural_less("slice_2", "slice_10"));
  CHECK_FALSE(natural_less("slice_10", "slice_2"));
  CHECK(natural_less("a", "a1"));
  CHECK(natural_less("a07", "a7") != natural_less("a7", "a07"));
}

TEST_CASE("any bytes become valid JSON and harmless terminal text") {
  std::string text;
  JsonWriter(text)
      .begin_array()
      .text("a\"\n\x01\xFF步")
      .real(1.0 / 0.0)
      .microseconds(-1500)
      .end_array();
  CHECK(text == "[\"a\\\"\\n\\u0001\uFFFD步\",null,-1.500]");
  CHECK(printable("\x1B[2J\xC2\x9B é") == "\\x1b[2J\\x9b é");

  std::string cut = "\xE6\xAD";
  CHECK(repair_utf8(cut) == 2);
}

TEST_CASE("symbols compare by text, also across pools") {
  SymbolPool one;
  SymbolPool other;
  Interner intern(one);
  CHECK(intern("a").view().data() == one.intern("a").view().data());
  CHECK((intern("a") == other.intern("a")));
  CHECK((intern("a") < other.intern("b")));
  CHECK(intern("").empty());
}

}  // namespace
}  // namespace tracemill::test
