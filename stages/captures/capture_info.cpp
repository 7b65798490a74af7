#include <algorithm>
#include <array>
#include <utility>

#include <re2/re2.h>

#include "stages/captures/torch_files.hpp"
#include "stages/database/files.hpp"
#include "stages/raw/file_names.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill {
namespace {

constexpr std::array<std::string_view, 5> kind_names{"mindspore", "msprof", "analysed", "raw",
                                                     "loose"};

template <class Field>
using Attribute = std::pair<std::string_view, Field CaptureInfo::*>;

constexpr std::array<Attribute<bool>, 3> flags{{
    {"layout_2023", &CaptureInfo::layout_2023},
    {"has_prof_folder", &CaptureInfo::has_prof_folder},
    {"shares_export", &CaptureInfo::shares_export},
}};
constexpr std::array<Attribute<std::string>, 3> texts{{
    {"mindspore_version", &CaptureInfo::mindspore_version},
    {"jit_level", &CaptureInfo::jit_level},
    {"profiler_level", &CaptureInfo::profiler_level},
}};
constexpr std::array<Attribute<int>, 4> sizes{{
    {"world_size", &CaptureInfo::world_size},
    {"tensor_parallel_size", &CaptureInfo::tensor_parallel_size},
    {"data_parallel_size", &CaptureInfo::data_parallel_size},
    {"pipeline_parallel_size", &CaptureInfo::pipeline_parallel_size},
}};

std::string_view name_of(CaptureKind kind) {
  return kind_names.at(static_cast<std::size_t>(kind));
}

}  // namespace

bool CaptureInfo::mindspore_older_than(int major, int minor) const {
  static const RE2 pattern(R"((\d+)\.(\d+))");
  std::pair<int, int> version;
  return RE2::PartialMatch(mindspore_version, pattern, &version.first, &version.second) &&
         version < std::pair(major, minor);
}

CaptureInfo info_of(const Capture& capture) {
  CaptureInfo info;
  const auto* kind = std::find(kind_names.begin(), kind_names.end(), capture.attribute("kind"));
  if (kind != kind_names.end()) info.kind = static_cast<CaptureKind>(kind - kind_names.begin());
  for (const auto& [key, field] : flags) info.*field = capture.attribute(key) == "true";
  for (const auto& [key, field] : texts) info.*field = capture.attribute(key);
  for (const auto& [key, field] : sizes) {
    info.*field = static_cast<int>(parse_integer(capture.attribute(key)).value_or(0));
  }
  const std::string_view schedule = capture.attribute("is_set_schedule");
  if (!schedule.empty()) info.is_set_schedule = schedule == "true";
  return info;
}

void set_info(Capture& capture, const CaptureInfo& info) {
  auto& attributes = capture.attributes;
  attributes.clear();
  attributes.emplace_back("kind", name_of(info.kind));
  for (const auto& [key, field] : flags) {
    if (info.*field) attributes.emplace_back(key, "true");
  }
  for (const auto& [key, field] : texts) {
    if (!(info.*field).empty()) attributes.emplace_back(key, info.*field);
  }
  for (const auto& [key, field] : sizes) {
    if (info.*field != 0) attributes.emplace_back(key, std::to_string(info.*field));
  }
  if (info.is_set_schedule) {
    attributes.emplace_back("is_set_schedule", *info.is_set_schedule ? "true" : "false");
  }
}

bool is_analysed(const Capture& capture) {
  return capture.attribute("kind") == name_of(CaptureKind::analysed);
}

bool supplies(const Capture& capture, Supply supply) {
  switch (supply) {
    case Supply::events:
      return !capture.files_of(role::timeline).empty() || raw::is_decoded(capture) ||
             database::has_main(capture) || !capture.files_of(role::op_range).empty() ||
             !capture.files_of(role::op_range_v25).empty() ||
             !capture.files_of(role::torch_op_range).empty() ||
             !capture.files_of(role::cpu_ops).empty();
    case Supply::results:
      return is_analysed(capture);
    case Supply::whole_timeline:
      return is_analysed(capture) || database::has_whole_timeline(capture);
  }
  return false;
}

bool is_not_analysed(const Capture& capture) {
  return !is_analysed(capture);
}

std::optional<int> iteration_of(const InputFile& file) {
  static const RE2 pattern(R"(_\d+_\d+_(\d{1,9})(?:_slice_\d+)?(?:_\d{14,})?\.[a-z.]+$)",
                           RE2::Latin1);
  int iteration = 0;
  if (!RE2::PartialMatch(file.name, pattern, &iteration)) return std::nullopt;
  return iteration;
}

}  // namespace tracemill
