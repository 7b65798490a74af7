// Running a made capture. The fuzzers do without this half.
#include <algorithm>

#include <fmt/core.h>

#include "engine/run/run.hpp"
#include "stages/builtin.hpp"
#include "stages/captures/source.hpp"
#include "stages/formats/csv_standard.hpp"
#include "tests/stages/raw/made_capture.hpp"
#include "tools/cli/workbench.hpp"
#include "tracemill/text.hpp"

namespace tracemill::test {

std::string Decoded::kernels(const std::vector<std::string>& columns) const {
  const auto table = files.find("kernel_details.csv");
  if (table == files.end()) return "";
  const std::vector<std::string_view> rows = split(table->second, '\n');
  std::vector<std::string_view> names;
  csv::split_cells(trim(rows.front()), names);
  std::string text;
  for (const std::string_view row : std::span(rows).subspan(1)) {
    if (row.empty()) continue;
    std::vector<std::string_view> cells;
    csv::split_cells(row, cells);
    std::vector<std::string> wanted;
    wanted.reserve(columns.size());
    for (const std::string& column : columns) {
      wanted.emplace_back(trim(cells.at(std::ranges::find(names, column) - names.begin())));
    }
    text += join(wanted, "|") + '\n';
  }
  std::erase(text, '"');
  return text;
}

void MadeCapture::write(const Folder& folder, const std::string& name) const {
  for (const auto& [file, content] : files) folder.write(fmt::format("{}/{}", name, file), content);
}

Decoded MadeCapture::decode(std::size_t piece_size) const {
  const Folder folder;
  write(folder);
  Registry registry;
  register_builtin_stages(registry);
  engine::PipelineDocument document(embedded::pipelines());
  document.load("mindspore");
  const engine::RunReport report =
      run_pipeline(check_pipeline(document, registry), AscendCaptures(),
                   {.inputs = {folder.path("in")},
                    .output = folder.path("out"),
                    .threads = 2,
                    .piece_size = piece_size});

  Decoded decoded{.status = report.exit_status()};
  for (const Problem& problem : report.outcomes.at(0).problems) {
    decoded.problems +=
        fmt::format("{} {}: {}\n", problem.severity == Severity::damage ? "damage" : "note",
                    problem.code, problem.to_string());
  }
  const std::string results = "out/PROF_1/ASCEND_PROFILER_OUTPUT/";
  if (!folder.exists(results)) return decoded;
  for (const std::string& file : folder.list(results))
    decoded.files[file] = folder.read(results + file);
  return decoded;
}

}  // namespace tracemill::test
