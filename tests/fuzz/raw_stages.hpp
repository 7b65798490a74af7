// What the fuzzers of raw captures ask of the stages: whatever the files hold, they give the same
// records and problems in pieces as whole, and no stage fails on those records.
#pragma once

#include <cstdlib>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "stages/raw/file_names.hpp"
#include "stages/raw/records.hpp"
#include "stages/raw/register.hpp"
#include "stages/raw/settings.hpp"
#include "stages/tasks/register.hpp"
#include "tests/stages/raw/made_capture.hpp"
#include "tracemill/ascend/kernels.hpp"
#include "tracemill/testing.hpp"
#include "tracemill/text.hpp"

namespace tracemill::test {

class RawStages {
 public:
  explicit RawStages(const MadeCapture& made) {
    for (const auto& [name, bytes] : made.files) {
      written_.file(name, bytes, raw::is_data_file(name) ? role::raw_data : "");
    }
  }

  /// Does nothing with a capture that discovery would refuse.
  void check() {
    const std::vector<int> devices = {device};
    if (!raw::obstacle_to_decoding(written_.capture().files, devices).empty()) return;
    const Rows calls = all<raw::Call>(read("raw_call_reader", {}));
    const Rows runs = all<raw::Run>(read("raw_run_reader", {{"calls", calls}}));
    run("raw_timeline", {{"runs", runs}, {"calls", calls}});
    run("raw_api_statistic", {{"calls", calls}});
    run("kernel_waits", {{"kernels", all<Kernel>(run("raw_kernels", {{"runs", runs}}))}});
    const Rows ran = all<tasks::DeviceTask>(run("raw_tasks", {{"runs", runs}}));
    for (const char* type : {"overlap_analysis", "op_statistic_table"}) run(type, {{"tasks", ran}});
    const Rows sent = all<tasks::CommunicationRun>(run("raw_communication", {{"runs", runs}}));
    for (const char* type : {"run_operators", "run_links"}) run(type, {{"runs", sent}});
  }

 private:
  using Inputs = std::vector<std::pair<std::string, Rows>>;
  static constexpr int device = 3;

  static void register_stages(Registry& registry) {
    register_raw_stages(registry);
    register_tasks_stages(registry);
  }

  template <class Record>
  static Rows all(const StageResult& result) {
    return Batch<Record>(result.records<Record>());
  }

  StageResult run(const std::string& type, const Inputs& inputs, std::size_t piece_size = 1 << 20) {
    StageTest& test = tests_.emplace_back(register_stages, type).piece_size(piece_size);
    test.capture().device = device;
    test.capture().files = written_.capture().files;
    for (const auto& [port, rows] : inputs) test.feed(port, rows);
    StageResult result = test.run();
    if (contains(result.problem_lines(), "damage stage_failed")) std::abort();
    return result;
  }

  StageResult read(const std::string& type, const Inputs& inputs) {
    StageResult whole = run(type, inputs);
    const StageResult pieces = run(type, inputs, 1);
    if (whole.table() != pieces.table() || !is_utf8(whole.table())) std::abort();
    if (whole.problem_lines() != pieces.problem_lines()) std::abort();
    return whole;
  }

  StageTest written_{register_stages, ""};  // holds the files, and never runs
  std::deque<StageTest> tests_;             // own what the records point to
};

}  // namespace tracemill::test
