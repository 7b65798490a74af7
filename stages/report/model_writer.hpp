// JSON of bounded size that is safe inside a script element.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tracemill/json_writer.hpp"

namespace tracemill::report {

constexpr std::size_t kilobyte = 1000;
constexpr std::size_t longest_name = 200;
constexpr std::size_t longest_sentence = 1000;

/// The same JSON without any '<', so that it can neither end its element nor open a comment.
std::string script_safe(std::string_view json);

/// A safe JSON string. Text that would take more than `most_bytes` ends in an ellipsis.
std::string quote(std::string_view text, std::size_t most_bytes = longest_name);

/// A JSON number with five significant digits, which is more than the page shows.
std::string figure(double number);

/// How much of each list was kept, so that the page can say where it is cut.
class Cuts {
 public:
  void count(const std::string& list, std::size_t kept, std::size_t total);
  void write(JsonWriter& json) const;

 private:
  struct Counts {
    std::size_t kept = 0;
    std::size_t total = 0;
  };
  std::map<std::string, Counts> lists_;
};

/// Writes the key `name` and an array of as many leading items as fit in `most_bytes`.
template <class Items, class WriteItem>
void write_leading(JsonWriter& json, Cuts& cuts, const std::string& name, std::size_t most_bytes,
                   const Items& items, WriteItem write_item) {
  json.key(name).begin_array();
  std::size_t kept = 0;
  std::size_t used = 0;
  for (const auto& item : items) {
    std::string text;
    JsonWriter item_json(text);
    write_item(item_json, item);
    used += text.size() + 1;
    if (used > most_bytes) break;
    json.raw(text);
    ++kept;
  }
  json.end_array();
  cuts.count(name, kept, items.size());
}

/// Cuts `scores` into at most `most` even runs, and returns the index of the highest in each.
std::vector<int> peaks_of(const std::vector<double>& scores, std::size_t most);

}  // namespace tracemill::report
