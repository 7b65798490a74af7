#include <deque>
#include <utility>

#include <absl/container/flat_hash_map.h>

#include "stages/kernels/mindinsight.hpp"
#include "stages/kernels/register.hpp"
#include "tracemill/ascend/kernels.hpp"
#include "tracemill/csv_reader.hpp"
#include "tracemill/json_writer.hpp"
#include "tracemill/stage.hpp"

namespace tracemill {
namespace {

constexpr std::size_t rows_per_piece = 4096;

/// Takes the next entry off a list such as "DT_BF16;FLOAT", and returns it without `unwanted`.
std::string take_entry(std::string_view& list, char unwanted) {
  std::string entry(list.substr(0, list.find(';')));
  list.remove_prefix(std::min(entry.size() + 1, list.size()));
  std::erase(entry, unwanted);
  return entry;
}

void write_tensors(JsonWriter& json, const std::string& side, Symbol shape_list, Symbol type_list,
                   Symbol format_list) {
  std::string_view shapes = shape_list.view();
  std::string_view types = type_list.empty() ? not_available : type_list.view();
  std::string_view formats = format_list.empty() ? not_available : format_list.view();
  const auto count = std::ranges::count(shapes, ';') + 1;
  for (int index = 0; index < count; ++index) {
    const std::string shape = take_entry(shapes, '"');
    if (index == 0 && (shape.empty() || shape == not_available)) return;
    json.key(side + std::to_string(index)).begin_object();
    json.key("format").text(take_entry(formats, '_'));
    json.key("data_type").text(take_entry(types, '_'));
    json.key("shape").text(shape).end_object();
  }
}

std::string operator_info(const Kernel& kernel) {
  std::string info;
  JsonWriter json(info);
  json.begin_object();
  write_tensors(json, "Input_", kernel.input_shapes, kernel.input_types, kernel.input_formats);
  write_tensors(json, "Output_", kernel.output_shapes, kernel.output_types, kernel.output_formats);
  json.end_object();
  return info;
}

std::string format(const Batch<Kernel>& kernels) {
  std::string rows;
  CsvWriter writer(rows);
  for (const Kernel& kernel : kernels) {
    const std::string_view name = kernel.name.view();
    writer.integer(kernel.task_id.value_or(0))
        .integer(kernel.stream_id.value_or(0))
        .integer(kernel.block_dim.value_or(0))
        .text(name)
        .text(name.substr(name.rfind('/') + 1))
        .text(kernel.type.view())
        .text(name.substr(0, name.find('/')))
        .text(operator_info(kernel))
        .integer(kernel.model_id.value_or(0))
        .text(kernel.core.view())
        .end_row();
  }
  return rows;
}

class FrameworkWriter {
 public:
  explicit FrameworkWriter(Context& context)
      : lists_every_run_(context.options().flag("dynamic_shapes")),
        output_(mindinsight::table(context, "framework_raw_", ".csv",
                                   "task_id,stream_id,block_dim,full_op_name,op_name,op_type,"
                                   "subgraph,op_info,model_id,kernel_type")) {}

  void take(const Batch<Kernel>& kernels) {
    if (lists_every_run_) return write(kernels);
    for (const Kernel& kernel : kernels) {
      if (index_by_name_.try_emplace(kernel.name, first_runs_.size()).second) {
        first_runs_.push_back(kernel);
      }
    }
  }

  Routine finish() {
    std::vector<Kernel> piece;
    for (const auto* entry : mindinsight::sorted_entries(index_by_name_)) {
      piece.push_back(first_runs_[entry->second]);
      if (piece.size() < rows_per_piece) continue;
      write(std::exchange(piece, {}));
      co_yield Pause::until_room;
    }
    write(std::move(piece));
  }

 private:
  void write(const Batch<Kernel>& kernels) {
    output_.defer([kernels] { return format(kernels); });
  }

  bool lists_every_run_;
  CsvOutput output_;
  std::deque<Kernel> first_runs_;
  absl::flat_hash_map<Symbol, std::size_t, std::hash<Symbol>> index_by_name_;
};

}  // namespace

void register_framework_writer(Registry& registry) {
  registry
      .add<FrameworkWriter>("framework_writer", Scope::capture,
                            "Writes profiler/framework_raw_<rank>.csv: each operator with the "
                            "shapes, types and formats of its tensors.")
      .input("kernels", &FrameworkWriter::take, "the kernels to describe")
      .option({.name = "dynamic_shapes",
               .kind = OptionKind::flag,
               .help = "list every run in order, rather than each operator's first"})
      .only_if(mindinsight::has_tables);
}

}  // namespace tracemill
