#include "stages/history/names.hpp"

#include <array>
#include <ctime>

#include <fmt/core.h>
#include <re2/re2.h>

#include "tracemill/text.hpp"

namespace tracemill::history {
namespace {

std::optional<std::string> name_fault(std::string_view what, std::string_view name) {
  static const RE2 safe(R"([\pL\pN][\pL\pN._+:@=,-]*)");
  constexpr std::size_t most_bytes = 200;
  if (name.size() <= most_bytes && RE2::FullMatch(std::string(name), safe)) return std::nullopt;
  return fmt::format(
      "the {} '{}' cannot name a folder: start with a letter or digit, go on with those or any of "
      "._-+:@=, and stay within {} bytes",
      what, printable(name), most_bytes);
}

}  // namespace

std::optional<std::string> job_name_fault(std::string_view name) {
  if (name.starts_with(database_name) || name == index_name || name.ends_with(markdown_suffix) ||
      name.ends_with(metrics_suffix)) {
    return fmt::format("the job name '{}' could clash with one of the store's own files",
                       printable(name));
  }
  return name_fault("job name", name);
}

std::optional<std::string> label_fault(std::string_view label) {
  return name_fault("label", label);
}

bool starts_with_date(std::string_view label) {
  static const RE2 date(R"(^\d{4}-\d\d-\d\d)");
  return RE2::PartialMatch(std::string(label), date);
}

std::string utc_time(std::int64_t epoch_ns) {
  constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;
  const std::time_t seconds = epoch_ns / nanoseconds_per_second;
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, sizeof "2025-10-09T02:00:00Z"> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

std::string utc_date(std::int64_t epoch_ns) {
  const std::string time = utc_time(epoch_ns);
  return time.substr(0, time.find('T'));
}

}  // namespace tracemill::history
