#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

namespace tracemill::synth {

// One type-length-value record of a framework's binary files: numbers first, then text fields.
class TlvRecord {
 public:
  template <typename Integer, typename... Values>
  TlvRecord& put(Values... values) {
    (append(body_, static_cast<Integer>(values)), ...);
    return *this;
  }

  TlvRecord& field(std::uint16_t type, std::string_view text) {
    append_framed(body_, type, text);
    return *this;
  }

  // For a file whose records have no type or length.
  const std::string& body() const { return body_; }

  std::string bytes() const {
    std::string record;
    append_framed(record, 0, body_);
    return record;
  }

 private:
  template <typename Integer>
  static void append(std::string& out, Integer value) {
    const auto bits = static_cast<std::make_unsigned_t<Integer>>(value);
    for (std::size_t byte = 0; byte < sizeof bits; ++byte) {
      out.push_back(static_cast<char>(bits >> (8 * byte)));
    }
  }

  static void append_framed(std::string& out, std::uint16_t type, std::string_view content) {
    append(out, type);
    append(out, static_cast<std::uint32_t>(content.size()));
    out += content;
  }

  std::string body_;
};

}  // namespace tracemill::synth
