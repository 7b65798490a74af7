#include "stages/history/run_profile.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include <fmt/core.h>

#include "tracemill/built_in.hpp"

namespace tracemill::history {
namespace {

bool is_consistent(const RunProfile& profile) {
  const auto is_timed = [](const Step& step) {
    return std::isfinite(time_ms(step)) && time_ms(step) > 0;
  };
  const auto covers_steps = [&](const OperatorType& type) {
    const auto is_finite = [](double number) { return std::isfinite(number); };
    return type.calls_size() == profile.steps_size() &&
           type.total_ms_size() == profile.steps_size() &&
           std::ranges::all_of(type.calls(), is_finite) &&
           std::ranges::all_of(type.total_ms(), is_finite);
  };
  constexpr std::uint32_t most_ranks = 1 << 24;
  return profile.format() != 0 && profile.rank_count() <= most_ranks &&
         std::ranges::all_of(profile.steps(), is_timed) &&
         std::ranges::all_of(profile.operator_types(), covers_steps);
}

}  // namespace

std::string_view to_string(Verdict verdict) {
  constexpr std::array names = {"baseline", "unchanged", "slower", "faster", "not_comparable"};
  return names.at(static_cast<std::size_t>(verdict));
}

RunProfile failed_profile() {
  RunProfile profile;
  profile.set_format(run_profile_format);
  profile.set_outcome(FAILED);
  return profile;
}

RunProfile parse_run_profile(std::string_view bytes, std::string_view origin) {
  bytes = checked_message(bytes);
  RunProfile profile;
  const bool parsed = profile.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
  if (parsed && profile.format() > run_profile_format) {
    throw std::runtime_error(
        fmt::format("{}: the run profile has format {}, and this tracemill reads up to {}; upgrade",
                    origin, profile.format(), run_profile_format));
  }
  if (!parsed || !is_consistent(profile)) {
    throw std::runtime_error(
        fmt::format("{}: the run profile is damaged; repeat that run to rewrite it", origin));
  }
  return profile;
}

std::string_view status_name(Outcome outcome) {
  if (outcome == COMPLETE) return "complete";
  return outcome == PARTIAL ? "partial" : "failed";
}

double time_ms(const Step& step) {
  return step.compute_ms() + step.communication_ms() + step.waiting_ms() + step.idle_ms();
}

std::vector<int> ranks_of(const RunProfile& profile) {
  if (!profile.ranks().empty()) return {profile.ranks().begin(), profile.ranks().end()};
  std::vector<int> ranks(profile.rank_count());
  std::iota(ranks.begin(), ranks.end(), 0);
  return ranks;
}

std::string_view steps_from(const RunProfile& profile) {
  return profile.steps_from().empty() ? from_markers : profile.steps_from();
}

bool same_captures(const RunProfile& a, const RunProfile& b) {
  // No two runs agree to the nanosecond, but two versions may round one run differently.
  const auto same_time = [](const Step& one, const Step& other) {
    constexpr double nanosecond_ms = 1e-6;
    return one.number() == other.number() &&
           std::abs(time_ms(one) - time_ms(other)) < nanosecond_ms;
  };
  return !a.steps().empty() && a.captured_ns() == b.captured_ns() &&
         std::ranges::equal(a.steps(), b.steps(), same_time);
}

RecordType ProfileRecord::describe() {
  return Describe<ProfileRecord>("run_profile")
      .computed(
          "ranks", ValueKind::integer,
          [](const ProfileRecord& record) {
            return Value::of_integer(record.profile->rank_count());
          },
          "how many ranks the job has, missing ones included")
      .computed(
          "steps", ValueKind::integer,
          [](const ProfileRecord& record) {
            return Value::of_integer(record.profile->steps_size());
          },
          "how many steps were measured")
      .codec([](const ProfileRecord& record) { return record.profile->SerializeAsString(); },
             [](std::string_view bytes, Interner& /*intern*/) {
               return ProfileRecord{
                   std::make_shared<RunProfile>(parse_run_profile(bytes, "a stored edge"))};
             });
}

}  // namespace tracemill::history
