#include "tools/synth/truth.hpp"

#include "tools/synth/output_file.hpp"
#include "tools/synth/simulation.hpp"
#include "tools/synth/writers/capture.hpp"

namespace tracemill::synth {
namespace {

double step_time_with(const Job& job, std::vector<Fault> faults) {
  const Job changed(job.options(), job.layout(), std::move(faults));
  return Simulation(changed).step_time_ms();
}

void print_ranks(OutputFile& file, const Job& job) {
  const Layout& layout = job.layout();
  for (int rank = 0; rank < layout.ranks(); ++rank) {
    file.print(R"({}  {{"rank": {}, "host": "{}", "device": {}, "stage": {}, )"
               R"("clock_offset_us": {}, "capture": "{}"}})",
               rank == 0 ? "\n" : ",\n", rank, layout.host_name(rank), layout.device_of(rank),
               layout.stage_of(rank), job.clock_offset(rank) / microsecond,
               Capture(job, rank).name());
  }
}

void print_faults(OutputFile& file, const Job& job, double step_time_ms) {
  for (int index = 0; index < std::ssize(job.faults()); ++index) {
    const Fault& fault = job.faults()[index];
    std::vector<Fault> others = job.faults();
    others.erase(others.begin() + index);
    file.print(R"({}  {{"kind": "{}", "ranks": [{}], "cost_ms": {:.6f}}})",
               index == 0 ? "\n" : ",\n", name_of(fault.kind), fmt::join(fault.ranks, ", "),
               step_time_ms - step_time_with(job, std::move(others)));
  }
}

}  // namespace

void write_truth(const std::string& path, const Job& job, double step_time_ms) {
  const Options& options = job.options();
  OutputFile file(path);
  file.print(R"({{"format": 1, "seed": {}, "step_time_ms": {:.6f}, "healthy_step_time_ms": {:.6f},
 "layout": {{"ranks": {}, "data_parallel": {}, "pipeline_stages": {}, "tensor_parallel": {},
            "microbatches": {}, "first_step": {}, "steps": {}}},
 "ranks": [)",
             options.seed, step_time_ms,
             job.faults().empty() ? step_time_ms : step_time_with(job, {}), options.ranks,
             job.layout().data_parallel(), options.pipeline_stages, options.tensor_parallel,
             options.microbatches, options.first_step, options.steps);
  print_ranks(file, job);
  file.write("],\n \"faults\": [");
  print_faults(file, job, step_time_ms);
  file.write("]}\n");
  file.close();
}

}  // namespace tracemill::synth
