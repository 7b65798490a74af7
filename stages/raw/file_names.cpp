#include "stages/raw/file_names.hpp"

#include <algorithm>
#include <vector>

#include "stages/captures/file_name.hpp"
#include "stages/captures/tree.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::raw {

std::optional<SliceName> parse_slice_name(std::string_view path) {
  constexpr std::string_view slice = ".slice_";
  const std::string_view name = captures::uncompressed_name(captures::base_name(path));
  const std::size_t end = name.rfind(slice);
  if (end == std::string_view::npos) return std::nullopt;
  const std::optional<std::int64_t> number = parse_integer(name.substr(end + slice.size()));
  if (!number || *number < 0) return std::nullopt;

  const std::string_view stem = name.substr(0, end);
  const bool is_unaging = stem.starts_with("unaging.");
  if (is_unaging || stem.starts_with("aging.")) {
    return SliceName{stem.substr(stem.find('.') + 1), is_unaging, *number};
  }
  return SliceName{stem.substr(0, stem.find(".data.")), false, *number};
}

bool is_data_file(std::string_view path) {
  const std::vector<std::string_view> parts = split(captures::uncompressed_name(path), '/');
  if (parts.size() < 3) return false;
  const auto name = parts.rbegin();
  return name[1] == "data" && (name[2] == "host" || captures::device_number(name[2])) &&
         !name->starts_with('.') && !name->ends_with(".done") && !name->ends_with(".complete");
}

bool is_about_communication(std::string_view path) {
  const std::optional<SliceName> name = parse_slice_name(path);
  return name && contains(name->series, ".hccl_");
}

std::string_view obstacle_in(std::string_view path) {
  const std::string_view name = captures::base_name(path);
  if (contains(name, "mc2_comm_info")) return "shows communication that is fused into kernels";
  if (name.starts_with("aicpu.data")) return "shows that the AI CPU may drive communication";
  if (contains(name, "capture_stream_info") || contains(name, "capture_op_info")) {
    return "shows ACL graphs";
  }
  return {};
}

bool is_decoded(const Capture& capture) {
  return std::ranges::any_of(capture.files,
                             [](const InputFile& file) { return file.role == role::raw_data; });
}

}  // namespace tracemill::raw
