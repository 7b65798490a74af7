#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "tracemill/json_writer.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill {

/// Adds many short pieces to a string. Each of std::string's own appends is two calls into
/// libraries, which cost several times what copying a key or a number does.
///
/// The string has spare bytes at its end until the appender is gone.
class Appender {
 public:
  explicit Appender(std::string& out) : out_(out) { resume(out.size()); }
  Appender(const Appender&) = delete;
  Appender& operator=(const Appender&) = delete;
  ~Appender() { out_.erase(size()); }

  std::size_t size() const { return at_ - out_.data(); }
  std::string_view view() const { return {out_.data(), size()}; }
  void clear() { resume(0); }
  char back() const { return at_[-1]; }

  [[gnu::always_inline]] Appender& raw(std::string_view text) {
    at_ = std::copy(text.begin(), text.end(), room(text.size()));
    return *this;
  }
  Appender& raw(char letter) {
    *room(1) = letter;
    ++at_;
    return *this;
  }
  Appender& integer(std::int64_t number) { return written_by(write_integer, number); }
  Appender& real(double number) { return written_by(write_real, number); }
  Appender& microseconds(Nanoseconds time) { return written_by(write_microseconds, time); }

  /// In quotes, as by append_json_string.
  Appender& json_string(std::string_view text) {
    if (is_plain_in_json(text)) return raw('"').raw(text).raw('"');
    return with_string([text](std::string& out) { append_json_string(out, text); });
  }

  /// For the rare piece that only a function which appends to a string can make.
  template <class Append>
  Appender& with_string(Append append) {
    std::string piece;
    append(piece);
    return raw(piece);
  }

 private:
  template <class Number>
  Appender& written_by(char* (*write)(char*, Number), Number number) {
    at_ = write(room(max_number_length), number);
    return *this;
  }

  char* room(std::size_t wanted) {
    if (static_cast<std::size_t>(end_ - at_) < wanted) grow(wanted);
    return at_;
  }

  /// A little at a time, since a string fills what it gains, and that should still be in the cache.
  [[gnu::noinline]] void grow(std::size_t wanted) {
    constexpr std::size_t step = 4096;
    const std::size_t used = size();
    const std::size_t spare = out_.capacity() - used;
    out_.resize(used + std::max(wanted, std::min(step, spare)));
    resume(used);
  }

  void resume(std::size_t used) {
    at_ = out_.data() + used;
    end_ = out_.data() + out_.size();
  }

  std::string& out_;
  char* at_ = nullptr;
  char* end_ = nullptr;
};

/// The text that `append(Appender&)` makes, which is probably no longer than `likely_size`.
template <class Append>
std::string appended(std::size_t likely_size, Append append) {
  std::string text;
  text.reserve(likely_size);
  {
    Appender out(text);
    append(out);
  }
  return text;
}

}  // namespace tracemill
