#include "stages/communication/decoder.hpp"

#include <fmt/core.h>

#include "stages/communication/record_parser.hpp"
#include "stages/communication/usual_records.hpp"
#include "tracemill/text.hpp"

namespace tracemill::communication {
namespace {

static_assert(PieceText::padding >= simdjson::SIMDJSON_PADDING);
static_assert(max_record_size <= Span::max_size);

template <class Record>
class Decoder final : public RecordHandler {
 public:
  Decoder(const PieceText& input, SymbolPool& symbols, Method method)
      : input_(input), method_(method), intern_(symbols) {
    piece_.records.reserve(input.text.size() / least_usual_size);
  }

  Piece<Record> decode() && {
    if (const auto cut = scan_records(input_.text, input_.place, *this)) {
      piece_.cut_at = input_.offset + *cut;
    }
    return std::move(piece_);
  }

 private:
  static constexpr std::size_t least_usual_size = std::is_same_v<Record, LinkTransfer> ? 110 : 800;

  void step_heading(std::int64_t step) override {
    piece_.headings.push_back({.first_record = piece_.records.size(), .step = step});
  }

  void class_heading(bool point_to_point) override {
    piece_.headings.push_back(
        {.first_record = piece_.records.size(), .point_to_point = point_to_point});
  }

  std::optional<std::string> record(std::string_view key, std::string_view value) override {
    const std::size_t kept = piece_.records.size();
    std::string fault;
    try {
      parse(key, value);
      return std::nullopt;
    } catch (const MalformedRecord& error) {
      fault = error.what();
    } catch (const simdjson::simdjson_error& error) {
      fault = error.error() == simdjson::INCORRECT_TYPE ? "has a value of the wrong kind"
                                                        : "is not valid JSON";
    } catch (const NestedTooDeeply&) {
      refuse(key, fmt::format("is nested more deeply than the limit of {} levels", max_nesting));
    }
    piece_.records.resize(kept);
    return fault;
  }

  void malformed(const char* position, std::string_view key, std::string_view cause) override {
    if (piece_.malformed.count++ > 0) return;
    piece_.malformed.byte = offset_of(position);
    piece_.malformed.message = fmt::format("{} {}; skipped it", describe(key), cause);
  }

  void oversized(std::string_view key) override {
    refuse(key, "is larger than the limit of 16 MiB");
  }

  void parse(std::string_view quoted_key, std::string_view value) {
    replaced_in_record_ = 0;
    const std::string_view key = decode_key(quoted_key);
    const bool is_total = key.starts_with("Total");
    if (is_total || method_ == Method::general ||
        !usual_.parse(split_key(key), value, piece_.records)) {
      simdjson::ondemand::document document = iterate(value);
      is_total ? records_.validate(document.get_object())
               : records_.parse(split_key(key), document.get_object(), piece_.records);
      const bool is_used_up = document.current_location().error() == simdjson::OUT_OF_BOUNDS;
      if (!is_used_up) throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
    }

    if constexpr (std::is_same_v<Record, CommunicationOperator>) {
      if (!is_total) {
        piece_.records.back().text = Span(*input_.source, offset_of(value.data()), value.size());
      }
    }
    if (piece_.replaced_bytes.count == 0) piece_.replaced_bytes.byte = offset_of(quoted_key.data());
    piece_.replaced_bytes.count += replaced_in_record_;
  }

  std::string_view decode_key(std::string_view quoted) {
    const bool is_plain = std::all_of(quoted.begin(), quoted.end(), [](char letter) {
      return letter >= ' ' && letter <= '~' && letter != '\\';
    });
    if (is_plain) return quoted.substr(1, quoted.size() - 2);
    simdjson::ondemand::document document = iterate(quoted);
    key_ = document.get_string().value();
    return key_;
  }

  /// `text` is a part of the piece, and so is padded.
  simdjson::ondemand::document iterate(std::string_view text) {
    auto document = parser_.iterate(text, text.size() + PieceText::padding);
    if (document.error() != simdjson::UTF8_ERROR) return std::move(document).value();
    repaired_ = text;
    replaced_in_record_ += repair_utf8(repaired_);
    const std::size_t size = repaired_.size();
    repaired_.append(PieceText::padding, ' ');
    return parser_.iterate(repaired_.data(), size, repaired_.size()).value();
  }

  std::uint64_t offset_of(const char* position) const {
    return input_.offset + static_cast<std::uint64_t>(position - input_.text.data());
  }

  static std::string describe(std::string_view key) {
    constexpr std::size_t longest_shown = 200;
    if (key.empty()) return "the text here";
    std::string shown(key.substr(0, longest_shown));
    repair_utf8(shown);
    return "the record " + shown;
  }

  [[noreturn]] void refuse(std::string_view key, std::string_view cause) const {
    throw InputError({.file = input_.source->name(), .byte = offset_of(key.data())},
                     fmt::format("{} {}", describe(key), cause));
  }

  const PieceText& input_;
  Method method_;
  Interner intern_;
  UsualRecords usual_{intern_};
  simdjson::ondemand::parser parser_;
  RecordParser records_{intern_};
  Piece<Record> piece_;
  std::string key_;
  std::string repaired_;
  std::size_t replaced_in_record_ = 0;
};

}  // namespace

template <class Record>
Piece<Record> decode_piece(const PieceText& piece, SymbolPool& symbols, Method method) {
  return Decoder<Record>(piece, symbols, method).decode();
}

template Piece<CommunicationOperator> decode_piece(const PieceText&, SymbolPool&, Method);
template Piece<LinkTransfer> decode_piece(const PieceText&, SymbolPool&, Method);

}  // namespace tracemill::communication
