#include "stages/communication/names.hpp"

#include <algorithm>
#include <array>

#include "tracemill/numbers.hpp"

namespace tracemill::communication {
namespace {

/// Each comes before those that are its prefixes.
constexpr std::array<std::string_view, 13> known_types = {
    "batchsendrecv", "send",      "receive",    "allreduce", "reducescatter", "reduce", "allgather",
    "scatter",       "broadcast", "alltoallvc", "alltoallv", "alltoall",      "invalid"};

bool equals_in_lower_case(char any_case, char lower_case_letter) {
  constexpr char lower_case_bit = 'a' - 'A';
  return (any_case | lower_case_bit) == lower_case_letter;
}

bool has_word_at(std::string_view text, std::size_t at, std::string_view word) {
  return equals_in_lower_case(text[at], word.front()) && text.size() - at >= word.size() &&
         std::equal(text.begin() + at, text.begin() + at + word.size(), word.begin(),
                    equals_in_lower_case);
}

std::string_view last_part(std::string_view name) {
  return name.substr(name.rfind('/') + 1);
}

}  // namespace

OperatorKey split_key(std::string_view key) {
  const std::size_t at = key.rfind('@');
  if (at == std::string_view::npos) return {.name = key};
  return {.name = key.substr(0, at), .group = key.substr(at + 1)};
}

std::string join_key(std::string_view name, std::string_view group) {
  std::string key;
  key.reserve(name.size() + 1 + group.size());
  key.append(name);
  if (!group.empty()) key.append("@").append(group);
  return key;
}

std::string_view type_of(std::string_view name) {
  constexpr std::string_view usual_prefix = "hcom_";
  for (std::size_t at = name.starts_with(usual_prefix) ? usual_prefix.size() : 0; at < name.size();
       ++at) {
    for (const std::string_view type : known_types) {
      if (has_word_at(name, at, type)) return type;
    }
  }
  const std::string_view part = last_part(name);
  return part.substr(0, part.find("-op"));
}

bool is_point_to_point(std::string_view name) {
  const std::string_view part = last_part(name);
  for (std::size_t at = 0; at < part.size(); ++at) {
    if (has_word_at(part, at, "send") || has_word_at(part, at, "receive")) return true;
  }
  return false;
}

std::int64_t sequence_of(std::string_view name) {
  const std::size_t numbers = name.rfind("__");
  if (numbers == std::string_view::npos) return -1;
  const std::size_t after_hash = name.find('_', numbers + 2);
  if (after_hash == std::string_view::npos) return -1;
  const std::string_view rest = name.substr(after_hash + 1);
  return std::max<std::int64_t>(parse_integer(rest.substr(0, rest.find('_'))).value_or(-1), -1);
}

PickName split_pick(std::string_view name) {
  if (const std::size_t dash = name.rfind('-'); dash != std::string_view::npos) {
    for (const Pick pick :
         {Pick::top1, Pick::middle, Pick::bottom1, Pick::bottom2, Pick::bottom3, Pick::total}) {
      if (name.substr(dash + 1) == to_string(pick)) return {name.substr(0, dash), pick};
    }
  }
  return {.type = type_of(name)};
}

std::string row_name(const LinkTransfer& link) {
  if (link.pick == Pick::single) return std::string(link.name.view());
  return std::string(link.type.view()).append("-").append(to_string(link.pick));
}

std::string step_key(std::int64_t step) {
  return "step" + std::to_string(step);
}

const char* class_key(bool point_to_point) {
  return point_to_point ? "p2p" : "collective";
}

std::string group_hash(std::string_view group_id) {
  constexpr std::uint32_t upper_multiplier = 29;
  constexpr std::uint32_t lower_multiplier = 131;
  constexpr int half_bits = 32;
  std::uint32_t upper = 0;
  std::uint32_t lower = 0;
  for (const unsigned char byte : group_id) {
    upper = upper * upper_multiplier + byte;
    lower = lower * lower_multiplier + byte;
  }
  return std::to_string(std::uint64_t{upper} << half_bits | lower);
}

}  // namespace tracemill::communication
