// Runs torch_npu's stages one by one, keeping alive what their records point to.
#pragma once

#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "stages/captures/torch_files.hpp"
#include "stages/torch/register.hpp"
#include "tests/stages/torch/host_bytes.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/testing.hpp"

namespace tracemill::test::torch {

struct Reader {
  const char* type;
  const char* role;
};

constexpr Reader operator_reader{"torch_operator_reader", role::torch_op_range};
constexpr Reader queue_reader{"torch_queue_reader", role::torch_op_mark};
constexpr Reader memory_reader{"torch_memory_reader", role::torch_memory_usage};
constexpr Reader gc_reader{"torch_gc_reader", role::torch_gc_record};
constexpr Reader python_reader{"torch_python_reader", role::torch_python_calls};

class HostStages {
 public:
  using Inputs = std::vector<std::pair<std::string, StageResult>>;

  std::string clock = own_clock;

  StageTest& stage(const std::string& type, const Inputs& inputs = {}) {
    StageTest& test = tests_.emplace_back(register_torch_stages, type);
    test.capture().attributes.emplace_back(framework_attribute, torch_framework);
    if (!clock.empty()) test.file("profiler_info.json", '{' + clock + '}', role::profiler_info);
    for (const auto& [port, result] : inputs) {
      for (const Rows& rows : result.batches) test.feed(port, rows);
    }
    return test;
  }

  StageTest& reading(const Reader& reader, const std::string& bytes) {
    return stage(reader.type).file("host_file", bytes, reader.role);
  }

  StageResult read(const Reader& reader, const std::string& bytes) {
    return reading(reader, bytes).run();
  }

  /// For a stage that runs only if the capture has the reader's file.
  StageResult run_after(const Reader& reader, const std::string& type, const Inputs& inputs) {
    return stage(type, inputs).file("host_file", "", reader.role).run();
  }

 private:
  std::deque<StageTest> tests_;
};

}  // namespace tracemill::test::torch
