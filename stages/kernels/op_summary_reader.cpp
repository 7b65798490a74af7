#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "stages/kernels/op_summary_columns.hpp"
#include "stages/kernels/register.hpp"
#include "stages/tables/capture_tables.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/kernels.hpp"
#include "tracemill/csv_reader.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/stage.hpp"

namespace tracemill {
namespace {

constexpr ProblemKind zero_time{"csv_zero_time", Severity::damage};

/// An analysed file may leave a cell empty for N/A.
std::string_view label(std::string_view cell) {
  return cell.empty() ? not_available : cell;
}

/// Shapes have a second pair of quotes.
std::string_view tensor_list(std::string_view cell) {
  if (cell.starts_with('"')) cell.remove_prefix(1);
  if (cell.ends_with('"')) cell.remove_suffix(1);
  return cell == not_available ? std::string_view() : cell;
}

std::optional<std::uint32_t> identifier(std::optional<std::int64_t> number) {
  if (!number || !std::in_range<std::uint32_t>(*number)) return std::nullopt;
  return static_cast<std::uint32_t>(*number);
}

class KernelColumns {
 public:
  KernelColumns(const CsvTable& table, SymbolPool& symbols)
      : table_(table), header_(symbols.intern(table.header_row())) {}

  Kernel operator()(CsvRows& row, Interner& intern) const {
    row.require(start_);
    row.require(duration_);
    return {.name = intern(label(row.text(name_))),
            .type = intern(label(row.text(type_))),
            .core = intern(label(row.text(core_))),
            .start = row.timestamp(start_, IfRounded::keep_row).value_or(0),
            .duration = row.duration(duration_).value_or(0),
            .wait = row.duration(wait_).value_or(0),
            .step = row.integer(step_),
            .model_id = identifier(row.integer(model_id_)),
            .task_id = identifier(row.integer(task_id_)),
            .stream_id = identifier(row.integer(stream_id_)),
            .block_dim = identifier(row.integer(block_dim_)),
            .input_shapes = intern(tensor_list(row.text(input_shapes_))),
            .input_types = intern(tensor_list(row.text(input_types_))),
            .input_formats = intern(tensor_list(row.text(input_formats_))),
            .output_shapes = intern(tensor_list(row.text(output_shapes_))),
            .output_types = intern(tensor_list(row.text(output_types_))),
            .output_formats = intern(tensor_list(row.text(output_formats_))),
            .cube_fops = row.real(cube_fops_),
            .vector_fops = row.real(vector_fops_),
            .row = row.span(),
            .header = header_};
  }

  /// Tells a start of 0 from the other reasons for which it is unknown.
  bool says_zero_start(CsvRows& row) const { return parse_microseconds(row.text(start_)) == 0; }

 private:
  const CsvTable& table_;
  Symbol header_;
  std::size_t name_ = table_.column(op_summary::name.name);
  std::size_t type_ = table_.column(op_summary::type.name);
  std::size_t core_ = table_.column(op_summary::core.name);
  std::size_t start_ = table_.column(op_summary::start.name);
  std::size_t duration_ = table_.column(op_summary::duration.name);
  std::size_t wait_ = table_.column(op_summary::wait.name);
  std::size_t step_ = table_.column("Step ID");
  std::size_t model_id_ = table_.column("Model ID");
  std::size_t task_id_ = table_.column("Task ID");
  std::size_t stream_id_ = table_.column("Stream ID");
  // Whichever is there: absent_column is the largest index.
  std::size_t block_dim_ = std::min(table_.column("Block Dim"), table_.column("Block Num"));
  std::size_t input_shapes_ = table_.column("Input Shapes");
  std::size_t input_types_ = table_.column("Input Data Types");
  std::size_t input_formats_ = table_.column("Input Formats");
  std::size_t output_shapes_ = table_.column("Output Shapes");
  std::size_t output_types_ = table_.column("Output Data Types");
  std::size_t output_formats_ = table_.column("Output Formats");
  std::size_t cube_fops_ = table_.column("cube_fops");
  std::size_t vector_fops_ = table_.column("vector_fops");
};

class OpSummaryReader {
 public:
  explicit OpSummaryReader(Context& context) : context_(context) {}

  Routine finish() {
    const Capture& capture = context_.capture();
    const auto files =
        capture.files_of(is_analysed(capture) ? role::kernel_details : role::op_summary);
    CsvTable table(context_, files, export_spec(capture, op_summary::known_columns()));
    const KernelColumns columns(table, context_.symbols());
    Routine reading = table.read([&](CsvRows& rows) { return parse(rows, columns); },
                                 [this](Piece piece) { take(std::move(piece)); });
    co_yield reading;
    if (has_epoch_times_) report_zero_starts();
  }

 private:
  struct ZeroStart {
    const InputFile* file;
    Span row;
    Symbol name;
  };

  struct Piece {
    std::vector<Kernel> kernels;
    std::vector<ZeroStart> zero_starts;
  };

  Piece parse(CsvRows& rows, const KernelColumns& columns) const {
    Piece piece;
    const std::optional<int> iteration = iteration_of(rows.file());
    piece.kernels = rows.collect(context_.symbols(), [&](CsvRows& row, Interner& intern) {
      Kernel kernel = columns(row, intern);
      kernel.iteration = iteration;
      if (kernel.start == 0 && !row.rejected() && columns.says_zero_start(row)) {
        piece.zero_starts.push_back({&row.file(), kernel.row, kernel.name});
      }
      return kernel;
    });
    return piece;
  }

  void take(Piece piece) {
    for (std::size_t index = 0; !has_epoch_times_ && index < piece.kernels.size(); ++index) {
      const Nanoseconds start = piece.kernels[index].start;
      has_epoch_times_ = start >= earliest_epoch_time;
      if (has_epoch_times_) context_.observe_time(start);
    }
    zero_starts_.insert(zero_starts_.end(), piece.zero_starts.begin(), piece.zero_starts.end());
    context_.emit(std::move(piece.kernels));
  }

  void report_zero_starts() const {
    for (const ZeroStart& kernel : zero_starts_) {
      Place place{kernel.file->name};
      // A respelled row lies in a scratch file, whose offsets mean nothing to the user.
      if (kernel.row.source() == &context_.open_text(*kernel.file))
        place.byte = kernel.row.offset();
      context_.report(zero_time, std::move(place),
                      fmt::format("kernel '{}' starts at 0 among epoch times; kept the row, whose "
                                  "time is unknown",
                                  kernel.name.view()));
    }
  }

  Context& context_;
  bool has_epoch_times_ = false;
  std::vector<ZeroStart> zero_starts_;
};

}  // namespace

void register_op_summary_reader(Registry& registry) {
  registry
      .add<OpSummaryReader>("op_summary_reader", Scope::capture,
                            "Reads msprof's op_summary, with its slices or iterations joined, or "
                            "an analysed capture's kernel_details.csv.")
      .output<Kernel>("a kernel for each row, in file order");
}

}  // namespace tracemill
