#include "stages/captures/file_name.hpp"

#include <algorithm>
#include <array>

#include <re2/re2.h>

#include "stages/captures/torch_files.hpp"
#include "stages/database/files.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::captures {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr std::size_t timestamp_digits = 14;
constexpr std::size_t padded_timestamp_digits = 20;

/// <stem><extension> or <stem>_<rank><extension>.
struct NamedFile {
  std::string_view stem;
  std::string_view extension;
  std::string_view role;
  Origin origin;
};

constexpr std::array<NamedFile, 10> ranked_files{{
    {"ascend_pytorch_profiler", ".db", role::database, Origin::database},
    {"ascend_mindspore_profiler", ".db", role::database, Origin::database},
    {"profiler_info", ".json", role::profiler_info, Origin::metadata},
    {"op_range", "", role::op_range_v25, Origin::framework},
    {"cpu_op_execute_timestamp", ".txt", role::cpu_ops, Origin::framework},
    {"cpu_ms_memory_record", ".txt", role::cpu_memory_record, Origin::framework},
    {"pipeline_profiling", ".json", role::minddata_pipeline, Origin::framework},
    {"minddata_cpu_utilization", ".json", role::minddata_cpu, Origin::framework},
    {"device_queue_profiling", ".txt", role::minddata_device_queue, Origin::framework},
    {"dataset_iterator_profiling", ".txt", role::minddata_iterator, Origin::framework},
}};

struct FixedFile {
  std::string_view name;
  std::string_view role;
  Origin origin = Origin::analysed;
};

constexpr auto fixed_inputs = std::to_array<FixedFile>({
    {"profiler_metadata.json", role::profiler_metadata, Origin::metadata},
    {"mindspore.op_range", role::op_range, Origin::framework},
    {"mindspore.memory_usage", role::memory_usage, Origin::framework},
    {"mindspore.record_shapes", role::record_shapes, Origin::framework},
    {"communication.json", role::communication, Origin::msprof_analysis},
    {"communication_matrix.json", role::communication_matrix, Origin::msprof_analysis},
    {"analysis.db", role::analysis_database, Origin::database},
    {"communication_analyzer.db", role::analysis_database, Origin::database},
    {"host_start.log", role::host_start_log, Origin::host},
    {"start_info", role::start_info, Origin::host},
    {"info.json", role::host_info, Origin::host},
    {"torch.op_range", role::torch_op_range, Origin::framework},
    {"torch.op_mark", role::torch_op_mark, Origin::framework},
    {"torch.memory_usage", role::torch_memory_usage, Origin::framework},
    {"torch.gc_record", role::torch_gc_record, Origin::framework},
    {"torch.python_tracer_func", role::torch_python_calls, Origin::framework},
    {"torch.python_tracer_hash", role::torch_python_names, Origin::framework},
});

constexpr std::array<FixedFile, 8> fixed_results{{
    {"trace_view.json", role::timeline},
    {"kernel_details.csv", role::kernel_details},
    {"step_trace_time.csv", role::step_trace_time},
    {"operator_memory.csv", role::operator_memory},
    {"memory_record.csv", role::analysed_memory_record},
    {"communication.json", role::communication},
    {"communication_matrix.json", role::communication_matrix},
    {"data_preprocess.csv", role::aicpu},
}};

// These tables are named after their roles.
constexpr std::array<std::string_view, 10> carried_tables{
    role::op_statistic, role::api_statistic, role::npu_module_mem,
    role::l2_cache,     role::static_op_mem, role::hbm,
    role::nic,          role::roce,          role::pcie,
    role::hccs};
constexpr std::array<std::string_view, 5> other_tables{
    role::op_summary, role::step_trace, role::memory_record, role::npu_mem, role::aicpu};

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of(digits) == std::string_view::npos;
}

std::optional<int> small_number(std::string_view text) {
  const auto number = is_digits(text) ? parse_integer(text) : std::nullopt;
  if (!number || *number > max_rank) return std::nullopt;
  return static_cast<int>(*number);
}

/// What lies between `stem` and `extension`, if the name has both.
std::optional<std::string_view> middle_of(std::string_view name, std::string_view stem,
                                          std::string_view extension) {
  if (!name.starts_with(stem)) return std::nullopt;
  name.remove_prefix(stem.size());
  if (!name.ends_with(extension)) return std::nullopt;
  name.remove_suffix(extension.size());
  if (!name.empty() && name.front() != '_') return std::nullopt;
  return name;
}

