#include "stages/report/model_writer.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "tracemill/text.hpp"

namespace tracemill::report {
namespace {

std::string quote_whole(std::string_view text) {
  std::string plain;
  append_json_string(plain, text);
  return script_safe(plain);
}

}  // namespace

std::string script_safe(std::string_view json) {
  std::string safe;
  for (const char byte : json) {
    if (byte == '<') {
      safe += "\\u003c";
    } else {
      safe += byte;
    }
  }
  return safe;
}

std::string quote(std::string_view text, std::size_t most_bytes) {
  std::string result = quote_whole(text.substr(0, most_bytes));
  std::size_t length = std::min(text.size(), most_bytes);
  while (result.size() > most_bytes && length > 0) {
    length = length * most_bytes / result.size();
    while (length > 0 && continues_character(text[length])) --length;
    result = quote_whole(std::string(text.substr(0, length)) + "…");
  }
  return result;
}

std::string figure(double number) {
  return std::isfinite(number) ? fmt::format("{:.5g}", number) : "null";
}

void Cuts::count(const std::string& list, std::size_t kept, std::size_t total) {
  lists_[list].kept += kept;
  lists_[list].total += total;
}

void Cuts::write(JsonWriter& json) const {
  json.begin_object();
  for (const auto& [list, counts] : lists_) {
    if (counts.kept == counts.total) continue;
    json.key(list).begin_object().key("kept").integer(static_cast<std::int64_t>(counts.kept));
    json.key("total").integer(static_cast<std::int64_t>(counts.total)).end_object();
  }
  json.end_object();
}

std::vector<int> peaks_of(const std::vector<double>& scores, std::size_t most) {
  const auto size = std::ssize(scores);
  const auto runs = static_cast<std::ptrdiff_t>(std::min(most, scores.size()));
  const auto first = scores.begin();
  std::vector<int> peaks;
  for (std::ptrdiff_t run = 0; run < runs; ++run) {
    const auto peak = std::max_element(first + run * size / runs, first + (run + 1) * size / runs);
    peaks.push_back(static_cast<int>(peak - first));
  }
  return peaks;
}

}  // namespace tracemill::report
