#include <algorithm>

#include "tools/synth/writers/core_work.hpp"
#include "tools/synth/writers/host_event.hpp"
#include "tools/synth/writers/writers.hpp"

namespace tracemill::synth {
namespace {

constexpr std::string_view exported_columns =
    "Device_id,Model ID,Task ID,Stream ID,Op Name,OP Type,OP State,Task Type,Task Start Time(us),"
    "Task Duration(us),Task Wait Time(us)";
constexpr std::string_view analysed_columns =
    "Step ID,Model ID,Task ID,Stream ID,Name,Type,OP State,Accelerator Core,Start Time(us),"
    "Duration(us),Wait Time(us)";
// What a collective has no value for.
constexpr std::string_view kernel_columns =
    ",Mix Block Dim,HF32 Eligible,Input Shapes,Input Data Types,Input Formats,Output Shapes,"
    "Output Data Types,Output Formats,Context ID,aicore_time(us),aic_total_cycles,aic_mac_time(us),"
    "aic_mac_ratio,aic_scalar_time(us),aic_scalar_ratio,aic_mte1_time(us),aic_mte1_ratio,"
    "aic_mte2_time(us),aic_mte2_ratio,aic_fixpipe_time(us),aic_fixpipe_ratio,aic_icache_miss_rate,"
    "aiv_time(us),aiv_total_cycles,aiv_vec_time(us),aiv_vec_ratio,aiv_scalar_time(us),"
    "aiv_scalar_ratio,aiv_mte2_time(us),aiv_mte2_ratio,aiv_mte3_time(us),aiv_mte3_ratio,"
    "aiv_icache_miss_rate,cube_utilization(%)";

class KernelTableWriter final : public Writer {
 public:
  explicit KernelTableWriter(const Capture& capture)
      : capture_(capture),
        analysed_(capture.options().analysed),
        file_(analysed_ ? capture.analysed_path("kernel_details.csv")
                        : capture.export_path("op_summary")) {
    file_.print("{},Block Dim{}\n", analysed_ ? analysed_columns : exported_columns,
                kernel_columns);
  }

  void write(const Step& step) override {
    clock_share_ = step.clock_share;
    const int first_cell = analysed_ ? step.number : capture_.device();
    for (const Execution& execution : step.executions) {
      file_.print("{},{},", first_cell, no_id);
      execution.is_kernel() ? write_kernel(execution) : write_collective(execution);
      if (execution.is_kernel() && execution.is_communication()) {
        file_.print("\n{},{},", first_cell, no_id);
        write_driver(execution);
      }
      file_.write("\n");
    }
  }

  void finish() override { file_.close(); }

 private:
  std::string name(const Execution& execution) const {
    if (!analysed_) return device_name(execution);
    return launch_event(capture_, execution).full_name() + "/" + device_name(execution);
  }

  void write_times(const Execution& execution, Interval time) {
    // msprof rounds this table and the timeline separately.
    const Nanoseconds rounding = capture_.decoration(execution.serial, 3) - 1;
    const auto [start, end] = time;
    const Nanoseconds wait = busy_until_ == 0 ? 0 : std::max<Nanoseconds>(start - busy_until_, 0);
    busy_until_ = std::max(busy_until_, end);
    file_.print("{}\t,{},{}", capture_.timestamp(start + rounding), Microseconds{end - start},
                Microseconds{wait});
  }

  void write_collective(const Execution& execution) {
    file_.print("N/A,N/A,{},hcom_{}_,N/A,{},", name(execution),
                execution.operation->collective->name,
                capture_.recent_cann() ? "COMMUNICATION" : "HCCL");
    write_times(execution, execution.device);
    write_no_details();
  }

  void write_driver(const Execution& execution) {
    file_.print("{0},{1},{2},{2},dynamic,{3},", execution.serial % task_ids, driver_stream,
                driver_type(*execution.operation->kernel), ai_cpu);
    write_times(execution, execution.exchange);
    write_no_details();
  }

  void write_no_details() {
    file_.write(",0");
    for (auto left = std::ranges::count(kernel_columns, ','); left > 0; --left) file_.write(",N/A");
  }

  void write_kernel(const Execution& execution) {
    const Kernel& kernel = *execution.operation->kernel;
    file_.print("{},{},{},{},dynamic,{},", execution.serial % task_ids, compute_stream,
                name(execution), kernel.type, kernel.core);
    write_times(execution, execution.device);
    file_.print(R"(,{},0,NO,"""{}""",{},{},"""{}""",{},{},N/A)", blocks_of(capture_, kernel),
                capture_.shapes(kernel.input_shapes, execution), for_each_input(kernel, "DT_BF16"),
                for_each_input(kernel, "FORMAT_ND"),
                capture_.shapes(kernel.output_shape, execution), kernel.output_type,
                kernel.output_format);
    const auto [cube, vector] = work_of(capture_, execution, clock_share_);
    write_core(cube, cube_pipes);
    write_core(vector, vector_pipes);
    const double utilization = capture_.options().chip != nullptr
                                   ? 100 * busy_share
                                   : 80 + capture_.decoration(execution.serial, 9999) / 1000.0;
    file_.print(",{:.3f}", cube ? utilization : 0);
  }

  // A core's time and cycles, each pipe's time and share, and the instruction cache's miss rate.
  void write_core(const std::optional<CoreWork>& work, int pipes) {
    if (!work) {
      file_.write(",0.0,0");
      for (int pipe = 0; pipe < pipes; ++pipe) file_.write(",0.0,0.0");
      file_.write(",0.0");
      return;
    }
    file_.print(",{},{}", Microseconds{work->busy}, work->cycles);
    for (const auto& [time, share] : work->pipes)
      file_.print(",{},{:.3f}", Microseconds{time}, share);
    file_.print(",{}", cache_miss_rate);
  }

  const Capture& capture_;
  bool analysed_;
  OutputFile file_;
  Nanoseconds busy_until_ = 0;
  double clock_share_ = 1;
};

}  // namespace

std::unique_ptr<Writer> open_kernel_table(const Capture& capture) {
  return std::make_unique<KernelTableWriter>(capture);
}

}  // namespace tracemill::synth
