#include <set>

#include <fmt/core.h>

#include "engine/base/number_set.hpp"
#include "stages/captures/file_name.hpp"
#include "stages/captures/stages.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/stage.hpp"

namespace tracemill::captures {
namespace {

constexpr ProblemKind steps_not_applied{"steps_not_applied", Severity::note};

/// Where the file goes in the capture's folder; empty if it is not one of the results.
std::string destination_of(const InputFile& file) {
  const std::string_view name = uncompressed_name(file.name);
  if (name.starts_with(fmt::format("{}/", results_folder))) return std::string(name);
  // Results that were moved out of their folder go back into one.
  const bool is_bare_result =
      name.find('/') == std::string_view::npos && parse_result_name(name).role == file.role;
  return is_bare_result ? fmt::format("{}/{}", results_folder, name) : "";
}

class AnalysedCopier {
 public:
  explicit AnalysedCopier(Context& context) : context_(context) {}

  Steps finish() {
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
  }

  Context& context_;
  std::set<std::string> copied_;  // a file may be there both plain and compressed
};

void check_steps(Check& check) {
  if (!NumberSet::parse(check.options().text("steps"))) {
    check.error("steps", "steps must be numbers and ranges, such as 3-5,9");
  }
}

}  // namespace

void register_analysed_copier(Registry& registry) {
  registry
      .add<AnalysedCopier>("analysed_copier", Scope::capture,
                           "Copies the ASCEND_PROFILER_OUTPUT of a capture that its framework has "
                           "analysed, by reflink where the file system can.")
      .option({.name = "steps",
               .help = "set by --steps; the files are still copied whole, and a note says so"})
      .check(check_steps)
      .only_if(is_analysed);
}

}  // namespace tracemill::captures
