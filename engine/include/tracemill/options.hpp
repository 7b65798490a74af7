// A stage's options: their declaration and their checked values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tracemill {

enum class OptionKind {
  flag,     // true or false
  integer,  // a whole number
  real,     // any finite number
  bytes,    // a size such as 512M, read with Options::integer
  text,
  list,   // of texts; one text counts as a list of one
  pairs,  // a mapping from text to text, in the order written
};

struct Option {
  std::string name;
  OptionKind kind = OptionKind::text;
  /// The default, as text. Without one the option is false, 0 or empty.
  std::string fallback;
  std::string help;
  bool required = false;
  std::vector<std::string> choices;  // for a text or a list
  std::optional<double> minimum;     // for a number
};

/// Asking for an option that the stage did not declare throws.
class Options {
 public:
  using Pairs = std::vector<std::pair<std::string, std::string>>;

  struct Entry {
    std::string name;
    bool given = false;
    std::string text;
    std::int64_t integer = 0;
    double real = 0;
    std::vector<std::string> list;
    Pairs pairs;
  };

  Options() = default;
  explicit Options(std::vector<Entry> entries) : entries_(std::move(entries)) {}

  /// Whether the pipeline or the command line set it.
  bool given(std::string_view name) const { return find(name).given; }
  bool flag(std::string_view name) const { return find(name).integer != 0; }
  std::int64_t integer(std::string_view name) const { return find(name).integer; }
  double real(std::string_view name) const { return find(name).real; }
  const std::string& text(std::string_view name) const { return find(name).text; }
  const std::vector<std::string>& list(std::string_view name) const { return find(name).list; }
  const Pairs& pairs(std::string_view name) const { return find(name).pairs; }

  const std::vector<Entry>& entries() const { return entries_; }

 private:
  const Entry& find(std::string_view name) const;

  std::vector<Entry> entries_;
};

}  // namespace tracemill
