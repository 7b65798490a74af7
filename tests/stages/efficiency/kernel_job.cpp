#include "tests/stages/efficiency/kernel_job.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include <fmt/core.h>

#include "tests/support/check.hpp"
#include "tracemill/text.hpp"

namespace tracemill::test {
namespace {

Finished run_with_words(std::vector<std::string> arguments, std::string_view words) {
  for (const std::string_view word : split(words, ' ')) {
    if (!word.empty()) arguments.emplace_back(word);
  }
  return run_tracemill(arguments);
}

std::vector<std::string> cells_of(std::string_view line) {
  std::vector<std::string> cells(1);
  bool is_quoted = false;
  for (const char letter : line) {
    if (letter == '"') {
      is_quoted = !is_quoted;
    } else if (letter == ',' && !is_quoted) {
      cells.emplace_back();
    } else {
      cells.back() += letter;
    }
  }
  return cells;
}

std::string kernel_line(const ListedKernel& kernel, int step, double start_us) {
  constexpr double megahertz = 20 * 1000;
  const double us = 1000 * kernel.ms;
  const double counted_us = kernel.mac_ms > 0 ? us : 0;
  return fmt::format(
      "{0},{1},{2},{2},{3},{4:.3f},{5:.3f},0,\"{6}\",{8};{8};{8},\"{7}\",{8},{9},{10:.0f},{11}\n",
      step, kernel.is_aside ? 3 : 2, kernel.type, kernel.core, start_us, us, kernel.inputs,
      kernel.outputs, kernel.data_type, counted_us, counted_us * megahertz, 1000 * kernel.mac_ms);
}

}  // namespace

ListedKernel square_product(double ms) {
  return {"MatMulV3", "AI_CORE", ms, "4096,4096;4096,4096", "4096,4096"};
}

ListedKernel elementwise(std::string type, double ms) {
  return {std::move(type), "AI_VECTOR_CORE", ms, "5000,10000", "5000,10000"};
}

void KernelJob::write(const std::vector<ListedKernel>& kernels, int rank) const {
  std::string table =
      "Step Id,Stream ID,Name,Type,Accelerator Core,Start Time(us),Duration(us),Wait Time(us),"
      "Input Shapes,Input Data Types,Output Shapes,Output Data Types,aicore_time(us),"
      "aic_total_cycles,aic_mac_time(us)\n";
  std::string steps =
      "Step,Computing,Communication(Not Overlapped),Overlapped,Communication,Free,Stage,Bubble,"
      "Communication(Not Overlapped and Exclude Receive),Preparing\n";
  double now_us = 1e6;
  for (const int step : {1, 2}) {
    const double start_us = now_us;
    for (const ListedKernel& kernel : kernels) {
      table += kernel_line(kernel, step, now_us);
      if (!kernel.is_aside) now_us += 1000 * kernel.ms;
    }
    steps += fmt::format("{0},{1:.3f},0,0,0,0,{1:.3f},0,0,0\n", step, now_us - start_us);
  }
  const std::string capture = fmt::format("job/rank_{}_ascend_pt/", rank);
  folder.write(fmt::format("{}profiler_info_{}.json", capture, rank),
               fmt::format(R"({{"rank_id": {}}})", rank));
  folder.write(capture + "ASCEND_PROFILER_OUTPUT/kernel_details.csv", table);
  folder.write(capture + "ASCEND_PROFILER_OUTPUT/step_trace_time.csv", steps);
}

void KernelJob::synth(const std::string& name, std::string_view options) const {
  const Finished made =
      run_with_words({"synth", folder.path(name), "--ranks=2", "--layers=1", "--steps=2"}, options);
  REQUIRE_MESSAGE(made.status == 0, made.err);
}

Finished KernelJob::run(std::string_view options, const std::string& pipeline) {
  Finished finished = run_with_words(
      {"run", folder.path("job"), "-o", folder.path("out"), "-p", pipeline}, options);
  REQUIRE_MESSAGE(folder.exists("out/summary.json"), finished.err);
  summary_ = parser_.parse(folder.read("out/summary.json"));
  return finished;
}

std::vector<simdjson::dom::element> KernelJob::opportunities(std::string_view kind) const {
  std::vector<simdjson::dom::element> found;
  const simdjson::dom::array all = summary_["opportunities"];
  for (const simdjson::dom::element opportunity : all) {
    if (text_of(opportunity["kind"]) == kind) found.push_back(opportunity);
  }
  return found;
}

std::string KernelJob::notes() const {
  return simdjson::minify(summary_["efficiency"]["notes"]);
}

std::string KernelJob::cell(std::string_view type, std::string_view column) const {
  const std::string table = folder.read("out/operator_efficiency.csv");
  const std::vector<std::string_view> lines = split(table, '\n');
  const std::vector<std::string> header = cells_of(lines.at(0));
  for (const std::string_view line : lines) {
    const std::vector<std::string> cells = cells_of(line);
    if (cells.size() > 1 && cells[1] == type) {
      return cells.at(std::ranges::find(header, column) - header.begin());
    }
  }
  throw std::runtime_error(fmt::format("no {} in: {}", type, table));
}

std::string text_of(simdjson::dom::element element) {
  return std::string(std::string_view(element));
}

}  // namespace tracemill::test
