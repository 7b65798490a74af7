// The self-contained pages, made from the templates in page/.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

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

/// A self-contained page with each job's trend. A job is its nights, oldest first, and has at least
/// one. Those with a `folder` link to their report.
std::string index_page(std::span<const std::vector<RecordedNight>> jobs);

}  // namespace tracemill::history
