// The vendor's names for the numbers in raw records.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tracemill::raw {

/// Stands for no context, no model, no rank and so on.
constexpr std::uint32_t none = 0xFFFFFFFF;

/// The layers of CANN that report calls.
namespace level {
constexpr std::uint16_t acl = 20000;
constexpr std::uint16_t model = 15000;
constexpr std::uint16_t node = 10000;
constexpr std::uint16_t communication = 5500;
constexpr std::uint16_t runtime = 5000;
}  // namespace level

enum class Table {
  tensor_type,
  tensor_format,
  core,
  data_type,  // of communication
  link,
  transport,
  acl_mode,
  queue_entry,
  subtask,
};

/// Empty if the table lacks the code.
std::string_view listed_name(Table table, std::uint32_t code);
/// The number itself if the table lacks it.
std::string name_of(Table table, std::uint32_t code);

}  // namespace tracemill::raw
