#include "stages/formats/json_lexer.hpp"

#include "tests/support/check.hpp"

namespace tracemill::json_lexer {

TEST_CASE("a JSON value ends where it should, whatever its strings hold") {
  for (const std::string_view value : {R"("a\\")", R"("\"}")", R"({"}":[{"a":"\"{"}]})", "[[],[1]]",
                                       "-1.5e3", "null", R"({"lost":[1})"}) {
    CAPTURE(value);
    CHECK(value_end(std::string(value) + ", 1]}", 0) == value.size());
  }
}

TEST_CASE("a JSON value that is cut short ends nowhere") {
  for (const std::string_view cut : {"", "\"a", "\"a\\", R"({"a":"})", "[[1]"}) {
    CAPTURE(cut);
    CHECK(value_end(cut, 0) == nowhere);
  }
}

TEST_CASE("expected punctuation may follow spaces, and a miss carries on") {
  CHECK(skip_past(" \r\n:\t{", skip_past(" \r\n:\t{", 0, ':'), '{') == 6);
  CHECK(skip_past(" ,{", skip_past(" ,{", 0, ':'), '{') == nowhere);
}

}  // namespace tracemill::json_lexer
