// The rows that msprof's op_summary would have.
#include "tracemill/ascend/kernels.hpp"

#include <cmath>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "stages/raw/file_names.hpp"
#include "stages/raw/records.hpp"
#include "stages/raw/register.hpp"
#include "tracemill/csv_reader.hpp"
#include "tracemill/csv_writer.hpp"
#include "tracemill/span_store.hpp"

namespace tracemill::raw {
namespace {

constexpr std::string_view task_header =
    "Model ID,Task ID,Stream ID,Op Name,OP Type,OP State,Task Type,Task Start Time(us),"
    "Task Duration(us),Task Wait Time(us),Block Num,Mix Block Num,HF32 Eligible,Input Shapes,"
    "Input Data Types,Input Formats,Output Shapes,Output Data Types,Output Formats,Context ID";
constexpr std::string_view counter_header =
    ",aicore_time(us),aic_total_cycles,aic_mac_time(us),aic_mac_ratio,aic_scalar_time(us),"
    "aic_scalar_ratio,aic_mte1_time(us),aic_mte1_ratio,aic_mte2_time(us),aic_mte2_ratio,"
    "aic_fixpipe_time(us),aic_fixpipe_ratio,aic_icache_miss_rate,aiv_time(us),aiv_total_cycles,"
    "aiv_vec_time(us),aiv_vec_ratio,aiv_scalar_time(us),aiv_scalar_ratio,aiv_mte2_time(us),"
    "aiv_mte2_ratio,aiv_mte3_time(us),aiv_mte3_ratio,aiv_icache_miss_rate,cube_utilization(%)";
constexpr int cells_after_blocks = 9;
constexpr int counter_cells = 25;

bool has_row(const KernelFacts& kernel) {
  if (kernel.core == "COMMUNICATION") return kernel.name.view().ends_with("AivKernel");
  return kernel.core != "WRITE_BACK" && kernel.core != "INVALID" && kernel.core != "HCCL_AI_CPU";
}

class RowWriter {
 public:
  RowWriter(std::string& out, const Settings& settings) : csv_(out), settings_(settings) {}

  /// The wait is left to kernel_waits, whose field counts for more than this cell.
  void write(const Kernel& kernel, const Run& run) {
    for (const auto& id : {kernel.model_id, kernel.task_id, kernel.stream_id}) write_number(id);
    csv_.text(kernel.name.view()).text(kernel.type.view());
    write_choice(run.kernel ? run.kernel->is_static : std::nullopt, "static", "dynamic");
    csv_.text(kernel.core.view()).microseconds(kernel.start).microseconds(kernel.duration);
    csv_.microseconds(0);
    write_number(kernel.block_dim);
    if (run.kernel) {
      csv_.integer(run.kernel->mix_blocks);
      write_choice(run.kernel->uses_hf32, "YES", "NO");
      write_tensors(run.kernel->inputs);
      write_tensors(run.kernel->outputs);
      write_number(run.context == none ? std::nullopt : std::optional(run.context));
    } else {
      write_unknown(cells_after_blocks);
    }
    if (run.counters) {
      write_counters(*run.counters, run.duration);
    } else if (run.is_among_counted) {
      write_unknown(counter_cells);
    }
  }

 private:
  void write_unknown(int cells) {
    for (; cells > 0; --cells) csv_.raw(not_available);
  }
  void write_number(std::optional<std::uint32_t> number) {
    number ? csv_.integer(*number) : csv_.raw(not_available);
  }
  void write_choice(std::optional<bool> choice, std::string_view yes, std::string_view no) {
    csv_.raw(!choice ? not_available : *choice ? yes : no);
  }

