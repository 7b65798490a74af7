// Fills the templates in page/.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace tracemill::history {

/// Markup, as opposed to text. Text becomes markup only by being escaped.
class Html {
 public:
  Html() = default;
  Html(std::string_view text);
  Html(const std::string& text) : Html(std::string_view(text)) {}

  /// A file of page/, with each {{name}} replaced by its value.
  static Html fill(std::string_view file, const std::map<std::string_view, Html>& values);

  void operator+=(const Html& more) { markup_ += more.markup_; }
  const std::string& markup() const { return markup_; }

 private:
  std::string markup_;
};

}  // namespace tracemill::history
