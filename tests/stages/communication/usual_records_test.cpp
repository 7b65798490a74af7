#include "stages/communication/usual_records.hpp"

#include <rapidcheck.h>

#include "stages/communication/decoder.hpp"
#include "tests/stages/communication/samples.hpp"
#include "tests/stages/timeline/memory_source.hpp"
#include "tests/support/check.hpp"

namespace tracemill::test {
namespace {

/// Everything that decoding gives, with the records in their stored form.
template <class Record>
std::string decoded_by(communication::Method method, const std::string& text) {
  const std::string padded = text + std::string(communication::PieceText::padding, ' ');
  const test::timeline::MemorySource source(text);
  SymbolPool symbols;
  const auto piece = communication::decode_piece<Record>({&source, 0, {padded.data(), text.size()}},
                                                         symbols, method);
  std::string all = fmt::format("{} {} {}", piece.malformed.count, piece.malformed.message,
                                piece.replaced_bytes.count);
  for (const Record& record : piece.records) all += record_type<Record>().encode(&record);
  return all;
}

template <class Record>
void check_against_general_parser(const std::string& whole) {
  const std::vector<std::string> edits{
      "",        "\"", "\\", "0", "7", "00", ".", "-",  "e3",   "e-400", "e400", "123456789012",
      "\\u0041", ",",  ":",  "}", "{", "]",  " ", "\n", "\xFF", "x"};
  CHECK(rc::check([&] {
    for (int trial = 0; trial < 50; ++trial) {
      std::string text = whole;
      const auto at = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, text.size()));
      text.replace(at, trial % 2, *rc::gen::resize(100, rc::gen::elementOf(edits)));
      RC_ASSERT(decoded_by<Record>(communication::Method::usual_first, text) ==
                decoded_by<Record>(communication::Method::general, text));
    }
  }));
}

std::string row_of_links() {
  return "{" + link_entry("0-1", 28.647232000000002, 0.016478) + ", " +
         link_entry("1-1", 8, 2, R"(, "Op Name": "hcom_send__1_0_1")") + "}";
}

TEST_CASE("records as msprof spells them need no general parser, and others do") {
  SymbolPool symbols;
  Interner intern(symbols);
  communication::UsualRecords usual(intern);
  const std::string record = operator_record("1736408883732241.5");
  std::vector<CommunicationOperator> operators;
  REQUIRE(usual.parse({"hcom_send__1_7_1", "9"}, record, operators));
  CHECK(operators[0].start == 1'736'408'883'732'241'500);
  CHECK(operators[0].traffic.size() == 3);
  CHECK_FALSE(usual.parse({"a", "9"}, R"({"More": 1,)" + record.substr(1), operators));
  CHECK(operators.size() == 1);

  std::vector<LinkTransfer> links;
  REQUIRE(usual.parse({"send-top1", "9"}, row_of_links(), links));
  CHECK(links[0].size_mb == 28.647232000000002);
  CHECK(links[1].name == "hcom_send__1_0_1");
}

TEST_CASE("whole or damaged, usual records give what the general parser gives") {
  check_against_general_parser<CommunicationOperator>("{" + operator_entry("a@1") + ", " +
                                                      operator_entry("b@1") + "}");
  check_against_general_parser<LinkTransfer>(
      fmt::format(R"({{"send-top1@1": {0}, "a@1": {0}}})", row_of_links()));
}

}  // namespace
}  // namespace tracemill::test
