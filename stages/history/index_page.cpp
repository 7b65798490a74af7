#include <algorithm>
#include <filesystem>
#include <ranges>
#include <span>

#include <fmt/core.h>

#include "stages/history/names.hpp"
#include "stages/history/pages.hpp"
#include "stages/history/run_profile.hpp"
#include "stages/history/wording.hpp"
#include "tracemill/discovery.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::history {
namespace {

constexpr std::size_t most_nights_charted = 60;
constexpr std::size_t most_nights_listed = 366;

std::string state_of(const RecordedNight& night) {
  if (night.is_repeat) return "nothing_new";
  return night.failed() ? night.status : night.verdict;
}

Html badges(const RecordedNight& night, bool with_standing = true) {
  std::string words = state_of(night);
  std::ranges::replace(words, '_', ' ');
  if (night.status == status_name(PARTIAL)) words += ", partial";
  Html html = Html::of(R"(<span class="badge {}">{}</span>)", state_of(night), words);
  if (with_standing && night.standing_pct) {
    html += Html::of(R"( <span class="badge slower">standing {}</span>)",
                     fmt::format("{:+.1f}%", *night.standing_pct));
  }
  return html;
}

class JobSection {
 public:
  JobSection(Store& store, const std::string& job, std::int64_t now_ns)
      : store_folder_(store.folder()), nights_(store.nights(job)), now_ns_(now_ns) {}

  /// For the list of jobs.
  Html entry() const {
    const RecordedNight& tonight = current_night(nights_);
    return Html::of(R"(<li><a href="#{}">{}</a> {}</li>)", url_path(tonight.job), tonight.job,
                    badges(tonight));
  }

  Html html() const {
    const RecordedNight& tonight = current_night(nights_);
    Html sentences;
    for (const std::string_view sentence : split(tonight.summary, '\n')) {
      sentences += Html::of("<p>{}</p>", sentence);
    }
    if (!tonight.assessment.empty())
      sentences += Html::of("<p>Assessment: {}</p>", tonight.assessment);
    Html rows;
    const auto listed = latest(most_nights_listed);
    for (const auto& night : std::views::reverse(listed)) rows += row(night);
    return Html::fill("job.html", {{"job", tonight.job},
                                   {"badge", badges(tonight)},
                                   {"label", linked(tonight, tonight.label)},
                                   {"sentences", sentences},
                                   {"age", age()},
                                   {"chart", chart(latest(most_nights_charted))},
                                   {"rows", rows}});
  }

 private:
  std::span<const RecordedNight> latest(std::size_t count) const {
    return std::span(nights_).last(std::min(count, nights_.size()));
  }

  bool has(const std::string& folder, const char* file) const {
    std::error_code unreadable;
    return std::filesystem::exists(store_folder_ / folder / file, unreadable);
  }

  /// A night is recorded while its run, which ends with summary.json, is still writing the report.
  bool has_report(const RecordedNight& night) const {
    return has(night.folder, "report.html") ||
           (!night.failed() && has(night.output(), state_folder_name) &&
            !has(night.output(), "summary.json"));
  }

  Html linked(const RecordedNight& night, const Html& content) const {
    if (!has_report(night)) return content;
    return Html::of(R"(<a href="{}/report.html">{}</a>)", url_path(night.folder), content);
  }

  /// The page does not know when it is read, so it says when it was written.
  std::string age() const {
    const auto captured = std::ranges::max(nights_, {}, &RecordedNight::captured_ns).captured_ns;
    if (!captured) return "The captures do not say when they were made.";
    return fmt::format("The latest captures are from {}, {} when this page was written on {}.",
                       utc_date(*captured), age_in_words(*captured, now_ns_), utc_date(now_ns_));
  }

  /// Empty if no night has a step time. Those without one are marks along the foot.
  Html chart(std::span<const RecordedNight> nights) const {
    std::vector<double> times;
    for (const RecordedNight& night : nights) {
      if (night.step_time_ms) times.push_back(*night.step_time_ms);
    }
    if (times.empty()) return {};
    // Without a least height, a steady job's jitter would look like drama.
    constexpr double least_relative_height = 0.1;
    constexpr double margins = 1.25;
    const auto [lowest, highest] = std::ranges::minmax(times);
    const double middle = (lowest + highest) / 2;
    const double height = std::max(margins * (highest - lowest), least_relative_height * middle);

    std::string line;
    Html points;
    const auto gaps = static_cast<double>(nights.size() - 1);
    for (std::size_t index = 0; index < nights.size(); ++index) {
      const RecordedNight& night = nights[index];
      const std::string x =
          fmt::format("{:.2f}", gaps == 0 ? 50 : 100 * static_cast<double>(index) / gaps);
      const Html title =
          Html::of("<title>{}: {}</title>", night.label, split(night.summary, '\n')[0]);
      if (!night.step_time_ms) {
        points += linked(
            night, Html::of(R"(<text class="{}" x="{}%" y="100%">{}{}</text>)", state_of(night), x,
                            std::string(night.failed() ? "×" : "?"), title));
        continue;
      }
      const std::string y =
          fmt::format("{:.2f}", 50 - 100 * (*night.step_time_ms - middle) / height);
      line += fmt::format("{},{} ", x, y);
      points +=
          linked(night, Html::of(R"(<circle class="{}" cx="{}%" cy="{}%" r="4.5">{}</circle>)",
                                 state_of(night), x, y, title));
    }
    return Html::fill("chart.html", {{"top", milliseconds(middle + height / 2)},
                                     {"middle", milliseconds(middle)},
                                     {"bottom", milliseconds(middle - height / 2)},
                                     {"first", nights.size() > 1 ? nights.front().label : ""},
                                     {"last", nights.size() > 1 ? nights.back().label : ""},
                                     {"line", line},
                                     {"points", points}});
  }

  Html row(const RecordedNight& night) const {
    const auto cell = [](const std::optional<double>& number, auto format) {
      return number ? format(*number) : std::string();
    };
    const auto percent = [](double pct) { return fmt::format("{:+.1f}%", round_to(pct, 1) + 0.0); };
    Html label = linked(night, night.label);
    if (!night.failed() && !has_report(night)) {
      label +=
          Html::of(" <small>{}</small>",
                   std::string(has(night.output(), state_folder_name) ? "no report" : "pruned"));
    }
    // "Unchanged" alone would pass for a recovery.
    const bool with_standing = night.verdict == to_string(Verdict::unchanged);
    return Html::fill("night.html", {{"label", label},
                                     {"badge", badges(night, with_standing)},
                                     {"step_time", cell(night.step_time_ms, milliseconds)},
                                     {"change", cell(night.change_pct, percent)},
                                     {"memory", cell(night.peak_memory_bytes, gibibytes)},
                                     {"ranks", night.failed() ? "" : std::to_string(night.ranks)},
                                     {"remark", night.remark}});
  }

  std::filesystem::path store_folder_;
  std::vector<RecordedNight> nights_;
  std::int64_t now_ns_;
};

}  // namespace

std::string index_page(Store& store, std::int64_t now_ns) {
  const std::vector<std::string> jobs = store.jobs();
  Html entries;
  Html sections;
  for (const std::string& job : jobs) {
    const JobSection section(store, job, now_ns);
    entries += section.entry();
    sections += section.html();
  }
  Html body;
  if (jobs.size() > 1) body = Html::of(R"(<ul class="jobs" aria-label="Jobs">{}</ul>)", entries);
  body += sections;
  return Html::page("Step time by night", body);
}

}  // namespace tracemill::history
