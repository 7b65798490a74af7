#include "tools/synth/command.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>

#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "tools/synth/measurement.hpp"
#include "tools/synth/simulation.hpp"
#include "tools/synth/truth.hpp"
#include "tools/synth/writers/database_file.hpp"
#include "tools/synth/writers/writers.hpp"

namespace tracemill::synth {
namespace {

namespace fs = std::filesystem;

constexpr int exit_failed = 1;
constexpr int exit_usage = 2;

// Lists the captures in a folder that this command made, which are all that it ever removes.
constexpr std::string_view inventory_name = ".tracemill-synth";

void remove_earlier_captures(const fs::path& out) {
  if (!fs::exists(out)) return;
  if (!fs::is_directory(out)) throw UsageError(fmt::format("{} is not a folder", out.string()));
  std::ifstream inventory(out / inventory_name);
  if (!inventory && !fs::is_empty(out)) {
    throw UsageError(fmt::format(
        "{} holds files that synth did not write; name a new or empty folder", out.string()));
  }
  for (std::string name; std::getline(inventory, name);) {
    const auto ends_name = [&](std::string_view suffix) { return name.ends_with(suffix); };
    if (std::ranges::any_of(Capture::suffixes, ends_name) && name.find('/') == std::string::npos) {
      fs::remove_all(out / name);
    }
  }
}

// Written before the captures, so that an interrupted run can be repeated.
void write_inventory(const Job& job) {
  OutputFile inventory((fs::path(job.options().out) / inventory_name).string());
  for (int rank = 0; rank < job.layout().ranks(); ++rank) {
    if (job.options().profiles(rank)) inventory.print("{}\n", Capture(job, rank).name());
  }
  inventory.close();
}

void write_capture(const Capture& capture, const Simulation& simulation) {
  const auto writers = open_writers(capture);
  simulation.replay(capture.rank(), [&](const Step& step) {
    const Step measured = as_measured(capture.job(), capture.rank(), step);
    for (const auto& writer : writers) writer->write(measured);
  });
  for (const auto& writer : writers) writer->finish();
}

// A process is one rank or, with --one-process, all the ranks of a host.
void write_process(const Job& job, int first_rank, const Simulation& simulation) {
  const Options& options = job.options();
  std::optional<DatabaseFile> database;
  if (options.database) database.emplace(Capture(job, first_rank).database_path());
  const int ranks = options.one_process ? options.ranks_per_host : 1;
  for (int rank = first_rank; rank < std::min(first_rank + ranks, options.ranks); ++rank) {
    write_capture(Capture(job, rank, database ? &*database : nullptr), simulation);
  }
  if (database) database->close();
}

void synthesize(const Options& options) {
  const Layout layout(options);
  const Job job(options, layout, parse_faults(options, layout));
  remove_earlier_captures(options.out);
  write_inventory(job);

  const Simulation simulation(job);
  tbb::task_arena arena(options.threads > 0
                            ? std::min(options.threads, tbb::info::default_concurrency())
                            : tbb::task_arena::automatic);
  arena.execute([&] {
    tbb::parallel_for(0, layout.ranks(), [&](int rank) {
      const bool has_process = !options.one_process || layout.device_of(rank) == 0;
      if (has_process && options.profiles(rank)) write_process(job, rank, simulation);
    });
  });
  if (!options.truth.empty()) write_truth(options.truth, job, simulation);
  if (!options.quiet) {
    const auto written = options.profiled.empty() ? options.ranks : std::ssize(options.profiled);
    fmt::print("Wrote {} simulated {} to {}: {} {} of {:.1f} ms.\n", written,
               written == 1 ? "rank" : "ranks", options.out, options.steps,
               options.steps == 1 ? "step" : "steps", simulation.step_time_ms());
  }
}

}  // namespace

int run_command(const std::vector<std::string>& arguments) {
  try {
    if (const auto options = parse_options(arguments)) {
      synthesize(*options);
    } else {
      fmt::print("{}", help_text());
    }
    return 0;
  } catch (const UsageError& error) {
    fmt::print(stderr, "tracemill synth: {}\nSee 'tracemill synth --help'.\n", error.what());
    return exit_usage;
  } catch (const std::exception& error) {
    fmt::print(stderr, "tracemill synth: {}\n", error.what());
    return exit_failed;
  }
}

}  // namespace tracemill::synth
