#include <fmt/core.h>

#include "stages/generic/columns.hpp"
#include "stages/generic/register.hpp"
#include "tracemill/csv_writer.hpp"

namespace tracemill::generic {
namespace {

constexpr std::string_view csv_extension = ".csv";
constexpr ProblemKind column_left_out{"csv_column_left_out", Severity::damage};

std::string format_rows(const Rows& rows, const Columns& header) {
  const auto positions = locate(header, rows.columns());
  std::string text;
  CsvWriter writer(text);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::size_t row_start = text.size();
    for (const auto& position : positions) {
      writer.value(position ? rows.cell(row, *position) : Value());
    }
    if (text.size() == row_start) text += "\"\"";  // readers skip a blank line
    writer.end_row();
  }
  return text;
}

class Csv {
 public:
  explicit Csv(Context& context) : context_(context) {}

  void take(const Rows& rows) {
    if (file_ == nullptr) start(rows.columns());
    report_extra_columns(rows);
    context_.defer([this, rows] { return format_rows(rows, header_); },
                   [this](const std::string& text) { file_->write(text); });
  }

 private:
  void start(const Columns& columns) {
    header_ = columns;
    std::string line;
    CsvWriter writer(line);
    for (const Column& column : header_) writer.text(column.name);
    writer.end_row();
    file_ = &create_chosen_file(context_, csv_extension);
    file_->write(line);
  }

  void report_extra_columns(const Rows& rows) const {
    for (const Column& column : rows.columns()) {
      if (find_column(header_, column.name)) continue;
      context_.report(column_left_out, {},
                      fmt::format("left out the column '{}', which the first rows and so the "
                                  "header lack; choose the columns with a select stage",
                                  column.name),
                      rows.size());
    }
  }

  Context& context_;
  Columns header_;
  OutputFile* file_ = nullptr;
};

}  // namespace

void register_csv(Registry& registry) {
  registry.add<Csv>("csv", Scope::capture, "Writes rows as a CSV file with a header.")
      .input("rows", &Csv::take, "any rows")
      .option(file_option(csv_extension))
      .check(check_file_option)
      .allow_job_scope();
}

}  // namespace tracemill::generic
