// What the names of HCCL's operators and groups say. Every reader and analysis goes by these.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tracemill {

struct Kernel;

namespace hccl {

/// Who waits for whom in an operator.
enum class Pattern {
  everyone,  // no member can finish before all have arrived
  rooted,    // broadcast, reduce and the like, in which some can
  send,
  receive,
  exchange,  // a batch of sends and receives
};

/// The leftmost, longest known type in the name; failing that its last / part, up to "-op".
std::string_view type_of(std::string_view name);
/// Takes a type or a name, whose last / part decides.
Pattern pattern_of(std::string_view name);

constexpr bool is_point_to_point(Pattern pattern) {
  return pattern != Pattern::everyone && pattern != Pattern::rooted;
}
bool is_point_to_point(std::string_view name);

/// Those of hcom_allReduce__586_3_1, or of hcom_allReduce_AicpuKernel_586_3_1.
struct NameNumbers {
  std::string_view hash_digits;  // 586, which ends the group's hash; empty in another form of name
  std::int64_t sequence = -1;    // 3, its number within the group
  bool on_ai_cpu = false;
};

NameNumbers numbers_in(std::string_view name);
/// Whether the name has the second form: the AI CPU expanded the operator.
bool is_on_ai_cpu(std::string_view name);
/// One operator can be listed under both forms. This is the first, whichever is given.
std::string plain_name(std::string_view name);

/// Whether a slice of the timeline's communication layer is an operator, rather than one of its
/// tasks, such as RDMASend.
bool names_an_operator(std::string_view name);

/// Whether the row of the kernel table stands for an operator.
bool is_operator(const Kernel& kernel);
/// Whether it is an operator, or a kernel that runs one on the AI CPU or the vector cores. Such a
/// kernel lasts as long as its operator, waiting included, so it must not count as compute.
bool communicates(const Kernel& kernel);

/// Whether a kernel type, or an operator's name, is that of a kernel that computes and meets its
/// group in one: MatmulAllReduce and its kin, and experts' dispatch and combine. The vendors'
/// tables count all its time as computing, the wait for the last member included.
bool names_a_fused_operator(std::string_view name);
/// Whether an operator or a fused kernel of this type carries tokens to or from experts.
bool routes_tokens(std::string_view type);

/// The hash by which operators name the group with this id, in decimal.
std::string group_hash(std::string_view group_id);

}  // namespace hccl
}  // namespace tracemill
