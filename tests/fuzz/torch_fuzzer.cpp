// Any bytes, read as one of torch_npu's files, give the same records and problems in pieces as
// whole, and no stage fails on those records. The first byte chooses the file.
#include <array>
#include <cstdint>
#include <cstdlib>

#include "tests/stages/torch/host_stages.hpp"
#include "tracemill/text.hpp"

namespace {

using namespace tracemill;
using namespace tracemill::test::torch;

struct Consumer {
  const char* type;
  const char* port;
};

struct Subject {
  Reader reader;
  std::vector<Consumer> consumers;
  bool is_python_names = false;
};

StageResult read_in_pieces(HostStages& stages, const Subject& subject, const std::string& bytes,
                           std::size_t size) {
  if (!subject.is_python_names) return stages.reading(subject.reader, bytes).piece_size(size).run();
  return stages.reading(subject.reader, python_call(1, 1, 0) + python_call(2, 2, 0))
      .file("names", bytes, role::torch_python_names)
      .piece_size(size)
      .run();
}

void check(const Subject& subject, const std::string& bytes) {
  HostStages stages;
  const StageResult whole = read_in_pieces(stages, subject, bytes, bytes.size() + 1);
  const StageResult pieces = read_in_pieces(stages, subject, bytes, 37);
  if (whole.table() != pieces.table() || !is_utf8(whole.table())) std::abort();
  if (whole.problem_lines() != pieces.problem_lines()) std::abort();
  for (const auto& [type, port] : subject.consumers) {
    if (stages.run_after(subject.reader, type, {{port, whole}}).exit_status != 0) std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::array<Subject, 6> subjects = {{
      {operator_reader,
       {{"torch_timeline", "operators"}, {"torch_operator_details_writer", "operators"}}},
      {queue_reader, {{"torch_timeline", "queue"}}},
      {memory_reader, {{"torch_memory_blocks", "events"}, {"torch_memory_levels", "events"}}},
      {gc_reader, {{"torch_timeline", "collections"}}},
      {python_reader, {{"torch_timeline", "frames"}}},
      {python_reader, {{"torch_timeline", "frames"}}, true},
  }};
  if (size > 0) check(subjects[data[0] % subjects.size()], std::string(data + 1, data + size));
  return 0;
}
