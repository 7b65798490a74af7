// The files of a raw capture, as far as their names tell.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "tracemill/capture.hpp"

namespace tracemill {

namespace role {
/// A slice in host/data or device_<n>/data, of a capture that tracemill decodes itself.
constexpr const char* raw_data = "raw_data";
}  // namespace role

namespace raw {

/// [un]aging.<series>.slice_<k> on the host, and <series>.data.<device>.slice_<k> on a device.
struct SliceName {
  std::string_view series;  // compact.task_track, stars_soc, ...
  bool is_unaging = false;
  std::int64_t number = 0;
};

/// `path` may have folders in front. Empty for any other name.
std::optional<SliceName> parse_slice_name(std::string_view path);

/// Whether it lies in host/data or device_<n>/data, and does more than say that another is whole.
bool is_data_file(std::string_view path);

/// Whether the file describes communication operators or their steps.
bool is_about_communication(std::string_view path);

/// Why only msprof can read a capture that has this data file; empty if it is no obstacle.
std::string_view obstacle_in(std::string_view path);

/// Whether discovery has left the capture's raw data to these stages.
bool is_decoded(const Capture& capture);

}  // namespace raw
}  // namespace tracemill
