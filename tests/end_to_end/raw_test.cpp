// Simulated jobs as raw data, against the text that the simulator writes of the same jobs.
#include <set>

#include "stages/formats/csv_standard.hpp"
#include "tests/end_to_end/synthesized_job.hpp"
#include "tracemill/numbers.hpp"

namespace tracemill::test {
namespace {

/// A column of the first rank's table, sorted.
std::vector<std::string> sorted_column(const SynthesizedJob& job, std::string_view table,
                                       std::string_view name) {
  const std::string text = job.read(job.find("out", table));
  const std::vector<std::string_view> rows = split(trim(text), '\n');
  std::vector<std::string_view> cells;
  csv::split_cells(trim(rows.front()), cells);
  const std::size_t column = std::ranges::find(cells, name) - cells.begin();
  std::vector<std::string> values;
  for (const std::string_view row : std::span(rows).subspan(1)) {
    csv::split_cells(row, cells);
    values.emplace_back(cells.at(column));
  }
  std::ranges::sort(values);
  return values;
}

double sum_of(const std::vector<std::string>& cells) {
  double sum = 0;
  for (const std::string& cell : cells) sum += parse_real(trim(cell)).value_or(0);
  return sum;
}

TEST_CASE("raw: a simulated job gets the verdict of its text form") {
  std::set<std::string> verdicts;
  for (const std::string job :
       {"", " --fault slow_compute:ranks=2", " --framework torch --fault host_bound:ranks=1",
        " --fault data_wait:ranks=3",
        " --ranks-per-host 1 --clock-skew 5 --fault slow_link:ranks=1,2",
        " --pipeline-stages 2 --microbatches 2 --ranks-per-host 2 --fault stall:ranks=1"}) {
    CAPTURE(job);
    const auto [ours, our_cost] = SynthesizedJob("--layers 1 --raw" + job).verdict();
    const auto [theirs, their_cost] = SynthesizedJob("--layers 1" + job).verdict();
    CHECK(ours == theirs);
    CHECK(our_cost == doctest::Approx(their_cost).epsilon(0.01));
    verdicts.insert(ours);
  }
  CHECK(verdicts.size() == 6);
}

TEST_CASE("raw: with a framework's files beside it, it gives the results of its export") {
  for (const std::string framework : {"mindspore", "torch"}) {
    CAPTURE(framework);
    // Enough launches for the task ids to wrap.
    const std::string options =
        "--chip 910B2 --ranks 2 --layers 1 --steps 2 --framework " + framework;
    const SynthesizedJob raw(options + " --raw");
    const SynthesizedJob text(options);
    const std::vector<std::string> input = raw.list("in");
    REQUIRE(raw.find("in", "/ts_track.data.0.slice_0") != "");
    raw.run();
    text.run();
    CHECK(raw.list("in") == input);

    const auto results_of = [](const SynthesizedJob& job) {
      std::vector<std::string> files = job.list("out");
      std::erase_if(files, [](const std::string& file) {
        return file.ends_with("/npu_module_mem.csv") || file.ends_with("/written_by_tracemill.txt");
      });
      return files;
    };
    CHECK(results_of(raw) == results_of(text));

    constexpr std::string_view kernels = "/kernel_details.csv";
    for (const char* name : {framework == "torch" ? "Step Id" : "Step ID", "Name", "Type",
                             "Accelerator Core", "Input Shapes", "Output Data Types"}) {
      CHECK_MESSAGE(sorted_column(raw, kernels, name) == sorted_column(text, kernels, name), name);
    }
    for (const char* name : {"Duration(us)", "aic_total_cycles", "aic_mac_time(us)",
                             "aic_fixpipe_ratio", "aiv_time(us)", "aiv_mte2_ratio"}) {
      const double wanted = sum_of(sorted_column(text, kernels, name));
      CHECK_MESSAGE(wanted > 0, name);
      CHECK_MESSAGE(
          sum_of(sorted_column(raw, kernels, name)) == doctest::Approx(wanted).epsilon(0.001),
          name);
    }
  }
}

TEST_CASE("raw: results written in place are made anew, not carried over") {
  const SynthesizedJob job("--raw --ranks 2 --layers 1 --steps 1");
  REQUIRE(run_tracemill({"run", job.path("in"), "-o", job.path("in"), "-p", "mindspore"}).status ==
          0);
  job.write(job.find("in", "/kernel_details.csv"), "Name\nstale\n");
  job.run("mindspore");
  CHECK_CONTAINS(job.read(job.find("out", "/kernel_details.csv")), "MatMulV2");
}

}  // namespace
}  // namespace tracemill::test
