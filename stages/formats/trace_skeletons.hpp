// A profiler writes a handful of shapes of event, over and over. Once the general parser has
// accepted one, its punctuation and keys are known to be good, and later events of that shape need
// only be compared with them, and have the values in between checked.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "stages/formats/trace_fields.hpp"

namespace tracemill::trace {

/// Where the parts of one event are.
struct EventText {
  Fields fields;
  std::string_view whole;
  const char* last_arg_end = nullptr;  // null unless its args are an object
};

/// The shapes met so far, as a tree in which they share their beginnings. For one thread.
class Skeletons {
 public:
  /// Whether `text`, which ends with a brace, starts with a valid event of a known shape.
  bool match(std::string_view text, EventText& event) const;
  /// `event` must be valid JSON. One with an unusual shape, or one too many, is not learned.
  void learn(const EventText& event);

 private:
  static constexpr std::uint32_t none = UINT32_MAX;

  /// The text up to the next value, or to the event's end.
  struct Bone {
    std::string text;
    std::string_view Fields::*field = nullptr;  // that the value goes to
    std::uint32_t args_end = none;              // where in `text` the last of the args ends
    bool is_last = false;

    bool operator==(const Bone&) const = default;
  };
  struct Node {
    Bone bone;
    std::uint32_t next = none;         // the first of those that may follow its value
    std::uint32_t alternative = none;  // to try in its place
  };

  static std::vector<Bone> bones_of(const EventText& event);

  std::vector<Node> nodes_;
};

}  // namespace tracemill::trace
