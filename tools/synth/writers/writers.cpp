#include "tools/synth/writers/writers.hpp"

namespace tracemill::synth {

std::vector<std::unique_ptr<Writer>> open_writers(const Capture& capture) {
  const Options& options = capture.options();
  const bool is_text = !options.raw && !options.database;
  std::vector<std::unique_ptr<Writer>> writers;
  const auto add = [&](auto... open) { (writers.push_back(open(capture)), ...); };

  if (options.database) {
    add(open_database_tasks);
    if (!options.one_process || capture.device() == 0) {
      write_database_header(capture);
      // MindSpore keeps its markers with its other host events.
      const bool has_markers = !options.inference && (options.one_process || capture.is_torch());
      if (has_markers) add(open_database_steps);
    }
    if (options.one_process) return writers;
    if (options.ranks > 1 && !capture.is_torch()) add(open_database_analysis);
  }
  capture.is_torch() ? write_torch_profiler_info(capture) : write_profiler_info(capture);
  if (options.metadata) write_profiler_metadata(capture);
  if (options.analysed) {
    add(open_analysed_steps);
  } else {
    write_msprof_info(capture);
    if (options.raw) add(open_raw_host, open_raw_device);
    if (is_text) add(open_timeline);
    add(capture.is_torch() ? open_torch_host : open_host_events, open_memory);
    if (!options.inference && !capture.is_torch()) add(open_minddata);
  }
  if (!is_text) return writers;
  if (options.ranks > 1) add(options.analysed ? open_analysed_communication : open_communication);
  if (!options.no_kernel_details) add(open_kernel_table);
  add(open_statistics);
  return writers;
}

}  // namespace tracemill::synth
