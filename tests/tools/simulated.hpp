#pragma once

#include <sstream>
#include <string>
#include <vector>

#include "tests/support/check.hpp"
#include "tests/support/folder.hpp"
#include "tools/synth/command.hpp"
#include "tools/synth/overlap.hpp"
#include "tools/synth/simulation.hpp"
#include "tools/synth/truth.hpp"

// Simulated jobs, from the options of `tracemill synth`.
namespace tracemill::synth {

inline std::vector<std::string> arguments(const std::string& out, const std::string& line) {
  std::vector<std::string> words = {out, "--quiet"};
  std::istringstream stream(line);
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

struct Simulated {
  explicit Simulated(const std::string& line)
      : options(parse_options(arguments("unused", line)).value()),
        layout(options),
        job(options, layout, parse_faults(options, layout)),
        simulation(job) {}

  std::vector<Step> steps(int rank) const {
    std::vector<Step> all;
    simulation.replay(rank, [&](const Step& step) { all.push_back(step); });
    return all;
  }

  std::vector<Nanoseconds> kernel_times(int rank) const {
    std::vector<Nanoseconds> times;
    for (const Step& step : steps(rank)) {
      const Overlap overlap(step);
      for (const Interval& kernel : overlap.computing) times.push_back(kernel.duration());
    }
    return times;
  }

  // The calls of one type of kernel, in order.
  std::vector<Execution> calls(int rank, std::string_view type) const {
    std::vector<Execution> found;
    for (const Step& step : steps(rank)) {
      for (const Execution& execution : step.executions) {
        if (execution.is_kernel() && execution.operation->kernel->type == type) {
          found.push_back(execution);
        }
      }
    }
    return found;
  }

  Options options;
  Layout layout;
  Job job;
  Simulation simulation;
};

inline double cost_ms(const std::string& job, const std::string& fault) {
  return Simulated(job + " --noise 0 --fault " + fault).simulation.step_time_ms() -
         Simulated(job + " --noise 0").simulation.step_time_ms();
}

inline std::string complaint(const std::string& line) {
  try {
    const Simulated accepted(line);
  } catch (const UsageError& error) {
    return error.what();
  }
  return "accepted";
}

inline doctest::Approx about(double value) {
  return doctest::Approx(value).epsilon(0.005);
}

inline double number_after(const std::string& text, const std::string& key) {
  return std::stod(text.substr(text.find("\"" + key + "\": ") + key.size() + 3));
}

inline std::string truth_of(const std::string& line) {
  const test::Folder folder;
  const Simulated simulated(line);
  write_truth(folder.path("truth.json"), simulated.job, simulated.simulation);
  return folder.read("truth.json");
}

}  // namespace tracemill::synth
