#include <algorithm>
#include <map>
#include <tuple>

#include "stages/kernels/kernel_details_format.hpp"
#include "stages/kernels/kernel_origins.hpp"
#include "stages/kernels/op_summary_columns.hpp"
#include "stages/kernels/register.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/tables.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/stage.hpp"

namespace tracemill {
namespace {

/// Room for a row's step and the name of its launch.
constexpr std::size_t usual_added_bytes = 128;

/// The rows of the capture's table, for kernels that some stage has parted from theirs.
class SourceRows {
 public:
  Routine read(const Context& context) {
    CsvSpec spec = export_spec(context.capture(), op_summary::known_columns());
    spec.reports_problems = false;
    CsvTable table(context, op_summary::files(context.capture()), std::move(spec));
    header_ = context.symbols().intern(table.header_row());
    const std::size_t start = table.column(op_summary::start.name);
    const std::size_t stream = table.column("Stream ID");
    const std::size_t task = table.column("Task ID");
    Routine reading = table.read_records(
        [=](CsvRows& row, Interner& /*intern*/) {
          const Task key(row.timestamp(start, IfRounded::keep_row).value_or(0),
                         row.integer(stream).value_or(-1), row.integer(task).value_or(-1));
          return std::pair(key, row.span());
        },
        [this](const std::vector<std::pair<Task, Span>>& rows) {
          for (const auto& [key, row] : rows) {
            const auto [entry, is_new] = rows_.emplace(key, row);
            if (!is_new) entry->second = {};  // either might be meant
          }
        });
    co_yield reading;
  }

  std::vector<Kernel> restored(const Batch<Kernel>& kernels) const {
    std::vector<Kernel> result(kernels.begin(), kernels.end());
    for (Kernel& kernel : result) {
      if (has_row(kernel)) continue;
      const auto found =
          rows_.find({kernel.start, or_none(kernel.stream_id), or_none(kernel.task_id)});
      kernel.row = found == rows_.end() ? Span() : found->second;
      kernel.header = header_;
    }
    return result;
  }

  static bool has_row(const Kernel& kernel) {
    return !kernel.row.empty() && !kernel.header.empty();
  }

 private:
  using Task = std::tuple<Nanoseconds, std::int64_t, std::int64_t>;  // start, stream and task

  static std::int64_t or_none(std::optional<std::int64_t> id) { return id.value_or(-1); }

  Symbol header_;
  std::map<Task, Span> rows_;
};

class KernelDetailsWriter {
 public:
  explicit KernelDetailsWriter(Context& context)
      : context_(context), has_table_(!op_summary::files(context.capture()).empty()) {}

  void take_steps(const Batch<StepWindow>& steps) { origins_.add(steps); }
  void take_launches(const Batch<Launch>& launches) { origins_.add(launches); }

  void take_kernels(const Batch<Kernel>& kernels) {
    if (has_table_ && (!held_.empty() || !std::ranges::all_of(kernels, SourceRows::has_row))) {
      held_.push_back(kernels);
    } else {
      write(kernels);
    }
  }

  Routine finish() {
    if (held_.empty()) co_return;
    SourceRows source;
    Routine reading = source.read(context_);
    co_yield reading;
    for (Batch<Kernel>& kernels : held_) {
      write(source.restored(kernels));
      kernels = {};
      co_yield Pause::until_room;
    }
  }

 private:
  void write(const Batch<Kernel>& kernels) {
    if (kernels.empty()) return;
    if (!output_) begin(kernels);
    output_->defer([this, kernels] { return format(kernels); });
  }

  void begin(const Batch<Kernel>& kernels) {
    origins_.index(context_);
    const auto first =
        std::ranges::find_if(kernels, [](const Kernel& one) { return !one.header.empty(); });
    format_.emplace(first == kernels.end() ? Symbol() : first->header, style_,
                    info_of(context_.capture()).profiler_level == "Level0");
    output_ =
        result_table(context_, "kernel_details.csv",
                     (origins_.steps().is_split() ? std::string(style_.step_column) + ',' : "") +
                         format_->header());
  }

  std::string format(const Batch<Kernel>& kernels) const {
    std::size_t size = 0;
    for (const Kernel& kernel : kernels) size += kernel.row.size() + usual_added_bytes;
    std::string rows;
    rows.reserve(size);
    KernelDetailsFormat::Writer writer(*format_);
    const StepIndex& steps = origins_.steps();
    model::NearSearch search;
    for (const Kernel& kernel : kernels) {
      const auto [launch_name, step] = origins_.find(kernel, search);
      if (!steps.is_selected(step)) continue;
      if (steps.is_split()) {
        if (step != nullptr || kernel.step)
          append_integer(rows, step != nullptr ? step->step : *kernel.step);
        rows += ',';
      }
      writer.append(rows, kernel, style_.prefixes_kernel_with_launch ? launch_name : Symbol());
      rows += '\n';
    }
    return rows;
  }

  Context& context_;
  const timeline::FileStyle& style_ = timeline::framework_of(context_.capture()).files;
  bool has_table_;
  KernelOrigins origins_;
  std::vector<Batch<Kernel>> held_;  // from the first kernel without its row
  std::optional<KernelDetailsFormat> format_;
  std::optional<CsvOutput> output_;
};

bool needs_kernel_details(const Capture& capture) {
  return lacks<Supply::results>(capture) && info_of(capture).profiler_level != "LevelNone";
}

}  // namespace

void register_kernel_details_writer(Registry& registry) {
  registry
      .add<KernelDetailsWriter>("kernel_details_writer", Scope::capture,
                                "Writes kernel_details.csv: the kernels, each with its step and "
                                "the name of its launch.")
      .input("steps", &KernelDetailsWriter::take_steps,
             "for the Step ID column, and to leave out steps that are not selected", Need::optional)
      .input("launches", &KernelDetailsWriter::take_launches, "to put in front of the names",
             Need::optional)
      .input("kernels", &KernelDetailsWriter::take_kernels, "the rows")
      .only_if(needs_kernel_details);
}

}  // namespace tracemill
