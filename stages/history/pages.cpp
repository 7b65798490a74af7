#include "stages/history/pages.hpp"

#include <algorithm>
#include <cctype>
#include <span>
#include <stdexcept>

#include <fmt/core.h>

#include "tracemill/built_in.hpp"
#include "tracemill/text.hpp"

namespace tracemill::embedded {
std::span<const EmbeddedFile> history_page();
}

namespace tracemill::history {

Html::Html(std::string_view text) {
  for (const char character : text) {
    if (contains("&<>\"'", {&character, 1})) {
      markup_ += fmt::format("&#{};", int{character});
    } else {
      markup_ += character;
    }
  }
}

Html Html::fill(std::string_view file, const std::map<std::string_view, Html>& values) {
  constexpr std::string_view opener = "{{";
  constexpr std::string_view closer = "}}";
  const std::span<const EmbeddedFile> files = embedded::history_page();
  const auto found = std::ranges::find(files, file, &EmbeddedFile::name);
  if (found == files.end()) throw std::logic_error(fmt::format("no template is named {}", file));

  Html html;
  std::string_view rest = found->content;
  for (std::size_t open = 0; (open = rest.find(opener)) != std::string_view::npos;) {
    html.markup_ += rest.substr(0, open);
    rest.remove_prefix(open + opener.size());
    const std::size_t close = rest.find(closer);
    html += values.at(rest.substr(0, close));
    rest.remove_prefix(close + closer.size());
  }
  html.markup_ += rest;
  return html;
}

std::string Html::page(std::string_view title, const Html& body) {
  return fill("page.html", {{"title", title}, {"style", fill("page.css", {})}, {"body", body}})
      .markup_;
}

std::string url_path(std::string_view path) {
  std::string url;
  for (const char character : path) {
    const auto byte = static_cast<unsigned char>(character);
    const bool is_plain = std::isalnum(byte) != 0 || contains("/._-", {&character, 1});
    url += is_plain ? std::string(1, character) : fmt::format("%{:02X}", byte);
  }
  return url;
}

}  // namespace tracemill::history
