#include <algorithm>

#include "stages/kernels/kernel_details_format.hpp"
#include "stages/kernels/kernel_origins.hpp"
#include "stages/kernels/register.hpp"
#include "stages/tables/capture_tables.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/stage.hpp"

namespace tracemill {
namespace {

/// Room for a row's step and the name of its launch.
constexpr std::size_t usual_added_bytes = 128;

class KernelDetailsWriter {
 public:
  explicit KernelDetailsWriter(Context& context) : context_(context) {}

  void take_steps(const Batch<StepWindow>& steps) { origins_.add(steps); }
  void take_launches(const Batch<Launch>& launches) { origins_.add(launches); }

  void take_kernels(const Batch<Kernel>& kernels) {
    if (kernels.empty()) return;
    if (!output_) begin(kernels[0].header);
    output_->defer([this, kernels] { return format(kernels); });
  }

 private:
  void begin(Symbol source_header) {
    origins_.index(context_);
    const std::vector<StepWindow>& steps = origins_.steps();
    has_step_column_ = !steps.empty() && steps.front().marked && steps.front().splits_tables;
    keeps_all_rows_ = std::ranges::all_of(steps, &StepWindow::selected);
    format_.emplace(source_header, info_of(context_.capture()).profiler_level == "Level0");
    output_ = result_table(context_, "kernel_details.csv",
                           (has_step_column_ ? "Step ID," : "") + format_->header());
  }

  std::string format(const Batch<Kernel>& kernels) const {
    std::size_t size = 0;
    for (const Kernel& kernel : kernels) size += kernel.row.size() + usual_added_bytes;
    std::string rows;
    rows.reserve(size);
    KernelDetailsFormat::Writer writer(*format_);
    for (const Kernel& kernel : kernels) {
      const auto [launch_name, step] = origins_.find(kernel);
      if (!keeps_all_rows_ && (step == nullptr || !step->selected)) continue;
      if (has_step_column_) {
        if (step != nullptr) append_integer(rows, step->step);
        rows += ',';
      }
      writer.append(rows, kernel, launch_name);
      rows += '\n';
    }
    return rows;
  }

  Context& context_;
  KernelOrigins origins_;
  bool has_step_column_ = false;
  bool keeps_all_rows_ = true;
  std::optional<KernelDetailsFormat> format_;
  std::optional<CsvOutput> output_;
};

bool needs_kernel_details(const Capture& capture) {
  return !is_analysed(capture) && info_of(capture).profiler_level != "LevelNone";
}

}  // namespace

void register_kernel_details_writer(Registry& registry) {
  registry
      .add<KernelDetailsWriter>("kernel_details_writer", Scope::capture,
                                "Writes kernel_details.csv: the op_summary rows, each with its "
                                "step and the name of its launch.")
      .input("steps", &KernelDetailsWriter::take_steps,
             "for the Step ID column, and to leave out steps that are not selected", Need::optional)
      .input("launches", &KernelDetailsWriter::take_launches, "to put in front of the names",
             Need::optional)
      .input("kernels", &KernelDetailsWriter::take_kernels, "the rows")
      .only_if(needs_kernel_details);
}

}  // namespace tracemill
