#include <cstdio>

#include "tracemill/plugin.hpp"
#include "tracemill/testing.hpp"

using namespace tracemill;

constexpr std::string_view log_text =
    "loading the checkpoint\n"
    "epoch: 1 step: 1, loss is 2.5\r\n"
    "{ Epoch:[  1/  2], step:[    2/  100], aux_loss: 9, loss: 2.25, per_step_time: 812ms }\n"
    "epoch: 1 step: 3, loss is ???\n"
    "epoch: 1 step: 4, loss is 2.";

constexpr std::string_view expected =
    "step,loss\n1,2.5\n2,2.25\n"
    "damage loss_log_cut_short: loss.log, line 5: ends inside a line; kept the lines before it\n"
    "damage loss_log_line_unreadable: loss.log, line 4: the step or the loss is no number; "
    "skipped the line\n";

int main() {
  for (const std::size_t piece_size : {7, 4096}) {
    StageTest test(tracemill_plugin()->register_stages, "loss_log_reader");
    const StageResult result = test.file("loss.log", log_text).piece_size(piece_size).run();
    const std::string outcome = result.table() + result.problem_lines();
    if (outcome != expected) {
      std::printf("wrong in pieces of %zu bytes:\n%s", piece_size, outcome.c_str());
      return 1;
    }
  }
}
