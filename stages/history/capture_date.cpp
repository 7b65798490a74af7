#include "stages/history/capture_date.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/base/text.hpp"
#include "stages/captures/file_name.hpp"
#include "stages/history/names.hpp"

namespace tracemill::history {

std::string capture_date(std::span<const FoundCapture> captures) {
  std::string stamp;
  std::int64_t modified_ns = 0;
  for (const FoundCapture& found : captures) {
    // Files are stamped when they are exported, which may be days later, so the folder goes first.
    std::string own_stamp = captures::timestamp_in(found.capture.path);
    for (const InputFile& file : found.capture.files) {
      if (file.role.empty()) continue;
      if (own_stamp.empty()) own_stamp = captures::timestamp_in(split(file.name, '/').front());
      modified_ns = std::max(modified_ns, file.modified_ns);
    }
    stamp = std::max(stamp, own_stamp);
  }
  if (stamp.empty()) return utc_date(modified_ns);
  return fmt::format("{}-{}-{}", stamp.substr(0, 4), stamp.substr(4, 2), stamp.substr(6, 2));
}

}  // namespace tracemill::history
