// Whatever the bytes, the decoder ends, and any operator that it keeps is valid JSON when written.

#include <cstdlib>
#include <string>

#include <simdjson.h>

#include "stages/communication/decoder.hpp"
#include "stages/communication/record_json.hpp"

namespace {

class UnreadSource final : public tracemill::Source {
 public:
  const std::string& name() const override { return name_; }
  std::uint64_t size() const override { return 0; }
  std::size_t read(std::uint64_t /*offset*/, std::span<char> /*buffer*/) const override {
    return 0;
  }

 private:
  std::string name_ = "communication.json";
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tracemill;
  using namespace tracemill::communication;

  std::string padded(reinterpret_cast<const char*>(data), size);
  padded.append(PieceText::padding, ' ');
  const std::string_view text(padded.data(), size);
  const UnreadSource source;
  const PieceText piece{&source, 0, text, {.has_headings = starts_with_heading(text)}};
  SymbolPool symbols;
  simdjson::dom::parser parser;
  try {
    decode_piece<LinkTransfer>(piece, symbols);
    const auto operators = decode_piece<CommunicationOperator>(piece, symbols).records;
    for (const CommunicationOperator& op : operators) {
      const std::string written = appended(0, [&](Appender& out) { append_record(out, op); });
      // JSON allows integers of any length, which this parser does not.
      const simdjson::error_code error = parser.parse(written).error();
      if (error != simdjson::SUCCESS && error != simdjson::NUMBER_ERROR) std::abort();
    }
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
