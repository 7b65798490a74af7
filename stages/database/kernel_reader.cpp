// The rows of op_summary.

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "stages/database/counters.hpp"
#include "stages/database/register.hpp"
#include "stages/kernels/op_summary_columns.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/kernels.hpp"
#include "tracemill/csv_reader.hpp"
#include "tracemill/csv_writer.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/span_store.hpp"

namespace tracemill::database {
namespace {

void append_id(std::string& row, std::optional<std::uint32_t> id) {
  if (id.value_or(no_id) == no_id) {
    row += not_available;
  } else {
    append_integer(row, *id);
  }
}

void append_label(std::string& row, Symbol label) {
  append_csv_cell(row, label.empty() ? not_available : label.view());
}

class KernelReader {
 public:
  explicit KernelReader(Context& context)
      : context_(context), tables_(context, role::database), store_(context, "kernel rows") {}

  void take_strings(const Batch<StoredString>& strings) { tables_.add_strings(strings); }

  void take_runs(const Batch<TaskRun>& runs) {
    if (!counters_) read_counters();
    std::vector<Listed> listed;
    for (const TaskRun& run : runs) {
      if (run.kernel) listed.push_back({&run, counters_->claim(run.id)});
      if (run.operation) listed.push_back({&run});
    }
    context_.defer([this, runs, listed = std::move(listed)] { return kernels_of(listed); },
                   [this](std::vector<Kernel> kernels) { context_.emit(std::move(kernels)); });
  }

 private:
  struct Listed {
    const TaskRun* run = nullptr;
    std::optional<std::size_t> counters;
  };

  void read_counters() {
    const Options& options = context_.options();
    counters_.emplace(tables_, options.flag("all_counters") ? std::vector<std::string>()
                                                            : options.list("counters"));
    std::string header = fmt::format(
        "Device_id,Model ID,Task ID,Stream ID,Op Name,OP Type,OP State,Task Type,"
        "Task Start Time(us),Task Duration(us),"
        "Task Wait Time(us),Block {0},Mix Block {0},HF32 Eligible,Input Shapes,"
        "Input Data Types,Input Formats,Output Shapes,Output Data Types,Output Formats,Context ID",
        tables_.has("COMPUTE_TASK_INFO", "blockNum") ? "Num" : "Dim");
    for (const std::string& name : counters_->names()) append_csv_cell(header += ',', name);
    header_ = context_.symbols().intern(header);
  }

  /// The cells that Kernel has fields for only hold their places, since the fields count.
  void write_row(std::string& row, const Listed& listed, const KernelFacts& facts) const {
    row.clear();
    append_integer(row, context_.capture().device);
    append_label(row += ",N/A,N/A,N/A,N/A,N/A,", facts.state);
    append_id(row += ",N/A,0,0,0,N/A,", facts.mix_blocks);
    append_label(row += ',', facts.hf32_eligible);
    for (const Symbol shapes : {facts.input_shapes, facts.output_shapes}) {
      // A scalar's shape is empty like an unknown one, so only its cell can tell them apart.
      append_label(row += ',', shapes == R"("")" ? shapes : Symbol());
      row += ",N/A,N/A";
    }
    append_id(row += ',', listed.run->context);
    counters_->append_cells(row, listed.counters);
  }

  std::vector<Kernel> kernels_of(const std::vector<Listed>& all) {
    const Symbol unknown = context_.symbols().intern(not_available);
    const Symbol communication = context_.symbols().intern("COMMUNICATION");
    const auto label = [unknown](Symbol text) { return text.empty() ? unknown : text; };
    Interner intern(context_.symbols());
    const auto list = [&intern](Symbol stored) {
      const std::string_view unquoted = op_summary::tensor_list(stored.view());
      return unquoted.size() == stored.view().size() ? stored : intern(unquoted);
    };
    std::vector<Kernel> kernels;
    kernels.reserve(all.size());
    SpanTexts texts;
    std::string row;
    for (const Listed& listed : all) {
      const TaskRun& run = *listed.run;
      const KernelFacts facts =
          run.kernel ? *run.kernel
                     : KernelFacts{.type = run.operation->type, .core = communication, .blocks = 0};
      write_row(row, listed, facts);
      texts.add(kernels.size(), row);
      kernels.push_back({.name = label(run.name),
                         .type = label(facts.type),
                         .core = label(facts.core),
                         .start = run.start,
                         .duration = run.duration,
                         .model_id = run.model,
                         .task_id = run.kernel ? std::optional(run.task) : std::nullopt,
                         .stream_id = run.kernel ? std::optional(run.stream) : std::nullopt,
                         .block_dim = facts.blocks,
                         .input_shapes = list(facts.input_shapes),
                         .input_types = list(facts.input_types),
                         .input_formats = list(facts.input_formats),
                         .output_shapes = list(facts.output_shapes),
                         .output_types = list(facts.output_types),
                         .output_formats = list(facts.output_formats),
                         .cube_fops = counters_->cube_fops(listed.counters),
                         .vector_fops = counters_->vector_fops(listed.counters),
                         .header = header_});
    }
    store_.attach(texts, kernels, &Kernel::row);
    return kernels;
  }

  Context& context_;
  Tables tables_;
  SpanStore store_;
  std::optional<Counters> counters_;
  Symbol header_;
};

}  // namespace

void register_kernel_reader(Registry& registry) {
  registry
      .add<KernelReader>("database_kernel_reader", Scope::capture,
                         "Makes the rows of op_summary from a profiler database's tasks, and reads "
                         "their hardware counters.")
      .option({.name = "counters",
               .kind = OptionKind::list,
               .help = "reads only the counters that TASK_PMU_INFO calls so, which is far quicker"})
      .option({.name = "all_counters",
               .kind = OptionKind::flag,
               .help = "overrules `counters`, which a pipeline may have inherited"})
      .input("strings", &KernelReader::take_strings, strings_help)
      .input("runs", &KernelReader::take_runs, runs_help)
      .output<Kernel>("the kernels and communication operators by start, without their waits")
      .only_if(has_main);
}

}  // namespace tracemill::database
