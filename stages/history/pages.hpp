// The self-contained pages, made from the templates in page/.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include <fmt/core.h>

#include "stages/history/store.hpp"

namespace tracemill::history {

/// Markup, as opposed to text. Text becomes markup only by being escaped.
class Html {
 public:
  Html() = default;
  Html(std::string_view text);
  Html(const std::string& text) : Html(std::string_view(text)) {}

  /// A file of page/, with each {{name}} replaced by its value.
  static Html fill(std::string_view file, const std::map<std::string_view, Html>& values);

  /// A whole page.
  static std::string page(std::string_view title, const Html& body);

  /// `markup`, with each {} replaced by the next value.
  template <class... Values>
  static Html of(const char* markup, const Values&... values) {
    Html html;
    html.markup_ = fmt::format(fmt::runtime(markup), Html(values).markup_...);
    return html;
  }

  void operator+=(const Html& more) { markup_ += more.markup_; }
  const std::string& markup() const { return markup_; }

 private:
  std::string markup_;
};

/// Fit for a link.
std::string url_path(std::string_view path);

/// Each job's state, trend and nights, with links to the reports that are still there.
std::string index_page(Store& store, std::int64_t now_ns);

// Every figure of a comparison of two runs.

std::string comparison_page(const Regression& regression, const std::string& after_label);
std::string comparison_csv(const Regression& regression);

}  // namespace tracemill::history
