#include <utility>

#include "stages/kernels/register.hpp"
#include "tracemill/ascend/capture.hpp"
#include "tracemill/ascend/kernels.hpp"
#include "tracemill/ascend/tables.hpp"
#include "tracemill/csv_reader.hpp"
#include "tracemill/stage.hpp"

namespace tracemill {
namespace {

class StatisticColumns {
 public:
  explicit StatisticColumns(const CsvTable& table) : table_(table) {}

  static std::vector<CsvColumn> known() { return {type, count, total}; }

  OperatorStatistic operator()(CsvRows& row, Interner& intern) const {
    const std::int64_t calls = row.needed(&CsvRows::integer, count_);
    if (!std::in_range<std::uint32_t>(calls)) row.reject(count_, "is not a number of calls");
    return {.type = intern(row.text(type_)),
            .core = intern(row.text(core_)),
            .count = calls,
            .total = row.needed(&CsvRows::duration, total_),
            .iteration = iteration_of(row.file())};
  }

 private:
  static constexpr CsvColumn type{.name = "OP Type", .required = true};
  static constexpr CsvColumn count{.name = "Count", .required = true};
  static constexpr CsvColumn total{.name = "Total Time(us)", .required = true};

  const CsvTable& table_;
  std::size_t type_ = table_.column(type.name);
  std::size_t core_ = table_.column("Core Type");
  std::size_t count_ = table_.column(count.name);
  std::size_t total_ = table_.column(total.name);
};

class OpStatisticReader {
 public:
  explicit OpStatisticReader(Context& context) : context_(context) {}

  Routine finish() {
    const Capture& capture = context_.capture();
    CsvTable table(context_, capture.files_of(role::op_statistic),
                   export_spec(capture, StatisticColumns::known()));
    Routine reading = table.emit(StatisticColumns(table));
    co_yield reading;
  }

 private:
  Context& context_;
};

}  // namespace

void register_op_statistic_reader(Registry& registry) {
  registry
      .add<OpStatisticReader>("op_statistic_reader", Scope::capture,
                              "Reads msprof's op_statistic, with its slices or iterations joined.")
      .output<OperatorStatistic>("the calls and time of an operator type, for each row");
}

}  // namespace tracemill
