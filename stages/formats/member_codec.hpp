// A codec that carries every member of a plain struct, for records that hold more than their
// columns show:
//
//   Describe<Launch>("launch").column(...).codec(encode_members<Launch>, decode_members<Launch>)
//
// A member is a number, enum, Symbol or string, or an optional, vector or plain struct of those.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <boost/pfr/core.hpp>

#include "tracemill/symbol.hpp"

namespace tracemill {

static_assert(std::endian::native == std::endian::little, "members are stored little-endian");

class MemberWriter {
 public:
  std::string take() { return std::move(bytes_); }

  template <class T>
  void write(const T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      boost::pfr::for_each_field(value, [this](const auto& member) { this->write(member); });
    }
  }
  void write(std::string_view text) {
    write(static_cast<std::uint32_t>(text.size()));
    bytes_ += text;
  }
  void write(const std::string& text) { write(std::string_view(text)); }
  void write(Symbol text) { write(text.view()); }
  template <class T>
  void write(const std::optional<T>& value) {
    write(value.has_value());
    if (value) write(*value);
  }
  template <class T>
  void write(const std::vector<T>& items) {
    write(static_cast<std::uint32_t>(items.size()));
    for (const T& item : items) write(item);
  }

 private:
  std::string bytes_;
};

class MemberReader {
 public:
  MemberReader(std::string_view bytes, Interner& intern) : rest_(bytes), intern_(&intern) {}

  template <class T>
  void read(T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      std::memcpy(&value, take(sizeof value).data(), sizeof value);
    } else {
      boost::pfr::for_each_field(value, [this](auto& member) { this->read(member); });
    }
  }
  void read(bool& flag) { flag = take(1) != std::string_view("\0", 1); }
  void read(std::string& text) { text = take(count()); }
  void read(Symbol& text) { text = (*intern_)(take(count())); }
  template <class T>
  void read(std::optional<T>& value) {
    bool is_there = false;
    read(is_there);
    value.reset();
    if (is_there) read(value.emplace());
  }
  template <class T>
  void read(std::vector<T>& items) {
    items.resize(count());
    for (T& item : items) read(item);
  }

  void finish() const { require(rest_.empty()); }

 private:
  static void require(bool condition) {
    if (!condition) throw std::runtime_error("stored records are corrupt; run again with --force");
  }
  std::string_view take(std::size_t size) {
    require(size <= rest_.size());
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  std::size_t count() {
    std::uint32_t count = 0;
    read(count);
    require(count <= rest_.size());
    return count;
  }

  std::string_view rest_;
  Interner* intern_;
};

template <class Record>
std::string encode_members(const Record& record) {
  MemberWriter writer;
  writer.write(record);
  return writer.take();
}

template <class Record>
Record decode_members(std::string_view bytes, Interner& intern) {
  MemberReader reader(bytes, intern);
  Record record;
  reader.read(record);
  reader.finish();
  return record;
}

}  // namespace tracemill
