#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include <google/protobuf/wire_format_lite.h>

namespace tracemill::perfetto {

/// Writes protobuf fields straight into a buffer. Generated messages would allocate for every event
/// and argument.
class Wire {
 public:
  void number(int field, std::uint64_t value) {
    Scrap scrap;
    append(scrap, Format::WriteUInt64ToArray(field, value, scrap.data()));
  }
  void fixed(int field, std::uint64_t value) {
    Scrap scrap;
    append(scrap, Format::WriteFixed64ToArray(field, value, scrap.data()));
  }
  void real(int field, double value) { fixed(field, std::bit_cast<std::uint64_t>(value)); }
  void text(int field, std::string_view value) {
    message(field, [&] { bytes_ += value; });
  }

  /// `write_fields` writes the nested message's fields to this same Wire.
  template <class WriteFields>
  void message(int field, WriteFields write_fields) {
    // Most messages are short enough for a length of one byte, so that is the room left for it.
    Scrap scrap;
    std::uint8_t* const length =
        Format::WriteTagToArray(field, Format::WIRETYPE_LENGTH_DELIMITED, scrap.data());
    *length = 0;
    append(scrap, length + 1);
    const std::size_t start = bytes_.size();
    write_fields();
    const std::uint8_t* const end = Format::WriteUInt64NoTagToArray(size() - start, scrap.data());
    if (end == scrap.data() + 1) {
      bytes_[start - 1] = static_cast<char>(scrap[0]);
    } else {
      bytes_.replace(start - 1, 1, characters(scrap), end - scrap.data());
    }
  }

  std::size_t size() const { return bytes_.size(); }
  std::string& bytes() { return bytes_; }

 private:
  using Format = google::protobuf::internal::WireFormatLite;
  using Scrap = std::array<std::uint8_t, 16>;  // holds a tag and any number

  static const char* characters(const Scrap& scrap) {
    return reinterpret_cast<const char*>(scrap.data());
  }
  void append(const Scrap& scrap, const std::uint8_t* end) {
    bytes_.append(characters(scrap), end - scrap.data());
  }

  std::string bytes_;
};

}  // namespace tracemill::perfetto
