// A comparison of two runs as tables, in CSV and on a page.
#include <vector>

#include <fmt/core.h>

#include "stages/history/pages.hpp"
#include "stages/history/wording.hpp"
#include "tracemill/csv_writer.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::history {
namespace {

struct Section {
  std::string name;
  std::string title;
  std::string unit;  // of the figures in `ms`
  bool has_calls = false;
  Causes rows;
};

Cause figure_pair(std::string name, double before, double after) {
  return {.item = {std::move(name)}, .before = {.ms = before}, .after = {.ms = after}};
}

std::vector<Section> sections_of(const Regression& regression) {
  if (!regression.change) return {};
  const Change& change = *regression.change;
  const auto part = [&](const char* name, double Parts::*time) {
    return figure_pair(name, change.baseline.*time, change.baseline.*time + change.parts.*time);
  };
  std::vector<Section> sections = {
      {"step",
       "Time",
       "ms",
       false,
       {figure_pair("total", change.baseline_ms(), change.baseline_ms() + change.ms()),
        part("compute", &Parts::compute_ms), part("communication", &Parts::communication_ms),
        part("waiting", &Parts::waiting_ms), part("idle", &Parts::idle_ms)}},
      {"operator", "By operator type", "ms", true, change.causes},
      {"shape", "By shape and data type", "ms", true, change.shapes},
      {"collective", "By collective, with the time that compute hides", "ms", true,
       change.collectives},
      {"host_gap", "By host gap", "ms", false, change.host_gaps}};
  if (const auto& memory = regression.memory) {
    constexpr double gibibyte = 1 << 30;
    sections.push_back({"memory",
                        "Memory",
                        "GiB",
                        false,
                        {figure_pair("peak", static_cast<double>(memory->baseline_bytes) / gibibyte,
                                     static_cast<double>(memory->bytes) / gibibyte)}});
  }
  if (const auto& mfu = regression.mfu) {
    sections.push_back({"efficiency",
                        "Efficiency",
                        "%",
                        false,
                        {figure_pair("MFU", mfu->baseline_pct, mfu->pct)}});
  }
  std::erase_if(sections, [](const Section& section) { return section.rows.empty(); });
  return sections;
}

Html table_row(const Section& section, const Cause& row) {
  const auto figure = [&](double number) {
    return section.unit == "ms" ? milliseconds(number)
                                : fmt::format("{:.2f} {}", number, section.unit);
  };
  const std::string change =
      section.unit == "ms"
          ? signed_milliseconds(row.change_ms())
          : fmt::format("{:+.2f} {}", round_to(row.change_ms(), 2) + 0.0, section.unit);
  const std::string calls =
      section.has_calls
          ? fmt::format("{:g} → {:g}", round_to(row.before.calls, 1), round_to(row.after.calls, 1))
          : "";
  return Html::of(
      R"(<tr><td class="words long">{} <small>{} {}</small></td><td data-name="before">{}</td>)"
      R"(<td data-name="after">{}</td><td data-name="change"><b>{}</b></td><td data-name="calls">{}</td></tr>)",
      printable(row.item.name), printable(row.item.detail), printable(row.item.data_types),
      figure(row.before.ms), figure(row.after.ms), change, calls);
}

}  // namespace

std::string comparison_page(const Regression& regression, const std::string& after_label) {
  Html sentences = Html::of("<p>{}</p>", printable(headline(regression)));
  for (const std::string& line : details(regression))
    sentences += Html::of("<p>{}</p>", printable(line));
  Html body = Html::of(R"(<section class="summary">{}</section>)", sentences);
  for (const Section& section : sections_of(regression)) {
    Html rows;
    for (const Cause& row : section.rows) rows += table_row(section, row);
    body += Html::of(
        R"(<section><h2>{}</h2><table><thead><tr><th class="words">What</th><th>Before</th>)"
        "<th>After</th><th>Change</th><th>{}</th></tr></thead><tbody>{}</tbody></table></"
        "section>\n",
        section.title, std::string(section.has_calls ? "Calls" : ""), rows);
  }
  return Html::page("What changed in " + printable(after_label), body);
}

std::string comparison_csv(const Regression& regression) {
  std::string text;
  CsvWriter csv(text);
  csv.row({"section", "name", "detail", "data_types", "unit", "before", "after", "change",
           "calls_before", "calls_after"});
  const auto write = [&](double number) { csv.real(round_to(number, 6) + 0.0); };
  for (const Section& section : sections_of(regression)) {
    for (const Cause& row : section.rows) {
      csv.text(section.name)
          .text(row.item.name)
          .text(row.item.detail)
          .text(row.item.data_types)
          .text(section.unit);
      for (const double number : {row.before.ms, row.after.ms, row.change_ms()}) write(number);
      if (section.has_calls) {
        write(row.before.calls);
        write(row.after.calls);
      } else {
        csv.text("").text("");
      }
      csv.end_row();
    }
  }
  return text;
}

}  // namespace tracemill::history
