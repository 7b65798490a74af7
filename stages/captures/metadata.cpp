#include <algorithm>

#include <fmt/core.h>

#include "stages/captures/candidate.hpp"
#include "stages/formats/csv_header.hpp"
#include "stages/formats/json_document.hpp"
#include "tracemill/discovery.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/text.hpp"

namespace tracemill::captures {
namespace {

constexpr ProblemKind metadata_damaged{"metadata_damaged", Severity::damage};
constexpr ProblemKind metadata_too_large{"metadata_too_large", Severity::damage};

/// A rank, a device or a count of them. Profilers write -1 for none.
std::optional<int> number_in(JsonValue value) {
  const auto number = integer_in(value);
  if (!number || *number < 0 || *number > max_rank) return std::nullopt;
  return static_cast<int>(*number);
}

template <class T>
void fill(std::optional<T>& field, const std::optional<T>& value) {
  if (!field) field = value;
}

void fill(std::string& field, JsonValue value) {
  if (field.empty()) field = text_in(value).value_or("");
}

/// These files are held whole, and as JSON take up to a dozen times their size. Real ones have a
/// few kilobytes, apart from the lists of a large job's groups.
std::size_t size_limit(std::string_view file_role) {
  return std::size_t{file_role == role::profiler_metadata ? 8U : 2U} << 20;
}

/// A file past its limit is reported and loses its role, so that no stage opens it.
std::optional<std::string> read_or_refuse(Candidate& candidate, CandidateFile& file) {
  const std::size_t limit = size_limit(file.name.role);
  std::optional<std::string> text = read_whole_text(file.input, limit);
  if (text) return text;
  candidate.report(metadata_too_large, {file.input.name},
                   fmt::format("is larger than the limit of {} MiB for such a file; went on "
                               "without it",
                               limit >> 20));
  file.name.role = {};
  file.name.origin = Origin::unknown;
  return std::nullopt;
}

std::optional<JsonDocument> load_or_report(Candidate& candidate, CandidateFile& file) {
  try {
    std::optional<std::string> text = read_or_refuse(candidate, file);
    if (!text) return std::nullopt;
    JsonDocument document(std::move(*text), file.input.name);
    if (!document.root().is_object()) throw InputError({file.input.name}, "is not a JSON object");
    return document;
  } catch (const InputError& error) {
    candidate.report(metadata_damaged, error.place(),
                     fmt::format("{}; went on without what it says", error.what()));
    return std::nullopt;
  }
}

void take_profiler_info(Candidate& candidate, JsonValue root) {
  CaptureInfo& info = candidate.info;
  JsonValue parameters = root["profiler_parameters"];
  fill(info.mindspore_version, root["ms_version"]);
  fill(info.jit_level, root["jit_level"]);
  fill(info.profiler_level, parameters["profiler_level"]);
  fill(info.profiler_level, root["config"]["experimental_config"]["_profiler_level"]);
  fill(info.is_set_schedule, flag_in(parameters["is_set_schedule"]));
  fill(candidate.device, number_in(root["ms_profiler_info"]["device_id"]));
  fill(candidate.host, root["hostname"]);

  if (info.profiler_level == "Level_none") info.profiler_level = "LevelNone";
  if (parameters.error() != simdjson::SUCCESS) parameters = root["config"]["common_config"];
  candidate.profiled_memory |= flag_in(parameters["profile_memory"]).value_or(false);
  simdjson::dom::array activities;
  if (parameters["activities"].get(activities) != simdjson::SUCCESS) return;
  for (simdjson::dom::element activity : activities) {
    const std::string_view name = text_in(JsonValue(simdjson::dom::element(activity))).value_or("");
    candidate.profiled_host |= name.ends_with("CPU");
    candidate.profiled_device |= name.ends_with("NPU");
  }
}

void read_info_files(Candidate& candidate, std::string_view info_role) {
  for (CandidateFile& file : candidate.files) {
    if (file.name.role != info_role) continue;
    const auto document = load_or_report(candidate, file);
    if (!document) continue;
    fill(candidate.rank, number_in(document->root()["rank_id"]));
    fill(candidate.host, document->root()["hostname"]);
    fill(candidate.device, number_in(document->root()["devices"]));
  }
}

/// The Device_id of a table's first row, if it has one.
std::optional<int> first_row_device(const InputFile& table) {
  const std::vector<std::string> cells = cells_of(table_head(table), "Device_id");
  const auto device = cells.empty() ? std::nullopt : parse_integer(cells.front());
  if (!device || *device < 0 || *device > max_rank) return std::nullopt;
  return static_cast<int>(*device);
}

void read_device_column(Candidate& candidate) {
  for (const CandidateFile& file : candidate.files) {
    if (file.name.role == role::op_summary || file.name.role == role::kernel_details) {
      candidate.device = first_row_device(file.input);
      return;
    }
  }
}

}  // namespace

void take_profiler_metadata(CaptureInfo& info, JsonValue root) {
  JsonValue sizes = root["distributed_args"];
  info.world_size = number_in(sizes["world_size"]).value_or(0);
  info.tensor_parallel_size = number_in(sizes["tensor_model_parallel_size"]).value_or(0);
  info.data_parallel_size = number_in(sizes["data_parallel_size"]).value_or(0);
  info.pipeline_parallel_size = number_in(sizes["pipeline_model_parallel_size"]).value_or(0);
}

std::string table_head(const InputFile& table) {
  // Holds a header and a row, even with every hardware counter and in UTF-16.
  constexpr std::size_t table_head_bytes = 16 * 1024;
  try {
    return read_small_text(table, table_head_bytes);
  } catch (const InputError&) {
    return {};  // the table's reader will say what is wrong
  }
}

std::vector<std::string> cells_of(std::string_view head, std::string_view name,
                                  std::string_view alias) {
  const CsvSpec spec{.columns = {{.name = name, .alias = alias, .required = true}}};
  const csv::Sample sample = csv::take_sample(head, spec);
  const std::vector<std::string> names = csv::standard_names(sample.header, spec);
  const std::size_t column = std::ranges::find(names, name) - names.begin();
  std::vector<std::string> cells;
  for (const std::vector<std::string>& row : sample.rows) {
    if (column < std::min(names.size(), row.size())) cells.emplace_back(trim(row[column]));
  }
  return cells;
}

void read_settings(Candidate& candidate, std::size_t first) {
  for (std::size_t index = first; index < candidate.files.size();) {
    CandidateFile& file = candidate.files[index++];
    if (file.name.origin != Origin::metadata) continue;
    const bool is_about_job = file.name.role == role::profiler_metadata;
    const auto document = load_or_report(candidate, file);
    if (is_about_job) {
      if (document) take_profiler_metadata(candidate.info, document->root());
      continue;
    }
    const bool is_ours = document && text_in(document->root()[written_by_key]) == written_by_value;
    if (!is_ours || candidate.info.kind == CaptureKind::analysed) {
      fill(candidate.rank, file.name.rank);
      if (document) take_profiler_info(candidate, document->root());
    }
    if (is_ours) candidate.files.erase(candidate.files.begin() + --index);
  }
}

void read_metadata(Candidate& candidate) {
  read_settings(candidate, 0);
  fill(candidate.rank, rank_in_database(candidate));
  if (candidate.host.empty()) candidate.host = candidate.survey.host;
  read_info_files(candidate, role::device_info);
  read_info_files(candidate, role::host_info);
  for (const CandidateFile& file : candidate.files) fill(candidate.rank, file.name.rank);
  if (!candidate.device) read_device_column(candidate);
  if (candidate.host.empty())
    candidate.host = worker_in(candidate.folder->name, candidate.rank).host;
  for (CandidateFile& file : candidate.files) {
    // Stages read these, and hold them whole.
    if (file.name.role == role::start_info || file.name.role == role::host_start_log) {
      try {
        read_or_refuse(candidate, file);
      } catch (const InputError&) {
        continue;  // their reader will say what is wrong
      }
    }
  }
}

std::optional<int> framework_device(const Candidate& candidate) {
  Candidate scratch{.files = candidate.files};
  read_settings(scratch, 0);
  return scratch.device;
}

}  // namespace tracemill::captures
