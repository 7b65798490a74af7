// The names that the communication files give to a record's fields.
#pragma once

#include <string_view>

namespace tracemill::communication::field {

constexpr std::string_view time_info = "Communication Time Info";
constexpr std::string_view start = "Start Timestamp(us)";
constexpr std::string_view elapse_time = "Elapse Time(ms)";
constexpr std::string_view transit_time = "Transit Time(ms)";
constexpr std::string_view wait_time = "Wait Time(ms)";
constexpr std::string_view synchronization_time = "Synchronization Time(ms)";
constexpr std::string_view idle_time = "Idle Time(ms)";
constexpr std::string_view wait_ratio = "Wait Time Ratio";
constexpr std::string_view synchronization_ratio = "Synchronization Time Ratio";

constexpr std::string_view bandwidth_info = "Communication Bandwidth Info";
constexpr std::string_view transit_size = "Transit Size(MB)";
constexpr std::string_view bandwidth = "Bandwidth(GB/s)";
constexpr std::string_view size_distribution = "Size Distribution";

constexpr std::string_view transport = "Transport Type";
constexpr std::string_view operator_name = "Op Name";
constexpr std::string_view mindspore_operator_name = "op_name";

constexpr std::string_view total = "Total Op Info";

}  // namespace tracemill::communication::field
