// What went wrong with the input, as data.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace tracemill {

/// Only damage makes a run partial.
enum class Severity { note, damage };

/// A named counter, declared as a constant beside the code that counts it.
struct ProblemKind {
  std::string_view code;
  Severity severity;
};

struct Place {
  std::string file;        // relative to the capture; may be empty
  std::uint64_t line = 0;  // from 1; 0 if unknown
  std::optional<std::uint64_t> byte;
};

/// All the occurrences of one kind in one file, with the place and message of the first.
struct Problem {
  Severity severity = Severity::note;
  std::string code;
  std::string stage;
  Place place;
  std::string message;
  std::uint64_t count = 1;

  /// "file, line 7: message (and 2 more)"
  std::string to_string() const;
};

/// Thrown to fail a stage at a known place. Any other exception fails it too, without a place.
class InputError : public std::runtime_error {
 public:
  InputError(Place place, const std::string& message)
      : std::runtime_error(message), place_(std::move(place)) {}

  const Place& place() const { return place_; }

 private:
  Place place_;
};

}  // namespace tracemill
