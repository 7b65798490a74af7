#include <algorithm>
#include <cctype>
#include <cmath>

#include <fmt/core.h>

#include "stages/history/pages.hpp"
#include "stages/history/wording.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::history {
namespace {

constexpr std::size_t most_nights_charted = 60;
constexpr std::size_t most_nights_listed = 366;

using Nights = std::span<const RecordedNight>;

Nights latest(std::size_t count, Nights nights) {
  return nights.last(std::min(count, nights.size()));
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

Html linked(const RecordedNight& night, const Html& content) {
  if (night.folder.empty()) return content;
  return Html::of(R"(<a href="{}/report.html">{}</a>)", url_path(night.folder), content);
}

const std::string& state_of(const RecordedNight& night) {
  return night.failed() ? night.status : night.verdict;
}

Html badge(const RecordedNight& night) {
  std::string words = state_of(night);
  std::ranges::replace(words, '_', ' ');
  if (night.status == status_name(PARTIAL)) words += ", partial";
  return Html::of(R"(<span class="badge {}">{}</span>)", state_of(night), words);
}

/// Empty if no night has a step time.
Html chart(Nights nights) {
  std::vector<double> times;
  for (const RecordedNight& night : nights) {
    if (night.step_time_ms) times.push_back(*night.step_time_ms);
  }
  if (times.empty()) return {};
  // Without a least height, a steady job's jitter would look like drama.
  constexpr double least_relative_height = 0.1;
  const auto [lowest, highest] = std::ranges::minmax(times);
  const double middle = (lowest + highest) / 2;
  const double height = std::max(highest - lowest, least_relative_height * middle);

  std::string line;
  Html points;
  for (std::size_t index = 0; index < nights.size(); ++index) {
    const RecordedNight& night = nights[index];
    if (!night.step_time_ms) continue;
    const double along = nights.size() == 1 ? 0.5 : index / static_cast<double>(nights.size() - 1);
    const std::string x = fmt::format("{:.2f}", 100 * along);
    const std::string y = fmt::format("{:.2f}", 50 - 100 * (*night.step_time_ms - middle) / height);
    line += fmt::format("{},{} ", x, y);
    points += linked(
        night,
        Html::of(R"(<circle class="{}" cx="{}%" cy="{}%" r="4.5"><title>{}: {}</title></circle>)",
                 state_of(night), x, y, night.label, night.summary));
  }
  return Html::fill("chart.html", {{"top", milliseconds(middle + height / 2)},
                                   {"middle", milliseconds(middle)},
                                   {"bottom", milliseconds(middle - height / 2)},
                                   {"first", nights.size() > 1 ? nights.front().label : ""},
                                   {"last", nights.size() > 1 ? nights.back().label : ""},
                                   {"line", line},
                                   {"points", points}});
}

Html row(const RecordedNight& night) {
  const auto cell = [](const std::optional<double>& number, auto format) {
    return number ? format(*number) : std::string();
  };
  const auto percent = [](double pct) { return fmt::format("{:+.1f}%", round_to(pct, 1) + 0.0); };
  const auto bytes = [](double count) { return readable_bytes(std::llround(count)); };
  return Html::fill("night.html", {{"label", linked(night, night.label)},
                                   {"badge", badge(night)},
                                   {"summary", night.summary},
                                   {"step_time", cell(night.step_time_ms, milliseconds)},
                                   {"change", cell(night.change_pct, percent)},
                                   {"memory", cell(night.peak_memory_bytes, bytes)},
                                   {"ranks", night.failed() ? "" : std::to_string(night.ranks)}});
}

Html section(Nights nights) {
  const RecordedNight& tonight = nights.back();
  Html sentences;
  for (const std::string_view sentence : split(tonight.summary, '\n')) {
    sentences += Html::of("<p>{}</p>", sentence);
  }
  Html rows;
  const Nights listed = latest(most_nights_listed, nights);
  std::for_each(listed.rbegin(), listed.rend(), [&](const auto& night) { rows += row(night); });
  return Html::fill("job.html", {{"job", tonight.job},
                                 {"badge", badge(tonight)},
                                 {"label", linked(tonight, tonight.label)},
                                 {"sentences", sentences},
                                 {"chart", chart(latest(most_nights_charted, nights))},
                                 {"rows", rows}});
}

}  // namespace

std::string index_page(std::span<const std::vector<RecordedNight>> jobs) {
  Html sections;
  for (const std::vector<RecordedNight>& nights : jobs) sections += section(nights);
  return Html::fill("index.html", {{"style", Html::fill("index.css", {})}, {"jobs", sections}})
      .markup();
}

}  // namespace tracemill::history
