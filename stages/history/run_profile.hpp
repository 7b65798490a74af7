// The stored profile of a run.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proto/run_profile.pb.h"
#include "tracemill/record.hpp"

namespace tracemill::history {

constexpr std::uint32_t run_profile_format = 1;

/// Relative to OUT.
constexpr std::string_view run_profile_path = ".tracemill/run_profile.pb";

enum class Verdict { baseline, unchanged, slower, faster, not_comparable };

inline constexpr std::array all_verdicts = {Verdict::baseline, Verdict::unchanged, Verdict::slower,
                                            Verdict::faster, Verdict::not_comparable};

std::string_view to_string(Verdict verdict);

struct Night {
  std::string label;
  RunProfile profile;

  // Known once it has been judged.
  Verdict verdict = Verdict::baseline;
  std::optional<double> step_time_ms;  // unset if it failed, timed nothing or brought nothing new

  bool accepted = false;  // the user has taken the job's pace as of this night for its normal one
};

/// The profile of a run that gave no results.
RunProfile failed_profile();

/// Throws, naming `origin`, if the bytes are damaged or of a newer format.
RunProfile parse_run_profile(std::string_view bytes, std::string_view origin);

/// As summary.json's `status` spells it.
std::string_view status_name(Outcome outcome);

double time_ms(const Step& step);

/// Rising, with the missing ones.
std::vector<int> ranks_of(const RunProfile& profile);

/// Values of RunProfile.steps_from.
constexpr std::string_view from_markers = "markers";
constexpr std::string_view from_iterations = "iterations";
constexpr std::string_view from_nothing = "none";

std::string_view steps_from(const RunProfile& profile);

/// Whether both were made from the same captures.
bool same_captures(const RunProfile& a, const RunProfile& b);

struct ProfileRecord {
  std::shared_ptr<const RunProfile> profile;  // never null

  static RecordType describe();
};

}  // namespace tracemill::history
