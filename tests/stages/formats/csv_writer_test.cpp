#include "tracemill/csv_writer.hpp"

#include "stages/formats/csv_standard.hpp"
#include "tests/support/check.hpp"

namespace tracemill {
namespace {

std::string written(std::string_view text) {
  std::string cell;
  append_csv_cell(cell, text);
  return cell;
}

TEST_CASE("csv writer: formulas are guarded, but not numbers or a lone dash") {
  for (const std::string formula : {"=1+1", "@x", "+x", "-x", " =x", "\t=x", "-1+2"}) {
    CHECK(written(formula) == "'" + formula);
  }
  for (const std::string plain : {"-", "-1.5", "+3", "-2e-3", "a=b", ""})
    CHECK(written(plain) == plain);
}

TEST_CASE("csv writer: a delimiter anywhere in a cell quotes it, and it reads back") {
  for (const char delimiter : {',', '"', '\n', '\r'}) {
    for (std::size_t size = 1; size < 36; ++size) {
      for (std::size_t at = 0; at < size; ++at) {
        std::string text(size, 'a');
        text[at] = delimiter;
        const std::string row = written(text) + ",next";
        std::string buffer;
        REQUIRE(row.starts_with('"'));
        REQUIRE(csv::cell_text(csv::first_cell(row), buffer) == text);
      }
    }
  }
}

TEST_CASE("csv writer: text with quotes of its own reads back") {
  for (const std::string text : {"\"1,2\"", "\"\"", "\"a\"b\"", "\"a\"\"", "\"\"a\"", "=\"a\""}) {
    std::string buffer;
    const std::string cell = written(text);
    CHECK(csv::cell_text(cell, buffer) == text);
  }
}

}  // namespace
}  // namespace tracemill
