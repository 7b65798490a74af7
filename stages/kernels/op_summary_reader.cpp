#include <algorithm>
#include <cstdlib>
#include <utility>

#include <fmt/core.h>

#include "stages/kernels/op_summary_columns.hpp"
#include "stages/kernels/register.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/kernels.hpp"
#include "tracemill/ascend/tables.hpp"
#include "tracemill/csv_reader.hpp"
#include "tracemill/numbers.hpp"
#include "tracemill/stage.hpp"
#include "tracemill/text.hpp"

namespace tracemill {
namespace {

constexpr ProblemKind zero_time{"csv_zero_time", Severity::damage};
constexpr ProblemKind unusable_time{"csv_unusable_time", Severity::damage};

/// How many starts it takes to tell when the capture was recorded, though some are absurd.
constexpr std::size_t sampled_starts = 101;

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
    return {.name = intern(op_summary::label(row.text(name_))),
            .type = intern(op_summary::label(row.text(type_))),
            .core = intern(op_summary::label(row.text(core_))),
            .start = row.timestamp(start_, IfRounded::keep_row).value_or(0),
            .duration = row.needed(&CsvRows::duration, duration_),
            .wait = row.gap(wait_).value_or(0),
            .step = row.integer(step_),
            .model_id = identifier(row.integer(model_id_)),
            .task_id = identifier(row.integer(task_id_)),
            .stream_id = identifier(row.integer(stream_id_)),
            .block_dim = identifier(row.integer(block_dim_)),
            .input_shapes = intern(op_summary::tensor_list(row.text(input_shapes_))),
            .input_types = intern(op_summary::tensor_list(row.text(input_types_))),
            .input_formats = intern(op_summary::tensor_list(row.text(input_formats_))),
            .output_shapes = intern(op_summary::tensor_list(row.text(output_shapes_))),
            .output_types = intern(op_summary::tensor_list(row.text(output_types_))),
            .output_formats = intern(op_summary::tensor_list(row.text(output_formats_))),
            .cube_fops = row.real(cube_fops_),
            .vector_fops = row.real(vector_fops_),
            .row = row.span(),
            .header = header_};
  }

  /// What the cell holds, for a kernel whose start is unknown.
  std::optional<Nanoseconds> stated_start(CsvRows& row) const {
    return parse_microseconds(trim(row.text(start_)));
  }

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
  std::size_t cube_fops_ = std::min(table_.column("cube_fops"), table_.column("aic_cube_fops"));
  std::size_t vector_fops_ =
      std::min(table_.column("vector_fops"), table_.column("aiv_vector_fops"));
};

class OpSummaryReader {
 public:
  explicit OpSummaryReader(Context& context) : context_(context) {}

  Routine finish() {
    const Capture& capture = context_.capture();
    CsvTable table(context_, op_summary::files(capture),
                   export_spec(capture, op_summary::known_columns()));
    const KernelColumns columns(table, context_.symbols());
    Routine reading = table.read([&](CsvRows& rows) { return parse(rows, columns); },
                                 [this](Piece piece) { take(std::move(piece)); });
    co_yield reading;
    pass_on();
  }

 private:
  struct Piece {
    const InputFile* file = nullptr;
    std::vector<Kernel> kernels;
    std::vector<Kernel> zero_starts;
    std::vector<Kernel> missing_starts;
  };

  Piece parse(CsvRows& rows, const KernelColumns& columns) const {
    Piece piece{&rows.file()};
    const std::optional<int> iteration = iteration_of(rows.file());
    piece.kernels = rows.collect(context_.symbols(), [&](CsvRows& row, Interner& intern) {
      Kernel kernel = columns(row, intern);
      kernel.iteration = iteration;
      if (kernel.start != 0 || row.rejected()) return kernel;
      const std::optional<Nanoseconds> stated = columns.stated_start(row);
      if (!stated) piece.missing_starts.push_back(kernel);
      if (stated == 0) piece.zero_starts.push_back(kernel);
      return kernel;
    });
    return piece;
  }

  void take(Piece piece) {
    for (const Kernel& kernel : piece.kernels) {
      if (starts_.size() == sampled_starts) break;
      if (kernel.start != 0) starts_.push_back(kernel.start);
    }
    waiting_.push_back(std::move(piece));
    if (starts_.size() == sampled_starts) pass_on();
  }

  void pass_on() {
    std::ranges::sort(starts_);
    const Nanoseconds usual = starts_.empty() ? 0 : starts_[(starts_.size() - 1) / 2];
    for (Piece& piece : std::exchange(waiting_, {})) {
      for (Kernel& kernel : piece.kernels) {
        if (kernel.start == 0) continue;
        if (std::abs(kernel.start - usual) > max_csv_duration) {
          report(unusable_time, piece, kernel, "starts more than 30 days away from the others");
          kernel.start = 0;
        } else if (!std::exchange(is_dated_, true)) {
          context_.observe_time(kernel.start);
        }
      }
      for (const Kernel& kernel : piece.missing_starts) {
        report(unusable_time, piece, kernel, "has no start");
      }
      if (usual < earliest_epoch_time) piece.zero_starts.clear();
      for (const Kernel& kernel : piece.zero_starts) {
        report(zero_time, piece, kernel, "starts at 0 among epoch times");
      }
      context_.emit(std::move(piece.kernels));
    }
  }

  void report(const ProblemKind& kind, const Piece& piece, const Kernel& kernel,
              std::string_view complaint) const {
    Place place{piece.file->name};
    // A respelled row lies in a scratch file, whose offsets mean nothing to the user.
    if (kernel.row.source() == &context_.open_text(*piece.file)) place.byte = kernel.row.offset();
    context_.report(kind, std::move(place),
                    fmt::format("kernel '{}' {}; kept the row, whose time is unknown",
                                kernel.name.view(), complaint));
  }

  Context& context_;
  std::vector<Nanoseconds> starts_;
  std::vector<Piece> waiting_;  // for enough of `starts_`
  bool is_dated_ = false;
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
