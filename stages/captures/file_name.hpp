// What the name of a file or folder says about it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tracemill::captures {

/// Far above any real job, and low enough for the missing ranks to be listed.
constexpr int max_rank = 999'999;

/// Who writes a file, which decides where in a capture it may lie.
enum class Origin {
  unknown,
  metadata,
  framework,
  msprof,
  msprof_analysis,
  database,
  host,
  device,
  analysed,
};

struct FileName {
  std::string_view role;  // empty if the name means nothing
  Origin origin = Origin::unknown;
  std::optional<int> rank;

  // Of msprof's files.

  std::vector<int> numbers;  // device, model and iteration, in a 2023 export
  std::optional<int> slice;
  std::string timestamp;
};

/// Reads the name of a file that a profiler wrote.
FileName parse_input_name(std::string_view name);
/// Reads the name of one of the export's tables that only torch_npu's results are made from.
FileName parse_torch_table_name(std::string_view name);
/// Reads the name of a file in ASCEND_PROFILER_OUTPUT.
FileName parse_result_name(std::string_view name);

/// Without a final .gz or .zst.
std::string_view uncompressed_name(std::string_view name);
bool is_database(std::string_view name);
/// The n of a folder named device_<n>.
std::optional<int> device_number(std::string_view folder_name);
/// The last YYYYMMDDhhmmss... in a path, padded so that timestamps compare as text; or empty.
std::string timestamp_in(std::string_view path);

/// What a framework puts in a capture's name, <worker>_<pid>_<timestamp>_ascend_ms or _ascend_pt.
struct Worker {
  std::string name;
  std::string host;  // the name, unless the user has put the rank in it
};
/// Both are empty for any other name.
Worker worker_in(std::string_view folder_name, std::optional<int> rank = {});

/// Without its ending, if it is the name of an archive; else empty.
std::string_view archive_stem(std::string_view name);

}  // namespace tracemill::captures
