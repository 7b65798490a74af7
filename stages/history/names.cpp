#include "stages/history/names.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>

#include <fmt/core.h>
#include <re2/re2.h>

#include "stages/captures/file_name.hpp"
#include "stages/database/files.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/discovery.hpp"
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

/// Files are stamped when they are exported, which may be days later, so folders go first.
std::string date_in_names(const Capture& capture) {
  std::string stamp = captures::timestamp_in(capture.path);
  for (const InputFile& file : capture.files) {
    if (!stamp.empty()) break;
    if (!file.role.empty()) stamp = captures::timestamp_in(split(file.name, '/').front());
  }
  if (stamp.empty()) return {};
  return fmt::format("{}-{}-{}", stamp.substr(0, 4), stamp.substr(4, 2), stamp.substr(6, 2));
}

std::string date_in_data(const Capture& capture) {
  static const RE2 epoch_microseconds(R"([\s,:"]([12]\d{15})\.\d)");
  constexpr std::size_t bytes_searched = 1 << 16;
  constexpr std::int64_t nanoseconds_per_microsecond = 1000;
  const std::vector<std::int64_t> period = tracemill::database::contents_of(capture).period;
  if (!period.empty()) return utc_date(period.front());
  for (const char* timed :
       {role::op_summary, role::kernel_details, role::communication, role::timeline}) {
    for (const InputFile* file : capture.files_of(timed)) {
      try {
        std::int64_t time = 0;
        if (RE2::PartialMatch(read_small_text(*file, bytes_searched), epoch_microseconds, &time)) {
          return utc_date(time * nanoseconds_per_microsecond);
        }
      } catch (const InputError&) {
        continue;  // the run reports it
      }
    }
  }
  return {};
}

std::string date_written(const Capture& capture) {
  std::int64_t latest_ns = 0;
  for (const InputFile& file : capture.files) {
    if (!file.role.empty()) latest_ns = std::max(latest_ns, file.modified_ns);
  }
  return utc_date(latest_ns);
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

std::int64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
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

std::string capture_date(std::span<const FoundCapture> captures) {
  std::string newest;
  for (const auto date_of : {date_in_names, date_in_data, date_written}) {
    for (const FoundCapture& found : captures) newest = std::max(newest, date_of(found.capture));
    if (!newest.empty()) break;
  }
  return newest;
}

}  // namespace tracemill::history
