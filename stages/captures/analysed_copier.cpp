#include <array>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "stages/captures/file_name.hpp"
#include "stages/captures/register.hpp"
#include "stages/formats/json_document.hpp"
#include "stages/formats/source_window.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/steps.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::captures {
namespace {

constexpr ProblemKind steps_not_applied{"steps_not_applied", Severity::note};
constexpr ProblemKind result_damaged{"analysed_file_damaged", Severity::damage};

constexpr std::size_t scan_size = std::size_t{1} << 20;
constexpr std::uint64_t max_checked_json_size = std::uint64_t{16} << 20;

/// Where the file goes in the capture's folder; empty if it is not one of the results.
std::string destination_of(const InputFile& file) {
  const std::string_view name = uncompressed_name(file.name);
  if (name.starts_with(fmt::format("{}/", results_folder))) return std::string(name);
  // Results that were moved out of their folder go back into one.
  const bool is_bare_result =
      name.find('/') == std::string_view::npos && parse_result_name(name).role == file.role;
  return is_bare_result ? fmt::format("{}/{}", results_folder, name) : "";
}

/// Whether the file's own reader reports its damage.
bool has_reader(const InputFile& file) {
  constexpr auto roles = std::to_array<std::string_view>(
      {role::timeline, role::kernel_details, role::step_trace_time, role::operator_memory,
       role::analysed_memory_record, role::communication, role::communication_matrix});
  return std::ranges::find(roles, file.role) != roles.end();
}

/// Throws InputError if the table ends inside a row. Its columns are unknown and its rows may be
/// ragged, so a short last row counts only after a full one. A whole file costs a one-byte read.
void check_last_row(const Source& source, const std::string& file) {
  SourceWindow window(source, scan_size);
  const std::string_view last_byte = window.view(source.size() - 1, 1);
  if (last_byte == "\n" || last_byte == "\r") return;

  std::optional<std::size_t> header_commas;
  std::size_t previous_commas = 0;
  std::size_t commas = 0;
  std::uint64_t line = 1;
  bool in_quotes = false;
  for (std::uint64_t offset = 0; offset < source.size(); offset += scan_size) {
    for (const char byte : window.view(offset, scan_size)) {
      if (byte == '"') in_quotes = !in_quotes;
      if (byte == '\n') ++line;
      if (in_quotes) continue;
      if (byte == ',') ++commas;
      if (byte != '\n') continue;
      previous_commas = std::exchange(commas, 0);
      if (!header_commas) header_commas = previous_commas;
    }
  }
  if (in_quotes || (previous_commas == header_commas && commas < previous_commas)) {
    throw InputError({file, line}, "ends inside a row");
  }
}

class AnalysedCopier {
 public:
  explicit AnalysedCopier(Context& context) : context_(context) {}

  Routine finish() {
    const std::string& steps = context_.options().text("steps");
    if (!steps.empty()) {
      context_.report(steps_not_applied, {},
                      fmt::format("an analysed capture's files are copied whole, not cut to steps "
                                  "{}",
                                  steps));
    }
    for (const InputFile& file : context_.capture().files) {
      copy(file);
      co_yield Pause::until_room;
    }
  }

 private:
  void copy(const InputFile& file) {
    const std::string destination = destination_of(file);
    if (destination.empty() || !copied_.insert(destination).second) return;
    context_.copy_file(file, destination);
    if (!has_reader(file)) check(file, destination);
  }

  void check(const InputFile& file, std::string_view destination) const {
    const bool is_table = destination.ends_with(".csv");
    if (!is_table && !destination.ends_with(".json")) return;
    try {
      const Source& source = context_.open_text(file);
      if (source.size() == 0) throw InputError({file.name}, "is empty");
      if (is_table) {
        check_last_row(source, file.name);
      } else if (source.size() <= max_checked_json_size) {
        JsonDocument::load(context_, file);
      }
    } catch (const InputError& error) {
      context_.report(result_damaged, error.place(),
                      fmt::format("{}; copied it as it is", error.what()));
    }
  }

  Context& context_;
  std::set<std::string> copied_;  // a file may be there both plain and compressed
};

}  // namespace

void register_analysed_copier(Registry& registry) {
  registry
      .add<AnalysedCopier>("analysed_copier", Scope::capture,
                           "Copies the ASCEND_PROFILER_OUTPUT of a capture that its framework has "
                           "analysed, by reflink where the file system can.")
      .option(steps_option("set by --steps; the files are still copied whole, and a note says so"))
      .check(check_steps_option)
      .only_if(has<Supply::results>);
}

}  // namespace tracemill::captures
