#include <algorithm>
#include <initializer_list>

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

constexpr double busy_share = 0.97;  // Of a kernel's duration, on its cores.
constexpr int cube_pipes = 5;
constexpr int vector_pipes = 4;

// `text` once for each input of the kernel.
std::string for_each_input(const Kernel& kernel, std::string_view text) {
  std::string cell(text);
  for (auto left = std::ranges::count(kernel.input_shapes, ';'); left > 0; --left) {
    cell.append(";").append(text);
  }
  return cell;
}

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
    file_.print(R"(,{},0,NO,"""{}""",{},{},"""{}""",{},{},N/A)", blocks(kernel),
                capture_.shapes(kernel.input_shapes, execution), for_each_input(kernel, "DT_BF16"),
                for_each_input(kernel, "FORMAT_ND"),
                capture_.shapes(kernel.output_shape, execution), kernel.output_type,
                kernel.output_format);
    if (const Chip* chip = capture_.options().chip) {
      write_chip_counters(execution, *chip);
      return;
    }
    write_core_counters(execution, cube_pipes, kernel.uses_cube());
    write_core_counters(execution, vector_pipes, kernel.core != "AI_CORE");
    const int utilization =
        kernel.uses_cube() ? 80'000 + capture_.decoration(execution.serial, 9999) : 0;
    file_.print(",{}.{:03}", utilization / 1000, utilization % 1000);
  }

  int blocks(const Kernel& kernel) const {
    const Chip* chip = capture_.options().chip;
    if (chip == nullptr) return kernel.uses_cube() ? 24 : 48;
    if (kernel.core == ai_cpu) return 1;
    return kernel.uses_cube() ? chip->cube_cores : chip->vector_cores();
  }

  // The pipes that multiply and that load are busy for as long as the kernel's work needs.
  void write_chip_counters(const Execution& execution, const Chip& chip) {
    const Kernel& kernel = *execution.operation->kernel;
    const Nanoseconds busy = scaled(execution.device.duration(), busy_share);
    const double portion = execution.work.factor / static_cast<double>(busy);
    const double multiplying = portion * kernel.flops / chip.flop_per_nanosecond() / clock_share_;
    const double loading = portion * kernel.bytes / chip.bytes_per_nanosecond;
    const auto write_core = [&](int cores, std::initializer_list<double> shares) {
      const double cycles_per_nanosecond = clock_share_ * cores * chip.megahertz / 1000;
      file_.print(",{},{}", Microseconds{busy}, scaled(busy, cycles_per_nanosecond));
      for (const double needed : shares) {
        const double share = std::min(needed, 1.0);
        file_.print(",{},{:.3f}", Microseconds{scaled(busy, share)}, share);
      }
      file_.write(",0.002");
    };
    if (kernel.uses_cube()) {
      write_core(chip.cube_cores, {multiplying, 0.3, 0.6 * multiplying,
                                   std::max(0.95 * loading, 0.8 * multiplying), 0.1});
    } else {
      write_core_counters(execution, cube_pipes, false);
    }
    if (kernel.core == vector_core) {
      write_core(chip.vector_cores(), {0.15, 0.05, 0.9 * loading, 0.45 * loading});
    } else if (kernel.core == mixed_cube_core) {
      write_core(chip.vector_cores(), {0.7, 0.2, 0.4, 0.2});
    } else {
      write_core_counters(execution, vector_pipes, false);
    }
    file_.print(",{:.3f}", kernel.uses_cube() ? 100 * busy_share : 0);
  }

  // A core's time and cycles, each pipe's time and share, and the instruction cache's miss rate.
  void write_core_counters(const Execution& execution, int pipes, bool used) {
    if (!used) {
      file_.write(",0.0,0");
      for (int pipe = 0; pipe < pipes; ++pipe) file_.write(",0.0,0.0");
      file_.write(",0.0");
      return;
    }
    constexpr int cycles_per_nanosecond = 43;  // Over all cores.
    const Nanoseconds busy = scaled(execution.device.duration(), busy_share);
    file_.print(",{},{}", Microseconds{busy}, scaled(busy * cycles_per_nanosecond, clock_share_));
    for (int pipe = 0; pipe < pipes; ++pipe) {
      const int thousandths = capture_.decoration(execution.serial * pipes + pipe, 1000);
      file_.print(",{},0.{:03}", Microseconds{busy * thousandths / 1000}, thousandths);
    }
    file_.write(",0.002");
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
