#pragma once

#include <memory>
#include <vector>

#include "tools/synth/writers/capture.hpp"

namespace tracemill::synth {

// Writes some files of a capture, given its steps in order.
class Writer {
 public:
  virtual ~Writer() = default;
  virtual void write(const Step& step) = 0;
  virtual void finish() = 0;
};

// Writes the capture's fixed files, and opens those that its options call for.
std::vector<std::unique_ptr<Writer>> open_writers(const Capture& capture);

void write_profiler_info(const Capture& capture);
void write_torch_profiler_info(const Capture& capture);
// The sizes and groups that a training framework can declare.
void write_profiler_metadata(const Capture& capture);
void write_msprof_info(const Capture& capture);

std::unique_ptr<Writer> open_timeline(const Capture& capture);
std::unique_ptr<Writer> open_host_events(const Capture& capture);
std::unique_ptr<Writer> open_torch_host(const Capture& capture);
std::unique_ptr<Writer> open_memory(const Capture& capture);
std::unique_ptr<Writer> open_minddata(const Capture& capture);
std::unique_ptr<Writer> open_communication(const Capture& capture);
// op_summary or, for an analysed capture, kernel_details.csv.
std::unique_ptr<Writer> open_kernel_table(const Capture& capture);
std::unique_ptr<Writer> open_statistics(const Capture& capture);

std::unique_ptr<Writer> open_raw_host(const Capture& capture);
std::unique_ptr<Writer> open_raw_device(const Capture& capture);

// The tables that a main database has once, whatever its devices.
void write_database_header(const Capture& capture);
std::unique_ptr<Writer> open_database_tasks(const Capture& capture);
std::unique_ptr<Writer> open_database_steps(const Capture& capture);
std::unique_ptr<Writer> open_database_analysis(const Capture& capture);

std::unique_ptr<Writer> open_analysed_steps(const Capture& capture);
std::unique_ptr<Writer> open_analysed_communication(const Capture& capture);

}  // namespace tracemill::synth
