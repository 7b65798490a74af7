// What the keys of the communication files say.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "tracemill/ascend/communication.hpp"
#include "tracemill/capture.hpp"

namespace tracemill::communication {

namespace field {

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
constexpr std::string_view large_packet_ratio = "Large Packet Ratio";
constexpr std::string_view size_distribution = "Size Distribution";

constexpr std::string_view transport = "Transport Type";
constexpr std::string_view operator_name = "Op Name";
constexpr std::string_view mindspore_operator_name = "op_name";

constexpr std::string_view total = "Total Op Info";

}  // namespace field

struct OperatorKey {
  std::string_view name;
  std::string_view group;  // empty if the key has no @
};

/// Splits "hcom_allReduce__586_3_1@17522688603477080586".
OperatorKey split_key(std::string_view key);
/// The inverse of split_key.
std::string join_key(std::string_view name, std::string_view group);

/// What a matrix calls the link's row, before the @.
std::string row_name(const LinkTransfer& link);
/// Whether the link is a pick, whose record has the name of the operator that was picked.
bool names_its_operator(const LinkTransfer& link);
/// Takes the ends from a key such as "0-1", if it is one.
bool read_ends(std::string_view key, LinkTransfer& link);

/// "step7"
std::string step_key(std::int64_t step);
/// Just "step", if that is how the framework calls the one step of a capture without markers.
std::string step_key(std::int64_t step, bool is_unnumbered);
/// For Declaration::only_if.
bool needs_communication_files(const Capture& capture);
/// "p2p" or "collective"
const char* class_key(bool point_to_point);

}  // namespace tracemill::communication
