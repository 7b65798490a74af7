#include "stages/history/capture_date.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <re2/re2.h>

#include "stages/captures/file_name.hpp"
#include "stages/history/names.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/discovery.hpp"
#include "tracemill/text.hpp"

namespace tracemill::history {
namespace {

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

std::string capture_date(std::span<const FoundCapture> captures) {
  std::string newest;
  for (const auto date_of : {date_in_names, date_in_data, date_written}) {
    for (const FoundCapture& found : captures) newest = std::max(newest, date_of(found.capture));
    if (!newest.empty()) break;
  }
  return newest;
}

}  // namespace tracemill::history
