#include "tracemill/ascend/hccl.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "tracemill/ascend/kernels.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::hccl {
namespace {

constexpr std::string_view usual_prefix = "hcom_";
constexpr std::string_view plain_marker = "__";
constexpr std::string_view ai_cpu_marker = "_AicpuKernel_";

/// Each comes before those that are its prefixes.
constexpr std::array<std::string_view, 13> known_types = {
    "batchsendrecv", "send",      "receive",    "allreduce", "reducescatter", "reduce", "allgather",
    "scatter",       "broadcast", "alltoallvc", "alltoallv", "alltoall",      "invalid"};

bool equals_in_lower_case(char any_case, char lower_case_letter) {
  constexpr char lower_case_bit = 'a' - 'A';
  return (any_case | lower_case_bit) == lower_case_letter;
}

[[gnu::always_inline]] inline bool has_word_at(std::string_view text, std::size_t at,
                                               std::string_view word) {
  return equals_in_lower_case(text[at], word.front()) && text.size() - at >= word.size() &&
         std::equal(text.begin() + at, text.begin() + at + word.size(), word.begin(),
                    equals_in_lower_case);
}

std::string_view last_part(std::string_view name) {
  return name.substr(name.rfind('/') + 1);
}

std::optional<Pattern> point_to_point_pattern(std::string_view name) {
  const std::string_view part = last_part(name);
  for (std::size_t at = 0; at < part.size(); ++at) {
    if (has_word_at(part, at, "send")) {
      return has_word_at(part, at, "sendrecv") ? Pattern::exchange : Pattern::send;
    }
    if (has_word_at(part, at, "receive")) return Pattern::receive;
  }
  return std::nullopt;
}

bool runs_an_operator(const Kernel& kernel) {
  const std::string_view name = kernel.name.view();
  return name.ends_with("AicpuKernel") || name.ends_with("AivKernel");
}

}  // namespace

std::string_view type_of(std::string_view name) {
  for (std::size_t at = name.starts_with(usual_prefix) ? usual_prefix.size() : 0; at < name.size();
       ++at) {
    for (const std::string_view type : known_types) {
      if (has_word_at(name, at, type)) return type;
    }
  }
  const std::string_view part = last_part(name);
  return part.substr(0, part.find("-op"));
}

Pattern pattern_of(std::string_view name) {
  if (const auto pattern = point_to_point_pattern(name)) return *pattern;
  const std::string_view type = type_of(last_part(name));
  const bool rooted =
      type == "broadcast" || type == "reduce" || type == "scatter" || type == "gather";
  return rooted ? Pattern::rooted : Pattern::everyone;
}

bool is_point_to_point(std::string_view name) {
  return point_to_point_pattern(name).has_value();
}

NameNumbers numbers_in(std::string_view name) {
  name = last_part(name);
  const bool on_ai_cpu = is_on_ai_cpu(name);
  const std::string_view marker = on_ai_cpu ? ai_cpu_marker : plain_marker;
  // Unlike rfind, this does not call memcmp at every position.
  const auto found = std::search(name.rbegin(), name.rend(), marker.rbegin(), marker.rend());
  if (found == name.rend()) return {};
  name = {found.base(), name.end()};

  NameNumbers numbers{.hash_digits = name.substr(0, name.find('_')), .on_ai_cpu = on_ai_cpu};
  if (numbers.hash_digits.size() == name.size()) return numbers;
  name.remove_prefix(numbers.hash_digits.size() + 1);
  const auto sequence = parse_integer(name.substr(0, name.find('_')));
  numbers.sequence = std::max<std::int64_t>(sequence.value_or(-1), -1);
  return numbers;
}

bool is_on_ai_cpu(std::string_view name) {
  return contains(name, "K") && contains(name, ai_cpu_marker);  // a name has many underscores
}

std::string plain_name(std::string_view name) {
  std::string plain(name);
  const std::size_t at = name.rfind(ai_cpu_marker);
  if (at != std::string_view::npos) plain.replace(at, ai_cpu_marker.size(), plain_marker);
  return plain;
}

bool names_an_operator(std::string_view name) {
  if (!name.starts_with(usual_prefix)) return contains(name.substr(0, name.find('/')), "-op");
  const std::string_view digits = numbers_in(name).hash_digits;
  return !digits.empty() && is_digit(digits.front());
}

bool is_operator(const Kernel& kernel) {
  return kernel.is_communication() && !runs_an_operator(kernel);
}

bool communicates(const Kernel& kernel) {
  return kernel.is_communication() || runs_an_operator(kernel) ||
         kernel.type.view().starts_with(usual_prefix);
}

bool names_a_fused_operator(std::string_view name) {
  const std::string lower = to_lower(name);
  const auto has_any = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return contains(lower, word); });
  };
  return (has_any({"matmul"}) &&
          has_any({"allreduce", "allgather", "reducescatter", "alltoall"})) ||
         (has_any({"moe", "ffn"}) && has_any({"dispatch", "combine"})) ||
         has_any({"fuseddeepmoe", "notifydispatch", "distributebarrier"});
}

bool routes_tokens(std::string_view type) {
  const std::string lower = to_lower(type);
  return contains(lower, "alltoallv") || contains(lower, "moe") || contains(lower, "dispatch");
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

}  // namespace tracemill::hccl