/// After the stem come any of _<number>, _slice_<k> and _<timestamp>, and nothing else.
std::optional<FileName> parse_exported(std::string_view name, std::string_view stem,
                                       std::string_view extension, std::string_view file_role) {
  const auto middle = middle_of(name, stem, extension);
  if (!middle) return std::nullopt;
  FileName parsed{.role = file_role, .origin = Origin::msprof};
  const std::vector<std::string_view> parts = split(*middle, '_');
  for (std::size_t index = 1; index < parts.size(); ++index) {
    if (parts[index] == "slice" && index + 1 < parts.size()) {
      parsed.slice = small_number(parts[++index]);
      if (!parsed.slice) return std::nullopt;
    } else if (!is_digits(parts[index])) {
      return std::nullopt;
    } else if (parts[index].size() >= timestamp_digits) {
      parsed.timestamp = timestamp_in(parts[index]);
    } else {
      // Model 4294967295 stands for "none", and wraps to -1.
      parsed.numbers.push_back(static_cast<int>(parse_integer(parts[index]).value_or(0)));
    }
  }
  return parsed;
}

}  // namespace

FileName parse_input_name(std::string_view file_name) {
  const std::string name = to_lower(uncompressed_name(file_name));
  for (const FixedFile& file : fixed_inputs) {
    if (name == file.name) return {file.role, file.origin};
  }
  for (const NamedFile& file : ranked_files) {
    const auto middle = middle_of(name, file.stem, file.extension);
    if (!middle) continue;
    const auto rank = middle->empty() ? std::nullopt : small_number(middle->substr(1));
    if (rank || middle->empty() || *middle == "_-1") return {file.role, file.origin, rank};
  }
  if (name.starts_with("info.json.") && is_digits(name.substr(name.rfind('.') + 1))) {
    return {role::device_info, Origin::device};
  }
  for (const std::string_view table : carried_tables) {
    if (auto parsed = parse_exported(name, table, ".csv", table)) return *parsed;
  }
  for (const std::string_view table : other_tables) {
    if (auto parsed = parse_exported(name, table, ".csv", table)) return *parsed;
  }
  if (const auto parsed = parse_exported(name, "msprof", ".db", role::database)) {
    return {.role = role::database, .origin = Origin::database, .timestamp = parsed->timestamp};
  }
  return parse_exported(name, "msprof", ".json", role::timeline).value_or(FileName());
}

FileName parse_torch_table_name(std::string_view file_name) {
  const std::string name = to_lower(uncompressed_name(file_name));
  for (const std::string_view table : {role::task_time, role::soc_pmu}) {
    if (auto parsed = parse_exported(name, table, ".csv", table)) return *parsed;
  }
  return parse_exported(name, "operator_memory", ".csv", role::graph_operator_memory)
      .value_or(FileName());
}

FileName parse_result_name(std::string_view file_name) {
  const std::string name = to_lower(uncompressed_name(file_name));
  for (const FixedFile& file : fixed_results) {
    if (name == file.name) return {file.role, file.origin};
  }
  for (const std::string_view table : carried_tables) {
    if (middle_of(name, table, ".csv") == "") return {table, Origin::analysed};
  }
  return {role::analysed_other, Origin::analysed};
}

std::string_view uncompressed_name(std::string_view name) {
  for (const std::string_view extension : {".gz", ".zst"}) {
    if (name.ends_with(extension)) return name.substr(0, name.size() - extension.size());
  }
  return name;
}

bool is_database(std::string_view name) {
  return uncompressed_name(name).ends_with(".db");
}

std::optional<int> device_number(std::string_view folder_name) {
  constexpr std::string_view prefix = "device_";
  if (!folder_name.starts_with(prefix)) return std::nullopt;
  return small_number(folder_name.substr(prefix.size()));
}

std::string timestamp_in(std::string_view path) {
  std::string last;
  for (std::size_t start = path.find_first_of(digits); start != std::string_view::npos;) {
    const std::size_t end = std::min(path.find_first_not_of(digits, start), path.size());
    if (end - start >= timestamp_digits && path[start] != '0') {
      last = path.substr(start, end - start);
      last.resize(padded_timestamp_digits, '0');
    }
    start = path.find_first_of(digits, end);
  }
  return last;
}

Worker worker_in(std::string_view folder_name, std::optional<int> rank) {
  static const RE2 pattern(R"((.+)_(\d{1,7})_\d{14,}(?:\.\d+)?_ascend_(?:ms|pt))", RE2::Latin1);
  static const RE2 ranked(R"((?i)(^|[^a-z])rank([-_]?\d|$))", RE2::Latin1);
  Worker worker;
  int pid = 0;
  RE2::FullMatch(folder_name, pattern, &worker.name, &pid);
  if (pid != rank && !RE2::PartialMatch(worker.name, ranked)) worker.host = worker.name;
  return worker;
}

std::string_view archive_stem(std::string_view name) {
  for (const std::string_view ending :
       {".tar", ".tar.gz", ".tgz", ".tar.zst", ".tar.xz", ".tar.bz2", ".zip", ".7z", ".rar"}) {
    if (to_lower(name).ends_with(ending)) return name.substr(0, name.size() - ending.size());
  }
  return {};
}

}  // namespace tracemill::captures
