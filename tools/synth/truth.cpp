#include "tools/synth/truth.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include "tools/synth/output_file.hpp"
#include "tools/synth/writers/capture.hpp"

namespace tracemill::synth {
namespace {

double step_time_with(const Job& job, std::vector<Fault> faults) {
  const Job changed(job.options(), job.layout(), std::move(faults));
  return Simulation(changed).step_time_ms();
}

double healthy_step_time(const Job& job) {
  std::vector<Fault> faults = job.faults();
  for (std::size_t index = faults.size(); index-- > 0;) cure(faults, index);
  return step_time_with(job, std::move(faults));
}

void print_ranks(OutputFile& file, const Job& job) {
  const Layout& layout = job.layout();
  for (int rank = 0; rank < layout.ranks(); ++rank) {
    file.print(R"({}  {{"rank": {}, "host": "{}", "device": {}, "stage": {}, )"
               R"("clock_offset_us": {}, )",
               rank == 0 ? "\n" : ",\n", rank, layout.host_name(rank), layout.device_of(rank),
               layout.stage_of(rank), job.clock_offset(rank) / microsecond);
    if (job.options().clock_drift_ppm > 0) {
      file.print(R"("clock_drift_ppm": {:.3f}, )", job.clock_drift(rank) * 1e6);
    }
    if (job.options().profiles(rank)) {
      file.print(R"("capture": "{}"}})", Capture(job, rank).name());
    } else {
      file.write(R"("capture": null})");
    }
  }
}

// The absent members of the closest group in which a captured rank waits for each culprit.
std::set<int> unseen_candidates(const Job& job, const std::vector<int>& culprits) {
  const auto captured = [&](int rank) { return job.options().profiles(rank); };
  std::set<int> candidates;
  for (const int culprit : culprits) {
    for (const Role role : {Role::tensor, Role::expert, Role::pipeline, Role::previous_stage,
                            Role::next_stage, Role::data, Role::world}) {
      if (!job.layout().has_group(culprit, role)) continue;
      const std::vector<int>& members = job.layout().group(culprit, role).members;
      if (std::ranges::none_of(members, captured)) continue;
      std::ranges::remove_copy_if(members, std::inserter(candidates, candidates.end()), captured);
      break;
    }
  }
  return candidates;
}

std::set<int> paused_ranks(const Job& job, const Fault& fault) {
  std::set<int> ranks;
  for (int rank = 0; rank < job.layout().ranks(); ++rank) {
    for (int step = 0; step < job.options().steps; ++step) {
      if (job.pause(fault, rank, step)) ranks.insert(rank);
    }
  }
  return ranks;
}

// As the right finding would give it, and then what was planted if that differs.
void print_fault(OutputFile& file, const Job& job, const Fault& fault, double cost_ms) {
  std::string_view kind = finding_for(fault.kind);
  std::set<int> named(fault.ranks.begin(), fault.ranks.end());
  const bool some_absent =
      std::erase_if(named, [&](int rank) { return !job.options().profiles(rank); }) > 0;
  if (some_absent && named.empty()) {
    kind = "unseen_rank";
    named = unseen_candidates(job, fault.ranks);
  }
  file.print(R"({{"kind": "{}", "ranks": [{}], "cost_ms": {:.6f})", kind, fmt::join(named, ", "),
             cost_ms);
  if (kind != name_of(fault.kind)) file.print(R"(, "planted": "{}")", name_of(fault.kind));
  if (some_absent) file.print(R"(, "culprits": [{}])", fmt::join(fault.ranks, ", "));
  if (fault.chance > 0)
    file.print(R"(, "paused": [{}])", fmt::join(paused_ranks(job, fault), ", "));
  file.write("}");
}

void print_faults(OutputFile& file, const Job& job, double step_time_ms) {
  for (std::size_t index = 0; index < job.faults().size(); ++index) {
    std::vector<Fault> others = job.faults();
    cure(others, index);
    file.write(index == 0 ? "\n  " : ",\n  ");
    print_fault(file, job, job.faults()[index],
                step_time_ms - step_time_with(job, std::move(others)));
  }
}

double remedied_step_time(const Job& job, std::size_t index) {
  Options options = job.options();
  options.plants[index].remedied = true;
  if (options.plants[index].kind == PlantKind::pipeline_bubble) {
    options.microbatches *= 2;
    options.batch /= 2;
  }
  const Job changed(options, job.layout(), job.faults());
  return Simulation(changed).step_time_ms();
}

void print_opportunities(OutputFile& file, const Job& job, double step_time_ms) {
  file.write(",\n \"opportunities\": [");
  for (std::size_t index = 0; index < job.options().plants.size(); ++index) {
    const Plant& plant = job.options().plants[index];
    file.print(R"({}  {{"kind": "{}", "saving_ms": {:.6f})", index == 0 ? "\n" : ",\n",
               name_of(plant.kind), step_time_ms - remedied_step_time(job, index));
    if (plant.kind == PlantKind::host_gaps) {
      file.print(R"(, "operator": "{}")", name_of(plant.hindrance));
    }
    file.write("}");
  }
  file.write("]");
}

void print_efficiency(OutputFile& file, const Job& job, double step_time_ms) {
  double flops = 0;
  int steps = 0;
  for (int rank = 0; rank < job.layout().ranks(); ++rank) {
    if (!job.options().profiles(rank)) continue;
    for (int step = 0; step < job.options().steps; ++step, ++steps) {
      for (const Operation& operation : job.program(rank, step)) {
        if (operation.kernel == nullptr) continue;
        flops += operation.kernel->flops * job.workload().work(rank, step, operation).factor;
      }
    }
  }
  const double peak_tflops = job.options().chip->flop_per_nanosecond() / 1000;
  const double tflop = flops / 1e12 / steps;
  file.print(
      ",\n"
      R"( "efficiency": {{"peak_tflops": {:.4f}, "tflop_per_step": {:.6f}, "mfu_pct": {:.4f}}})",
      peak_tflops, tflop, 100 * tflop / (peak_tflops * step_time_ms / 1000));
}

void print_passes(OutputFile& file, const Job& job, const Simulation& simulation) {
  const Options& options = job.options();
  file.write(",\n \"passes\": [");
  simulation.replay(options.profiled.empty() ? 0 : options.profiled.front(), [&](const Step& step) {
    const int index = step.number - options.first_step;
    file.print(R"({}  {{"kind": "{}", "ms": {:.6f}}})", index == 0 ? "\n" : ",\n",
               job.decodes(index) ? "decode" : "prefill", to_milliseconds(step.window.duration()));
  });
  file.write("]");
}

}  // namespace

void write_truth(const std::string& path, const Job& job, const Simulation& simulation) {
  const Options& options = job.options();
  const double step_time_ms = simulation.step_time_ms();
  OutputFile file(path);
  file.print(R"({{"format": 1, "seed": {}, "step_time_ms": {:.6f}, "healthy_step_time_ms": {:.6f},
 "layout": {{"ranks": {}, "data_parallel": {}, "pipeline_stages": {}, "tensor_parallel": {},
            "microbatches": {}, "first_step": {}, "steps": {}}},
 "ranks": [)",
             options.seed, step_time_ms,
             job.faults().empty() ? step_time_ms : healthy_step_time(job), options.ranks,
             job.layout().data_parallel(), options.pipeline_stages, options.tensor_parallel,
             options.microbatches, options.first_step, options.steps);
  print_ranks(file, job);
  file.write("],\n \"faults\": [");
  print_faults(file, job, step_time_ms);
  file.write("]");
  if (options.chip != nullptr) {
    print_opportunities(file, job, step_time_ms);
    print_efficiency(file, job, step_time_ms);
  }
  if (options.inference) print_passes(file, job, simulation);
  file.write("}\n");
  file.close();
}

}  // namespace tracemill::synth
