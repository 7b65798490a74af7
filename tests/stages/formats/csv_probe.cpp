#include "tests/stages/formats/csv_probe.hpp"

#include <fmt/core.h>

#include "tracemill/csv_reader.hpp"
#include "tracemill/testing.hpp"

namespace tracemill::test {
namespace {

struct ProbedRow {
  Symbol header;
  Symbol name;
  Nanoseconds time = 0;
  Span row;

  static RecordType describe() {
    return Describe<ProbedRow>("probed_row").column("name", &ProbedRow::name);
  }
};

class Probe {
 public:
  explicit Probe(Context& context) : context_(context) {}

  Routine finish() {
    CsvSpec spec;
    if (context_.options().flag("knows_columns")) {
      spec.columns = {{"Name", "Op Name", true}, {.name = "Time(us)", .required = true}};
    }
    CsvTable table(context_, context_.capture().files_of("table"), spec);
    Routine reading = table.emit([&](CsvRows& row, Interner& intern) {
      return ProbedRow{intern(table.header_row()), intern(row.text(table.column("Name"))),
                       row.timestamp(table.column("Time(us)")).value_or(0), row.span()};
    });
    co_yield reading;
  }

 private:
  Context& context_;
};

void register_probe(Registry& registry) {
  registry.add<Probe>("probe", Scope::capture, "Reads tables.")
      .option({.name = "knows_columns", .kind = OptionKind::flag, .help = "see CsvProbe"})
      .output<ProbedRow>("the rows");
}

}  // namespace

CsvReading read_csv(const std::string& file, CsvProbe probe) {
  return read_csv_files({file}, probe);
}

CsvReading read_csv_files(const std::vector<std::string>& files, CsvProbe probe) {
  StageTest test(register_probe, "probe");
  test.option("knows_columns", probe.knows_columns ? "true" : "false").piece_size(probe.piece_size);
  for (std::size_t index = 0; index < files.size(); ++index) {
    test.file(fmt::format("table_{}.csv", index), files[index], "table");
  }
  const StageResult result = test.run();

  CsvReading reading;
  for (const ProbedRow& row : result.records<ProbedRow>()) {
    if (reading.rows.empty()) reading.rows = fmt::format("{}\n", row.header.view());
    reading.rows += row.row.load() + '\n';
    reading.values += fmt::format("{}={}|", row.name.view(), row.time);
  }
  for (const Problem& problem : result.problems) {
    reading.problems += fmt::format(
        "{} {} x{} line {}: {}\n", problem.severity == Severity::note ? "note" : "damage",
        problem.code, problem.count, problem.place.line, problem.message);
  }
  return reading;
}

}  // namespace tracemill::test
