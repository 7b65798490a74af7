// MindInsight's lists of single runs: those on the AI CPU, and those on the AI cores.
#include "stages/kernels/mindinsight.hpp"
#include "stages/kernels/register.hpp"
#include "tracemill/ascend/kernels.hpp"
#include "tracemill/stage.hpp"

namespace tracemill {
namespace {

class AicpuWriter {
 public:
  explicit AicpuWriter(Context& context)
      : output_(mindinsight::table(context, "aicpu_intermediate_", ".csv",
                                   "serial_number,op_type,total_time,dispatch_time,"
                                   "execution_time,run_start,run_end")) {}

  void take(const Batch<Kernel>& kernels) {
    std::string rows;
    CsvWriter writer(rows);
    for (const Kernel& kernel : kernels) {
      if (kernel.core != "AI_CPU") continue;
      writer.integer(++serial_number_).text(kernel.type.view());
      const Nanoseconds total = kernel.wait + kernel.duration;
      for (const Nanoseconds time :
           {total, kernel.wait, kernel.duration, kernel.start, kernel.start + total}) {
        mindinsight::write_milliseconds(writer, time);
      }
      writer.end_row();
    }
    output_.write(rows);
  }

 private:
  CsvOutput output_;
  std::int64_t serial_number_ = 0;
};

class OutputTimelineWriter {
 public:
  // The start is in milliseconds too, but MindInsight expects this header.
  explicit OutputTimelineWriter(Context& context)
      : output_(mindinsight::table(context, "output_timeline_data_", ".txt",
                                   "op_name,stream_id,start_time(us),duration(ms)")) {}

  void take(const Batch<Kernel>& kernels) {
    output_.defer([kernels] { return format(kernels); });
  }

 private:
  static std::string format(const Batch<Kernel>& kernels) {
    std::string rows;
    CsvWriter writer(rows);
    for (const Kernel& kernel : kernels) {
      if (kernel.core != "AI_CORE") continue;
      writer.text(kernel.name.view()).integer(kernel.stream_id.value_or(0));
      mindinsight::write_milliseconds(writer, kernel.start);
      mindinsight::write_milliseconds(writer, kernel.duration);
      writer.end_row();
    }
    return rows;
  }

  CsvOutput output_;
};

}  // namespace

void register_kernel_list_writers(Registry& registry) {
  registry
      .add<AicpuWriter>("aicpu_writer", Scope::capture,
                        "Writes profiler/aicpu_intermediate_<rank>.csv: each run on the AI CPU.")
      .input("kernels", &AicpuWriter::take, "those whose core is AI_CPU are listed")
      .only_if(mindinsight::has_tables);
  registry
      .add<OutputTimelineWriter>(
          "output_timeline_writer", Scope::capture,
          "Writes profiler/output_timeline_data_<rank>.txt: each run on the AI cores.")
      .input("kernels", &OutputTimelineWriter::take, "those whose core is AI_CORE are listed")
      .only_if(mindinsight::has_tables);
}

}  // namespace tracemill
