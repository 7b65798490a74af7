// Looking into JSON that is known to be valid, without changing how its values are spelled.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "stages/formats/json_lexer.hpp"

namespace tracemill {

struct JsonMember {
  std::string_view key;    // as written, without its quotes
  std::string_view value;  // as written
};

/// The members of an object, in order. Any other value has none.
class JsonMembers {
 public:
  explicit JsonMembers(std::string_view object);

  std::optional<JsonMember> next();

 private:
  std::string_view rest_;
};

/// The value of the last member of that name, or nothing.
std::string_view find_json_member(std::string_view object, std::string_view key);

/// Appends one object with the members of both. Those of `added` replace those of `base`.
void append_merged_objects(std::string& out, std::string_view base, std::string_view added);

/// What stands between a string's quotes, escapes and all. Any other value is returned whole.
constexpr std::string_view without_quotes(std::string_view value) {
  return value.size() >= 2 && value.front() == '"' ? value.substr(1, value.size() - 2) : value;
}

/// The text that a string stands for. Any other value is returned as written.
std::string decode_json_string(std::string_view value);

}  // namespace tracemill
