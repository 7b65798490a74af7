#include "stages/formats/json_document.hpp"

#include "tests/support/check.hpp"

namespace tracemill {
namespace {

/// "LINE:BYTE MESSAGE"
std::string error_in(const std::string& text) {
  try {
    const JsonDocument document(text, "a.json");
  } catch (const InputError& error) {
    const Place& place = error.place();
    CHECK(place.file == "a.json");
    return std::to_string(place.line) + ':' + std::to_string(place.byte.value_or(0)) + ' ' +
           error.what();
  }
  return "no error";
}

TEST_CASE("a JSON document may have a byte order mark, trailing commas and stray bytes") {
  const JsonDocument document("\xEF\xBB\xBF{\"a\": [1, \",]\",\r\n], \"b\": \"x\xFF\",}", "a.json");
  CHECK(text_in(document.root()["a"].at(1)) == ",]");
  CHECK(text_in(document.root()["b"]) == "x\xEF\xBF\xBD");
  CHECK(document.replaced_bytes() == 1);
}

TEST_CASE("JSON numbers and flags may be written as text") {
  const JsonDocument document(R"({"a": "12", "b": 3.0, "c": 3.5, "d": "True", "e": null})", "");
  const JsonValue root = document.root();
  CHECK(integer_in(root["a"]) == 12);
  CHECK(integer_in(root["b"]) == 3);
  CHECK(real_in(root["c"]) == 3.5);
  CHECK(flag_in(root["d"]) == true);
  CHECK_FALSE(integer_in(root["c"]));
  CHECK_FALSE(real_in(root["e"]));
  CHECK_FALSE(text_in(root["absent"]["deeper"]));
}

TEST_CASE("a mistake in a JSON document is located") {
  CHECK(error_in(" \n") == "0:0 is empty");
  CHECK(error_in("{\"a\":\n NaN}") == "2:7 is not valid JSON: expected a value, found 'NaN'");
  CHECK(error_in("[1 2]") == "1:3 is not valid JSON: expected ',' or ']', found '2'");
  CHECK(error_in("{}{}") == "1:2 is not valid JSON: expected the end of the file, found '{'");
  CHECK(error_in(std::string(2000, '[')) == "1:1001 is nested deeper than the limit of 1000");
  CHECK_CONTAINS(error_in(R"(["\q"])"), "is not valid JSON");

  const std::string whole = R"({"a": [true, -1.5e3, "x\"y"], "b": {}})";
  for (std::size_t size = 1; size < whole.size(); ++size) {
    CHECK(error_in(whole.substr(0, size)) ==
          "1:" + std::to_string(size) + " is cut short: it ends inside a JSON value");
  }
}

}  // namespace
}  // namespace tracemill