  void write_tensors(const Tensors& tensors) {
    if (tensors.types.empty()) return write_unknown(3);
    // The export quotes shapes twice.
    cell_.assign(R"(""")").append(tensors.shapes.view()).append(R"(""")");
    csv_.raw(cell_).raw(tensors.types.view()).raw(tensors.formats.view());
  }

  /// With three decimals. Printing thousandths as an integer is several times quicker.
  void write_real(double number) {
    constexpr double largest = 1e15;
    std::abs(number) < largest ? csv_.microseconds(std::llround(number * 1000)) : csv_.real(number);
  }

  void write_core(const CoreUse& use, std::initializer_list<double> pipes) {
    write_real(use.time_us);
    csv_.raw(std::to_string(use.cycles));
    for (const double share : pipes) {
      write_real(share * use.time_us);
      write_real(share);
    }
    write_real(use.cache_misses);
  }

  void write_counters(const Counters& counters, Nanoseconds duration) {
    const auto& [cube, vector] = counters;
    write_core(cube, {cube.arithmetic, cube.scalar, cube.mte1, cube.mte2, cube.output});
    write_core(vector, {vector.arithmetic, vector.scalar, vector.mte2, vector.output});
    const double possible_cycles =
        settings_.core_megahertz * settings_.cube.count * static_cast<double>(duration) / 1000;
    write_real(possible_cycles > 0 ? 100 * static_cast<double>(cube.cycles) / possible_cycles : 0);
  }

  CsvWriter csv_;
  const Settings& settings_;
  std::string cell_;
};

class RawKernels {
 public:
  explicit RawKernels(Context& context)
      : context_(context),
        settings_(read_settings(context.capture().files, context.capture().device)),
        store_(context, "raw kernels") {}

  void take(const Batch<Run>& runs) {
    context_.defer([this, runs] { return kernels_of(runs); },
                   [this](std::vector<Kernel> kernels) { context_.emit(std::move(kernels)); });
  }

 private:
  std::vector<Kernel> kernels_of(const Batch<Run>& runs) {
    std::vector<Kernel> kernels;
    SpanTexts rows;
    std::string row;
    for (const Run& run : runs) {
      if (!run.is_operator && !(run.kernel && has_row(*run.kernel))) continue;
      row.clear();
      RowWriter(row, settings_).write(kernels.emplace_back(kernel_of(run)), run);
      rows.add(kernels.size() - 1, row);
    }
    store_.attach(rows, kernels, &Kernel::row);
    return kernels;
  }

  Kernel kernel_of(const Run& run) const {
    const auto label = [this](Symbol text) { return text.empty() ? unknown_ : text; };
    Kernel kernel{.name = label(run.name),
                  .type = label(run.type),
                  .core = communication_,
                  .start = run.start,
                  .duration = run.duration,
                  .model_id = run.model,
                  .block_dim = 0,
                  .header = run.is_among_counted ? long_header_ : short_header_};
    if (!run.kernel) return kernel;
    const KernelFacts& facts = *run.kernel;
    kernel.type = label(facts.type);
    kernel.core = label(facts.core);
    kernel.model_id = facts.model;
    kernel.task_id = run.task;
    kernel.stream_id = run.stream;
    kernel.block_dim = facts.blocks;
    kernel.input_shapes = facts.inputs.shapes;
    kernel.input_types = facts.inputs.types;
    kernel.input_formats = facts.inputs.formats;
    kernel.output_shapes = facts.outputs.shapes;
    kernel.output_types = facts.outputs.types;
    kernel.output_formats = facts.outputs.formats;
    return kernel;
  }

  Context& context_;
  Settings settings_;
  SpanStore store_;
  Symbol unknown_ = context_.symbols().intern(not_available);
  Symbol communication_ = context_.symbols().intern("COMMUNICATION");
  Symbol short_header_ = context_.symbols().intern(task_header);
  Symbol long_header_ = context_.symbols().intern(std::string(task_header).append(counter_header));
};

}  // namespace

void register_kernels(Registry& registry) {
  registry
      .add<RawKernels>("raw_kernels", Scope::capture,
                       "Makes the rows of op_summary from a raw capture's runs.")
      .input("runs", &RawKernels::take, "by their start")
      .output<Kernel>("kernels and communication operators, without their waits")
      .only_if(is_decoded);
}

}  // namespace tracemill::raw
